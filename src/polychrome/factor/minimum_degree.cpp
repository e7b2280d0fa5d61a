#include <Eigen/OrderingMethods>

#include <polychrome/factor/minimum_degree.hpp>

namespace polychrome::factor {

std::vector<Index> minimum_degree_order(const std::vector<Offset>& offsets,
                                        const std::vector<Index>& columns) {
  using Pattern = Eigen::SparseMatrix<float, Eigen::ColMajor, Index>;
  const auto size = static_cast<Index>(offsets.size() - 1);
  if (size == 0) return {};
  const std::vector<Index> starts(offsets.begin(), offsets.end());
  const std::vector<float> ones(columns.size(), 1);
  const Pattern pattern = Eigen::Map<const Pattern>(size, size, starts.back(), starts.data(),
                                                    columns.data(), ones.data());
  Eigen::AMDOrdering<Index>::PermutationType order;
  Eigen::AMDOrdering<Index>()(pattern, order);
  return {order.indices().data(), order.indices().data() + size};
}

}  // namespace polychrome::factor
