// Loops over whole teams, and running totals, whose lengths may need 64 bits.
#pragma once

#include <polychrome/parallel/scan.hpp>
#include <polychrome/primitives/row_spans.hpp>

namespace polychrome::primitives {

inline constexpr int small_team = tuning::on_gpu ? tuning::team_size : 1;

template <class Body>
struct ThreadsFrom {
  Offset first;
  Body body;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index thread) const { body(first + thread); }
};

/// Queues body(thread) for at least `threads` threads, in whole teams.
template <int resident = 8, int team_size = small_team, class Body>
void for_whole_teams(const Execution& exec, const char* label, Offset threads, const Body& body) {
  static_assert(team_size <= tuning::team_size, "launch() may split a larger team");
  constexpr Offset per_launch = 1 << 30;
  for (Offset first = 0; first < threads; first += per_launch) {
    const Offset count =
        divide_up(smaller(threads - first, per_launch), Offset{team_size}) * team_size;
    for_each_thread<resident, team_size>(exec, label, count, 2, ThreadsFrom<Body>{first, body});
  }
}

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
