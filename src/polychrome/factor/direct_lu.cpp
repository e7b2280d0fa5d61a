#include <Eigen/SparseLU>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include <polychrome/core/error.hpp>
#include <polychrome/factor/factors.hpp>

namespace polychrome::factor {
namespace {

/// Whichever rows are chosen as pivots, L and U each fit in the Cholesky factor of A^T A (George
/// and Ng). Counts that factor's entries along its elimination tree, and throws as soon as they, or
/// the operations, are too many. The pattern is by columns, and `order` lists them.
void check_cost(const Index* starts, const Index* rows, const std::vector<Index>& order,
                double most_entries) {
  constexpr double operations_per_entry = 1000;
  const auto size = static_cast<Index>(order.size());
  std::vector<Index> first_places(size, no_index);
  std::vector<Index> parents(size, no_index);
  std::vector<Index> last_visits(size, no_index);
  std::vector<double> counts(size);
  double entries = size;
  double operations = 0;
  for (Index place = 0; place < size; ++place) {
    last_visits[place] = place;
    for (Index entry = starts[order[place]]; entry < starts[order[place] + 1]; ++entry) {
      Index& first = first_places[rows[entry]];
      if (first == no_index) first = place;
      for (Index node = first; last_visits[node] != place; node = parents[node]) {
        last_visits[node] = place;
        if (parents[node] == no_index) parents[node] = place;
        entries += 2;
        // A column of c entries costs 2 c^2.
        operations += 4 * counts[node]++ + 2;
      }
    }
    if (entries > most_entries || operations > operations_per_entry * most_entries) {
      throw Error(message("The matrix is too large for a direct solve within max_factor_entries = ",
                          static_cast<Offset>(most_entries), "."));
    }
  }
}

template <class Value>
class DirectLu final : public Factors<Value> {
 public:
  DirectLu(const io::HostCsr<Value>& matrix, double most_entries, GlobalIndex first_row) {
    if (matrix.rows == 0) return;
    Arrangement& lines = this->arrangement;
    lines = balance(matrix);
    if (lines.unmatched_row != no_index) {
      throw Error(
          message("The matrix is singular: no order of the rows fills the diagonal, and row ",
                  first_row + lines.unmatched_row, " is left over."));
    }
    const ByColumns arranged = by_columns(arrange(matrix, lines));
    lu_.analyzePattern(arranged);
    std::vector<Index> order(matrix.rows);
    for (Index column = 0; column < matrix.rows; ++column) {
      order[lu_.colsPermutation().indices()(column)] = column;
    }
    check_cost(arranged.outerIndexPtr(), arranged.innerIndexPtr(), order, most_entries);
    lu_.factorize(arranged);
    const std::string failure = lu_.lastErrorMessage();
    if (failure.find("MEMORY") != std::string::npos) {
      throw Error("There is not enough memory for a direct solve.");
    }
    if (!failure.empty() || !has_bounded_inverse()) {
      throw Error("The matrix is singular, to working precision.");
    }
  }

 private:
  using ByColumns = Eigen::SparseMatrix<Value, Eigen::ColMajor, Index>;
  using Vector = Eigen::Matrix<Value, Eigen::Dynamic, 1>;

  static ByColumns by_columns(const io::HostCsr<Value>& matrix) {
    const std::vector<Index> starts(matrix.offsets.begin(), matrix.offsets.end());
    return Eigen::Map<const Eigen::SparseMatrix<Value, Eigen::RowMajor, Index>>(
        matrix.rows, matrix.rows, starts.back(), starts.data(), matrix.columns.data(),
        matrix.values.data());
  }

  /// Rounding seldom leaves a pivot of exactly zero, but one solve shows a tiny one.
  bool has_bounded_inverse() {
    constexpr double largest = 0.1 / std::numeric_limits<double>::epsilon();
    std::minstd_rand random;
    std::vector<Value> probe(lu_.rows());
    for (Value& value : probe) value = std::uniform_real_distribution<double>(0, 1)(random);
    substitute(probe);
    return std::all_of(probe.begin(), probe.end(),
                       [](const Value& value) { return std::abs(value) < largest; });
  }

  void substitute(std::vector<Value>& vector) override {
    if (vector.empty()) return;
    Eigen::Map<Vector> mapped(vector.data(), lu_.rows());
    solution_ = lu_.solve(mapped);
    mapped = solution_;
  }

  Eigen::SparseLU<ByColumns, Eigen::COLAMDOrdering<Index>> lu_;
  Vector solution_;
};

}  // namespace

template <class Value>
std::unique_ptr<Factors<Value>> factor_completely(const io::HostCsr<Value>& matrix,
                                                  double most_entries, GlobalIndex first_row) {
  return std::make_unique<DirectLu<Value>>(matrix, most_entries, first_row);
}

template std::unique_ptr<Factors<double>> factor_completely(const io::HostCsr<double>&, double,
                                                            GlobalIndex);
template std::unique_ptr<Factors<io::Complex>> factor_completely(const io::HostCsr<io::Complex>&,
                                                                 double, GlobalIndex);

}  // namespace polychrome::factor
