// The cheapest launch of a loop on each back end, for kernels that may be very short.
#pragma once

#include <algorithm>

#include <polychrome/backend/launch.hpp>

// Declares an array that a team shares. On a CPU, a team is one thread, and this is its stack.
#ifdef POLYCHROME_DEVICE_PASS
#define POLYCHROME_TEAM_MEMORY __shared__
#else
#define POLYCHROME_TEAM_MEMORY
#endif

namespace polychrome {

/// The threads, in whole warps, at which none gets more than `share` of the items.
inline Offset threads_sharing(Offset items, Offset share) {
  return divide_up(items, share * tuning::warp_size) * tuning::warp_size;
}

/// Inside for_each_thread(). A CPU thread is a team of its own.
KOKKOS_FORCEINLINE_FUNCTION int rank_in_team() {
#ifdef POLYCHROME_DEVICE_PASS
  return static_cast<int>(threadIdx.y);
#else
  return 0;
#endif
}

/// After this, each thread of a team sees what the others wrote before it. All must call it.
KOKKOS_FORCEINLINE_FUNCTION void team_meets() {
#ifdef POLYCHROME_DEVICE_PASS
  __syncthreads();
#endif
}

/// Queues body(thread) for each thread below `count`. On a GPU, `resident` teams of `team_size`
/// must fit a multiprocessor; a short loop may halve teams above tuning::team_size.
/// A CPU wakes its threads only from `least_threaded` calls on.
template <int resident, int team_size = tuning::team_size, class Body>
void for_each_thread(const Execution& exec, const char* label, Offset count,
                     [[maybe_unused]] Offset least_threaded, const Body& body) {
  if (count == 0) return;
  const auto end = static_cast<Index>(count);
  if (end != count) throw Error(message(label, " would need ", count, " threads, past 2^31."));
#if POLYCHROME_GPU
  launch<Kokkos::LaunchBounds<team_size, resident>>(exec, label, 0, end, body, team_size);
#else
  if (count >= least_threaded) return for_each(exec, label, end, body);
  for (Index thread = 0; thread < end; ++thread) body(thread);
#endif
}

inline constexpr int small_team = tuning::on_gpu ? tuning::team_size : 1;

template <class Body>
struct ThreadsFrom {
  Offset first;
  Body body;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index thread) const { body(first + thread); }
};

/// Queues body(thread) for at least `threads` threads, in whole teams. There may be 2^31 or more.
template <int resident = 8, int team_size = small_team, class Body>
void for_whole_teams(const Execution& exec, const char* label, Offset threads, const Body& body) {
  static_assert(team_size <= tuning::team_size, "launch() may split a larger team");
  constexpr Offset per_launch = 1 << 30;
  for (Offset first = 0; first < threads; first += per_launch) {
    const Offset count =
        divide_up(std::min(threads - first, per_launch), Offset{team_size}) * team_size;
    for_each_thread<resident, team_size>(exec, label, count, 2, ThreadsFrom<Body>{first, body});
  }
}

}  // namespace polychrome
