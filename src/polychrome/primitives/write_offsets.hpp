// Running totals into the caller's offsets, of either width, in one kernel and with no wait.
#pragma once

#include <polychrome/parallel/look_back_scan.hpp>
#include <polychrome/primitives/arrays.hpp>

namespace polychrome::primitives {

struct Sizes {
  const Index* sizes;

  KOKKOS_FORCEINLINE_FUNCTION Index operator()(Offset i) const { return sizes[i]; }
};

template <class Size>
struct OffsetSteps {
  static constexpr int share = 8;

  struct Tally {
    Index sizes[share];
    Offset count;
  };

  Offset items;
  Size size;
  Indices offsets;
  int base;
  Offset* total;

  KOKKOS_FORCEINLINE_FUNCTION void count(Offset thread, Tally& tally) const {
    tally.count = 0;
    POLYCHROME_UNROLL
    for (int i = 0; i < share; ++i) {
      tally.sizes[i] = thread * share + i < items ? size(thread * share + i) : 0;
      tally.count += tally.sizes[i];
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void finish(Offset thread, const Tally& tally, Offset before) const {
    POLYCHROME_UNROLL
    for (int i = 0; i < share; ++i) {
      if (thread * share + i <= items) offsets.set(thread * share + i, before + base);
      before += tally.sizes[i];
    }
    if (total != nullptr && thread == items / share) *total = before;
  }
};

/// Queues the count + 1 running totals of size(i), starting from `base`. The sum of all goes to
/// `total`, unless that is null.
template <class Size>
void write_offsets(const Execution& exec, const char* label, Offset count, const Size& size,
                   const Indices& offsets, int base, Offset* total = nullptr) {
  for_each_with_total<8>(exec, label, threads_sharing(count + 1, OffsetSteps<Size>::share),
                         OffsetSteps<Size>{count, size, offsets, base, total});
}

}  // namespace polychrome::primitives
