// Sliced-ELL matrices times vectors. Each x ends with the zero that padding refers to.
#pragma once

#include <polychrome/sparse/sliced_ell.hpp>

namespace polychrome {

/// Where a product also leaves its share of the dot product of `with` and its result, as partial
/// sums. The default asks for none.
template <class Scalar>
struct FusedDot {
  const Scalar* with = nullptr;
  Wide<Scalar>* partial_sums = nullptr;
};

/// How many partial sums a product over `padded_rows` leaves.
constexpr Index partial_sum_count(Index padded_rows) {
  return padded_rows / (tuning::rows_per_item * tuning::items_per_partial_sum);
}

/// y = A x. Never reads y.
template <class Scalar>
void multiply(const Execution& exec, const SplitMatrix<Scalar>& matrix, const ConstArray<Scalar>& x,
              const Array<Scalar>& y, const FusedDot<Scalar>& dot = {});

/// y(targets(i)) += scale * (A x)(i). There is a target for each padded row: no_index, or an
/// element that no other row has.
template <class Scalar>
void multiply_add_to(const Execution& exec, Scalar scale, const SlicedEll<Scalar>& matrix,
                     const ConstArray<Scalar>& x, const ConstArray<Index>& targets,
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
