#include <algorithm>
#include <cmath>
#include <utility>

#include <polychrome/factor/analysis.hpp>
#include <polychrome/factor/fill_count.hpp>
#include <polychrome/factor/minimum_degree.hpp>

namespace polychrome::factor {
namespace {

/// The most entries in any row or column.
double longest_line(const Sparsity& matrix) {
  std::vector<Index> column_lengths(matrix.size());
  for (const Index column : matrix.columns) ++column_lengths[column];
  Index longest = 0;
  for (Index i = 0; i < matrix.size(); ++i)
    longest = std::max({longest, column_lengths[i], matrix.offsets[i + 1] - matrix.offsets[i]});
  return longest;
}

Analysis for_any_pivots(const Sparsity& matrix) {
  auto order = column_minimum_degree_order(matrix);
  return {cost_with_any_pivots(matrix, order), std::move(order)};
}

template <class Value>
Analysis for_diagonal_pivots(const io::HostCsr<Value>& matrix) {
  Arrangement balanced = balance(matrix);
  const Sparsity nonzeros = nonzeros_of(arrange(matrix, balanced));
  auto order = minimum_degree_order(nonzeros);
  return {cost_with_diagonal_pivots(nonzeros, order), std::move(order), std::move(balanced)};
}

}  // namespace

// Partial pivoting may take a long row early, which then fills all the rows that meet it. An order
// that keeps to the diagonal puts such rows last.
template <class Value>
Analysis analyse(const io::HostCsr<Value>& matrix) {
  constexpr double long_line_factor = 16;
  // AMD sets aside lines with this many times the root of the size. COLAMD is quadratic on them.
  constexpr double dense_line_factor = 10;
  // Supernodes do their operations faster, and seldom reach their bound.
  constexpr double supernodal_advantage = 30;
  const Sparsity nonzeros = nonzeros_of(matrix);
  const double longest = longest_line(nonzeros);
  if (longest * matrix.rows <= long_line_factor * nonzeros.offsets.back())
    return for_any_pivots(nonzeros);
  Analysis by_rows = for_diagonal_pivots(matrix);
  if (longest > dense_line_factor * std::sqrt(matrix.rows)) return by_rows;
  Analysis supernodal = for_any_pivots(nonzeros);
  if (supernodal.cost.operations > supernodal_advantage * by_rows.cost.operations) return by_rows;
  return supernodal;
}

template <class Value>
Cost predict_cost(const io::HostCsr<Value>& matrix) {
  return analyse(matrix).cost;
}

template Analysis analyse(const io::HostCsr<double>&);
template Analysis analyse(const io::HostCsr<io::Complex>&);
template Cost predict_cost(const io::HostCsr<double>&);
template Cost predict_cost(const io::HostCsr<io::Complex>&);

}  // namespace polychrome::factor
