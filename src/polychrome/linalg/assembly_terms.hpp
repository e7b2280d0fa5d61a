// Which contributions add up in each sum of an assembly, in few bytes.
//
// The sums are cut into slices. A slice's shape is the number of terms in each of its sums, and
// where they lie from its first. Each shape is stored once. A regular mesh has few, which stay in
// cache, so that its assembly moves little but the values and the sums.
#pragma once

#include <polychrome/backend/tuning.hpp>
#include <polychrome/core/array.hpp>

namespace polychrome {

/// The contributions to each sum, in the order of their addition, as CSR.
struct Terms {
  Array<Index> offsets;
  Array<Index> contributions;
};

struct SlicedTerms {
  static constexpr Index width = tuning::warp_size > 32 ? tuning::warp_size : 32;

  struct alignas(8) Slice {
    Index shape;
    /// The contribution from which the shape counts.
    Index origin;
  };

  SlicedTerms() = default;
  SlicedTerms(const Execution& exec, const Terms& terms);

  Index sums = 0;
  Array<Slice> slices;
  /// `width` sums for each shape. Those past the end of the last slice have no terms.
  Terms shapes;
};

/// Queues the writing of the first `own_count` sums to `own`, and of the rest to `slots`.
template <class Scalar>
void add_terms(const Execution& exec, const SlicedTerms& terms, const Scalar* values,
               Index own_count, Scalar* own, Scalar* slots);

}  // namespace polychrome
