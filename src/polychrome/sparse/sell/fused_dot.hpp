// A dot product that rides in the kernel of a matrix product, as partial sums.
#pragma once

#include <polychrome/backend/intrinsics.hpp>
#include <polychrome/backend/tuning.hpp>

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

/// Every work item calls this, with its first row.
template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION void store_partial_sum(Scalar* partial_sums, Index first, Scalar term) {
  constexpr Index rows_per_sum = tuning::rows_per_item * tuning::items_per_partial_sum;
  const Scalar sum = sum_across_items(term);
  if (first % rows_per_sum == 0) partial_sums[first / rows_per_sum] = sum;
}

}  // namespace polychrome
