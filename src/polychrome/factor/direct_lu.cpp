#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include <polychrome/factor/analysis.hpp>
#include <polychrome/factor/complete_lu.hpp>

namespace polychrome::factor {
namespace {

/// Rounding seldom leaves a pivot of exactly zero, but one solve shows a tiny one.
template <class Value>
bool has_bounded_inverse(Factors<Value>& factors, Index size) {
  constexpr double largest = 0.1 / std::numeric_limits<double>::epsilon();
  std::minstd_rand random;
  std::vector<Value> probe(size);
  for (Value& value : probe) value = std::uniform_real_distribution<double>(0, 1)(random);
  factors.substitute(probe);
  return std::all_of(probe.begin(), probe.end(),
                     [](const Value& value) { return std::abs(value) < largest; });
}

/// Scaling by powers of two rounds no entry, which a very ill-conditioned matrix would feel.
Arrangement with_exact_scales(Arrangement lines) {
  for (auto* side : {&lines.rows, &lines.columns}) {
    for (Line& line : *side) line.scale = std::exp2(std::round(std::log2(line.scale)));
  }
  return lines;
}

}  // namespace

template <class Value>
std::unique_ptr<Factors<Value>> factor_completely(const io::HostCsr<Value>& matrix,
                                                  double most_entries, GlobalIndex first_row) {
  const auto check = [most_entries](const Cost& cost) {
    constexpr double operations_per_entry = 1000;
    if (cost.entries <= most_entries && cost.operations <= operations_per_entry * most_entries)
      return;
    throw TooLarge(
        message("The matrix is too large for a direct solve within max_factor_entries = ",
                static_cast<Offset>(most_entries), "."));
  };
  const Analysis analysis = analyse(matrix);
  check(analysis.cost);
  const Arrangement lines = with_exact_scales(
      reordered(analysis.balanced ? *analysis.balanced : balance(matrix), analysis.order));
  if (lines.unmatched_row != no_index) {
    throw SingularMatrix(
        message("The matrix is singular: no order of the rows fills the diagonal, and row ",
                first_row + lines.unmatched_row, " is left over."));
  }
  auto factors = analysis.balanced ? factor_by_rows(matrix, lines, check)
                                   : factor_by_supernodes(matrix, lines);
  if (!has_bounded_inverse(*factors, matrix.rows)) throw_singular();
  return factors;
}

template std::unique_ptr<Factors<double>> factor_completely(const io::HostCsr<double>&, double,
                                                            GlobalIndex);
template std::unique_ptr<Factors<io::Complex>> factor_completely(const io::HostCsr<io::Complex>&,
                                                                 double, GlobalIndex);

}  // namespace polychrome::factor
