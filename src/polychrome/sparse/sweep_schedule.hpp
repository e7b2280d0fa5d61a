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

/// Queues body(first row) for each work item. `ticket` is a counter that is zero between sweeps.
template <Direction direction, class Body>
void sweep(const Execution& exec, const char* label, const std::vector<Index>& group_starts,
           [[maybe_unused]] Index* ticket, const Body& body) {
#if POLYCHROME_GPU
  using Policy = Kokkos::TeamPolicy<Execution, ItemBounds>;
  const Index rows = group_starts.back();
  const Index teams = divide_up(rows, tuning::team_size);
  Kokkos::parallel_for(
      label, Policy(exec, teams, tuning::team_size),
      KOKKOS_LAMBDA(const Policy::member_type& team) {
        // Teams take their rows in the order that they start, whatever order the hardware chose.
        // So a row waits only for rows that are already running, and the sweep cannot deadlock.
        Index turn = 0;
        if (team.team_rank() == 0) {
          turn = Kokkos::atomic_fetch_add(ticket, 1);
          if (turn == teams - 1) *ticket = 0;
        }
        team.team_broadcast(turn, 0);
        const Index step = turn * tuning::team_size + team.team_rank();
        if (step < rows) body(direction == Direction::forward ? step : rows - 1 - step);
      });
#else
  const std::size_t groups = group_starts.size() - 1;
  for (std::size_t step = 0; step < groups; ++step) {
    const std::size_t group = direction == Direction::forward ? step : groups - 1 - step;
    for_each_item(exec, label, group_starts[group], group_starts[group + 1], body);
  }
#endif
}

}  // namespace polychrome
