// The kernel of each assembly.
#include <polychrome/backend/intrinsics.hpp>
#include <polychrome/backend/subgroup.hpp>
#include <polychrome/linalg/assembly_terms.hpp>
#include <polychrome/parallel/thread_loop.hpp>

namespace polychrome {
namespace {

/// The slices that a warp takes in turn, so that it waits for the first one's shape alone.
constexpr Index slices_per_warp = 4;
/// Teams on a multiprocessor: 40 registers a thread, which hold a batch of terms.
constexpr int resident_teams = 12;
/// A GPU's whole warp shares a sum of more terms than this.
constexpr Index long_sum = 128;
/// How many slices ahead a CPU prefetches values, which no stream leads to.
constexpr Index prefetched_slices = 8;

/// A GPU's thread has one sum of each slice, so that a warp's stores are contiguous.
template <class Scalar>
struct AddTerms {
  using Slice = SlicedTerms::Slice;
  static constexpr Index width = SlicedTerms::width;
  static constexpr int batch = sizeof(Scalar) > sizeof(double) ? 4 : 8;

  const Slice* slices;
  Index slice_count;
  const Index* offsets;
  const Index* contributions;
  const Scalar* values;
  Index sums;
  Index own_count;
  Scalar* own;
  Scalar* slots;

  /// The sum of origin[terms[k]] over k below `count`, in that order.
  static KOKKOS_FORCEINLINE_FUNCTION Scalar add_up(const Scalar* origin, const Index* terms,
                                                   Index count) {
    Scalar total{};
    if constexpr (tuning::on_gpu) {
      // All of a batch's loads are in flight together.
      for (; count > 0; count -= batch, terms += batch) {
        Scalar loaded[batch];
        POLYCHROME_UNROLL
        for (int k = 0; k < batch; ++k) loaded[k] = k < count ? origin[terms[k]] : Scalar{};
        POLYCHROME_UNROLL
        for (const Scalar& term : loaded) total += term;
      }
    } else {
      // Unrolled, each count leaves by a branch of its own, which is easier to predict.
      for (;; count -= batch, terms += batch) {
        for (int k = 0; k < batch; ++k) {
          if (k == count) return total;
          total += origin[terms[k]];
        }
      }
    }
    return total;
  }

  /// The total of this thread's sum, where the warp takes each long one in turn.
  KOKKOS_FORCEINLINE_FUNCTION Scalar total_of(const Scalar* origin, Index begin, Index end) const {
    const Subgroup warp = Subgroup::warp();
    const bool is_long = tuning::on_gpu && end - begin > long_sum;
    Scalar total = add_up(origin, contributions + begin, is_long ? 0 : end - begin);
    for (std::uint64_t left = warp.votes(is_long); left != 0; left &= left - 1) {
      const int owner = lowest_bit(left);
      const Index last = warp.value_of(end, owner);
      Scalar share{};
      for (Offset k = warp.value_of(begin, owner) + warp.member(); k < last; k += warp.size())
        share += origin[contributions[k]];
      share = warp.sum(share);
      if (warp.member() == owner) total = share;
    }
    return total;
  }

  KOKKOS_FORCEINLINE_FUNCTION void prefetch_values(const Slice& slice) const {
    const Index* const starts = offsets + slice.shape * width;
    const Scalar* const origin = values + slice.origin;
    for (Offset k = starts[0], end = starts[width]; k < end; ++k)
      prefetch(origin + contributions[k]);
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index thread) const {
    const Subgroup warp = Subgroup::warp();
    const Index first = thread / tuning::warp_size * slices_per_warp;
    const Index end = first + slices_per_warp < slice_count ? first + slices_per_warp : slice_count;
    Slice next = slices[first];
    for (Index i = first; i < end; ++i) {
      const Slice slice = next;
      if (i + 1 < end) next = slices[i + 1];
      if (!tuning::on_gpu && i + prefetched_slices < slice_count)
        prefetch_values(slices[i + prefetched_slices]);
      for (Index step = 0; step < width; step += tuning::warp_size) {
        const Index place = step + warp.member();
        const Index* const starts = offsets + (slice.shape * width + place);
        const Scalar total = total_of(values + slice.origin, starts[0], starts[1]);
        const Index sum = i * width + place;
        if (sum < own_count) {
          own[sum] = total;
        } else if (sum < sums) {
          slots[sum - own_count] = total;
        }
      }
    }
  }
};

}  // namespace

template <class Scalar>
void add_terms(const Execution& exec, const SlicedTerms& terms, const Scalar* values,
               Index own_count, Scalar* own, Scalar* slots) {
  const Index slices = length(terms.slices);
  for_each_thread<resident_teams>(
      exec, "polychrome::assembly::add_terms",
      Offset{divide_up(slices, slices_per_warp)} * tuning::warp_size, tuning::min_threaded_items,
      AddTerms<Scalar>{terms.slices.data(), slices, terms.shapes.offsets.data(),
                       terms.shapes.contributions.data(), values, terms.sums, own_count, own,
                       slots});
}

#define POLYCHROME_INSTANTIATE(Scalar)                                                        \
  template void add_terms<Scalar>(const Execution&, const SlicedTerms&, const Scalar*, Index, \
                                  Scalar*, Scalar*);
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
