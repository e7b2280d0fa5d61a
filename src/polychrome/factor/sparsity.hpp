// Where a square matrix has its nonzeros, which is all that orderings and counts of fill read.
#pragma once

#include <vector>

#include <polychrome/io/host_matrix.hpp>

namespace polychrome::factor {

/// Each row's columns ascend.
struct Sparsity {
  std::vector<Index> offsets{0};
  std::vector<Index> columns;

  Index size() const { return static_cast<Index>(offsets.size()) - 1; }
};

template <class Value>
Sparsity nonzeros_of(const io::HostCsr<Value>& matrix) {
  Sparsity nonzeros;
  for (Index row = 0; row < matrix.rows; ++row) {
    for (Offset entry = matrix.offsets[row]; entry < matrix.offsets[row + 1]; ++entry) {
      if (matrix.values[entry] != Value{0}) nonzeros.columns.push_back(matrix.columns[entry]);
    }
    nonzeros.offsets.push_back(static_cast<Index>(nonzeros.columns.size()));
  }
  return nonzeros;
}

inline std::vector<Index> inverse_of(const std::vector<Index>& permutation) {
  std::vector<Index> inverse(permutation.size());
  for (std::size_t i = 0; i < inverse.size(); ++i) inverse[permutation[i]] = static_cast<Index>(i);
  return inverse;
}

}  // namespace polychrome::factor
