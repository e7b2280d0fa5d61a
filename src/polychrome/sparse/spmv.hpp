// Sliced-ELL matrices times vectors.
#pragma once

#include <polychrome/sparse/packed_rows.hpp>
#include <polychrome/sparse/split_matrix.hpp>

namespace polychrome {

/// Where a product also leaves its share of the dot product of `with` and what it adds to y, as
/// partial sums. The default asks for none.
template <class Scalar>
struct FusedDot {
  const Scalar* with = nullptr;
  Wide<Scalar>* partial_sums = nullptr;
};

/// How many partial sums a product leaves.
constexpr Index partial_sum_count(Index padded_rows) {
  return padded_rows / (tuning::rows_per_item * tuning::items_per_partial_sum);
}
inline Index partial_sum_count(const PackedPattern& pattern) {
  return partial_sum_count(pattern.lanes) + pattern.cut_rows();
}

/// Queues their total into dot(0).
template <class Sum>
void add_partial_sums(const Execution& exec, const Array<Sum>& partial_sums, const Array<Sum>& dot);

/// y = A x. Never reads y. x ends with the zero that padding refers to.
template <class Scalar>
void multiply(const Execution& exec, const SplitMatrix<Scalar>& matrix, const ConstArray<Scalar>& x,
              const Array<Scalar>& y, const FusedDot<Scalar>& dot = {});

/// y = alpha A x + beta y, on the elements that the rows target. With a zero beta, never reads y.
template <class Scalar>
void multiply(const Execution& exec, Scalar alpha, const PackedRows<Scalar>& matrix,
              const ConstArray<Scalar>& x, Scalar beta, const Array<Scalar>& y,
              const FusedDot<Scalar>& dot = {});

/// y += scale * A x, with `targets` in the place of the matrix's own. Those that are negative there
/// are the same here; the rest may be no_index.
template <class Scalar>
void multiply_add_to(const Execution& exec, Scalar scale, const PackedRows<Scalar>& matrix,
                     const ConstArray<Scalar>& x, const ConstArray<Index>& targets,
                     const Array<Scalar>& y);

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
