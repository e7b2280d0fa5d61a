#include <Eigen/OrderingMethods>

#include <polychrome/factor/minimum_degree.hpp>

namespace polychrome::factor {
namespace {

template <class Method>
std::vector<Index> permutation_by(const Sparsity& matrix) {
  const Index size = matrix.size();
  if (size == 0) return {};
  const std::vector<float> ones(matrix.columns.size(), 1);
  const Eigen::SparseMatrix<float, Eigen::ColMajor, Index> by_columns =
      Eigen::Map<const Eigen::SparseMatrix<float, Eigen::RowMajor, Index>>(
          size, size, matrix.offsets.back(), matrix.offsets.data(), matrix.columns.data(),
          ones.data());
  typename Method::PermutationType permutation;
  Method()(by_columns, permutation);
  return {permutation.indices().data(), permutation.indices().data() + size};
}

}  // namespace

std::vector<Index> minimum_degree_order(const Sparsity& matrix) {
  return permutation_by<Eigen::AMDOrdering<Index>>(matrix);
}

// Unlike its AMD, Eigen's COLAMD gives the place of each column.
std::vector<Index> column_minimum_degree_order(const Sparsity& matrix) {
  return inverse_of(permutation_by<Eigen::COLAMDOrdering<Index>>(matrix));
}

}  // namespace polychrome::factor
