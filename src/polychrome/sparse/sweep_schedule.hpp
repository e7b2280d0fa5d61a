// Runs a sweep's work items so that each sees the results of the groups before it.
//
// A CPU runs one group after another. On a GPU a launch for each group would cost more than a small
// group's work, so one kernel runs them all, and a row waits for just the values that it needs.
#pragma once

#include <vector>

#include <polychrome/sparse/row_products.hpp>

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

/// Readies a slot for a later sweep to compute.
template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION void prepare_for_sweep([[maybe_unused]] Scalar* slot) {
  if constexpr (swept_source == Source::handed_over) mark_pending(slot);
}

/// Where a GPU's teams wait before they start, so that only those near the front poll for their
/// rows' values, and the rest leave the cache in peace.
template <class Scalar>
struct Gates {
  /// For each team, a position of `swept`, or no_index. Null for none at all.
  const Index* positions = nullptr;
  const Scalar* swept = nullptr;

  KOKKOS_FORCEINLINE_FUNCTION void pass(Index team) const {
    const Index gate = positions != nullptr ? positions[team] : no_index;
    while (gate != no_index && is_pending(poll(swept + gate))) {
    }
  }
};

#if POLYCHROME_GPU

/// As for_each_in_turn(), but without a team policy, whose state would cost a sweep its registers.
template <Direction direction, class Body, class Scalar>
struct InTurn {
  Index rows;
  Index* ticket;
  Gates<Scalar> gates;
  Body body;

  __device__ __forceinline__ void operator()(Index /*thread*/) const {
    __shared__ unsigned turn;
    if (threadIdx.y == 0) turn = atomicInc(reinterpret_cast<unsigned*>(ticket), gridDim.x - 1);
    __syncthreads();
    const auto step = static_cast<Index>(turn * tuning::team_size + threadIdx.y);
    if (step >= rows) return;
    gates.pass(static_cast<Index>(turn));
    body(direction == Direction::forward ? step : rows - 1 - step);
  }
};

#endif

/// Queues body(first row) for each work item. `ticket` is a counter that is zero between sweeps.
template <Direction direction, class Bounds = ItemBounds, class Body, class Scalar = double>
void sweep(const Execution& exec, const char* label, const std::vector<Index>& group_starts,
           [[maybe_unused]] Index* ticket, const Body& body,
           [[maybe_unused]] const Gates<Scalar>& gates = {}) {
#if POLYCHROME_GPU
  const Index rows = group_starts.back();
  const Index threads = divide_up(rows, tuning::team_size) * tuning::team_size;
  if (rows == 0) return;
  launch<Bounds>(exec, label, 0, threads,
                 InTurn<direction, Body, Scalar>{rows, ticket, gates, body}, tuning::team_size);
#else
  const std::size_t groups = group_starts.size() - 1;
  for (std::size_t step = 0; step < groups; ++step) {
    const std::size_t group = direction == Direction::forward ? step : groups - 1 - step;
    for_each_item(exec, label, group_starts[group], group_starts[group + 1], body);
  }
#endif
}

}  // namespace polychrome
