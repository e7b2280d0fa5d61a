// Sliced-ELL matrices times vectors.
#pragma once

#include <polychrome/sparse/packed_product.hpp>
#include <polychrome/sparse/split_matrix.hpp>

namespace polychrome {

/// Queues the total of the partial sums into dot(0).
template <class Sum>
void add_partial_sums(const Execution& exec, const Array<Sum>& partial_sums, const Array<Sum>& dot);

/// y = A x. Never reads y. x ends with the zero that padding refers to.
template <class Scalar>
void multiply(const Execution& exec, const SplitMatrix<Scalar>& matrix, const ConstArray<Scalar>& x,
              const Array<Scalar>& y, const FusedDot<Scalar>& dot = {});

/// y(targets(i)) = (b - A x)(i), for the rows of the listed slices whose target is not no_index.
template <class Scalar>
void residual_to(const Execution& exec, const SplitMatrix<Scalar>& matrix,
                 const ConstArray<Scalar>& b, const ConstArray<Scalar>& x,
                 const ConstArray<Index>& slices, const ConstArray<Index>& targets,
                 const Array<Scalar>& y);

/// Row number i of the listed slices, laid end to end.
KOKKOS_FORCEINLINE_FUNCTION Index row_in_slices(const Index* slices, Index i) {
  return slices[i / tuning::slice_width] * tuning::slice_width + i % tuning::slice_width;
}

}  // namespace polychrome
