// Runs a sweep's work items so that each sees the results of the groups before it.
//
// A CPU runs one group after another. On a GPU a launch for each group would cost more than a small
// group's work, so one kernel runs them all, and a row waits for just the values that it needs.
#pragma once

#include <vector>

#include <polychrome/backend/atomics.hpp>
#include <polychrome/sparse/sell/row_products.hpp>

namespace polychrome {

enum class Direction { forward, backward };

/// How a sweep reads the vector that it is computing.
inline constexpr Source swept_source = tuning::on_gpu ? Source::handed_over : Source::complete;

template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION void store_swept(Scalar* slot, Scalar value) {
  if constexpr (swept_source == Source::handed_over) {
    publish(slot, value);
  } else {
    *slot = value;
  }
}

/// A GPU's sweep marks its result as pending only this far ahead of its rows, so that the marks are
/// overwritten while still in cache. The marks are announced a stretch at a time. A team that wrote
/// more than a share of one would hold up the others on its multiprocessor.
inline constexpr Index marked_share = 1 << 12;
inline constexpr Index marked_stretch = 16 * marked_share;
inline constexpr Index marked_lead = 6 * marked_stretch;

/// What the teams of a GPU's sweeps count. Each is zero when a sweep needs it, and has a cache line
/// to itself.
struct SweepCounters {
  struct Counter {
    Index count;
    Index padding[31];
  };
  Counter ticket;
  /// For each direction: the rows that have been marked, beyond the first marked_lead.
  Counter marked[2];
};

/// How a GPU's sweep hands over its results. Sweeps must take turns in direction.
template <class Scalar>
struct Handover {
  SweepCounters* counters = nullptr;
  /// The vector that this sweep computes, whose first marked_lead rows are pending already.
  Scalar* swept = nullptr;
  /// That of the next sweep, of which this one marks as many.
  Scalar* next = nullptr;
  /// For each team, a position to wait for before it starts, or no_index. So only teams near the
  /// front poll for their rows' values, and the rest leave the cache in peace. Null for none.
  const Index* gates = nullptr;
};

#if POLYCHROME_GPU

/// Teams take their rows in the order that they start, and wait only for earlier teams. That is
/// for_each_in_turn(), without the team policy whose state would cost a sweep its registers.
template <Direction direction, class Body, class Scalar>
struct InTurn {
  static constexpr int side = direction == Direction::forward ? 0 : 1;

  Index rows;
  Handover<Scalar> handover;
  Body body;

  __device__ __forceinline__ void operator()(Index /*thread*/) const {
    __shared__ Index first;
    if (threadIdx.y == 0) first = take_turn();
    __syncthreads();
    const Index step = first + static_cast<Index>(threadIdx.y);
    if (step >= rows) return;
    const Index gate =
        handover.gates != nullptr ? handover.gates[first / tuning::team_size] : no_index;
    while (gate != no_index && is_pending(poll(handover.swept + gate))) {
    }
    body(position(step));
    if (step >= rows - marked_lead) mark_pending(handover.next + position(step));
    const Index share = step / marked_share * marked_share;
    if (step - share < tuning::team_size && share < rows - marked_lead) mark_share(share);
  }

  __device__ Index position(Index step) const { return side == 0 ? step : rows - 1 - step; }
  __device__ Index* marked() const { return &handover.counters->marked[side].count; }

  /// Returns the team's first step, once all rows up to its own have been marked. Nothing has read
  /// them before, so no cache holds an older copy.
  __device__ __forceinline__ Index take_turn() const {
    Index seen = rows > marked_lead ? poll(marked()) : 0;
    const auto first = static_cast<Index>(draw_ticket(&handover.counters->ticket.count, gridDim.x) *
                                          tuning::team_size);
    if (first == 0) handover.counters->marked[1 - side].count = 0;
    if (first < marked_lead) return first;
    const Index stretch_end =
        (first - marked_lead) / marked_stretch * marked_stretch + marked_stretch;
    while (seen < stretch_end && seen < rows - marked_lead) seen = poll(marked());
    return first;
  }

  __device__ __forceinline__ void mark_share(Index first) const {
    const Index left = rows - marked_lead - first;
    const Index count = left < marked_share ? left : marked_share;
    for (auto i = static_cast<Index>(threadIdx.y); i < count; i += tuning::team_size)
      mark_pending(handover.swept + position(first + marked_lead + i));
    __threadfence();
    __syncthreads();
    if (threadIdx.y != 0) return;
    // So the count reaches the end of a stretch only when all up to there is marked.
    while (poll(marked()) < first / marked_stretch * marked_stretch) {
    }
    atomicAdd(marked(), count);
  }
};

#endif

/// Queues body(first row) for each work item.
template <Direction direction, class Bounds = ItemBounds, class Body, class Scalar = double>
void sweep(const Execution& exec, const char* label, const std::vector<Index>& group_starts,
           const Body& body, [[maybe_unused]] const Handover<Scalar>& handover = {}) {
#if POLYCHROME_GPU
  const Index rows = group_starts.back();
  const Index threads = divide_up(rows, tuning::team_size) * tuning::team_size;
  if (rows == 0) return;
  launch<Bounds>(exec, label, 0, threads, InTurn<direction, Body, Scalar>{rows, handover, body},
                 tuning::team_size);
#else
  const std::size_t groups = group_starts.size() - 1;
  for (std::size_t step = 0; step < groups; ++step) {
    const std::size_t group = direction == Direction::forward ? step : groups - 1 - step;
    for_each_item(exec, label, group_starts[group], group_starts[group + 1], body);
  }
#endif
}

}  // namespace polychrome
