// Loops over rows of any length. On a GPU a subgroup shares each row, and a long row gets a whole
// warp.
#pragma once

#include <polychrome/backend/atomics.hpp>
#include <polychrome/backend/subgroup.hpp>
#include <polychrome/core/graph.hpp>
#include <polychrome/parallel/loops.hpp>

namespace polychrome {

/// The subgroup size at which a row of average length gives each member a few entries.
inline int subgroup_size_for(Offset entries, Index rows) {
  int size = 1;
  while (size < tuning::warp_size &&
         Offset{rows} * size * tuning::entries_per_member < 2 * entries) {
    size *= 2;
  }
  return size;
}

/// Calls body(row, subgroup) for the rows of a warp, all of whose threads must call this. `row` is
/// that of this thread's subgroup, or no_index. Short of a whole warp, no member gets more than
/// tuning::entries_per_member entries. The subgroups are in step: every thread makes every call,
/// with no_index if its subgroup has nothing to do.
template <class Length, class Body>
KOKKOS_FORCEINLINE_FUNCTION void share_rows_in_step(Index row, int subgroup_size,
                                                    const Length& length_of, const Body& body) {
  const Subgroup warp = Subgroup::warp();
  const bool is_long = tuning::on_gpu && row != no_index &&
                       length_of(row) > Offset{tuning::entries_per_member} * subgroup_size;
  std::uint64_t long_rows = warp.votes(is_long && Subgroup(subgroup_size).leads());
  for (Index next = is_long ? no_index : row;; long_rows &= long_rows - 1) {
    if (warp.any(next != no_index)) body(next, Subgroup::in_step(subgroup_size));
    if (long_rows == 0) return;
    next = warp.value_of(row, lowest_bit(long_rows));
    subgroup_size = tuning::warp_size;
  }
}

/// The same for subgroups that go their own ways, and are called only with a row.
template <class Length, class Body>
KOKKOS_FORCEINLINE_FUNCTION void share_rows(Index row, int subgroup_size, const Length& length_of,
                                            const Body& body) {
  share_rows_in_step(row, subgroup_size, length_of, [&](Index next, const Subgroup& subgroup) {
    if (next != no_index) body(next, Subgroup(subgroup.size()));
  });
}

/// The threads that `rows` subgroups take up, in whole warps.
inline Offset threads_for(Index rows, int subgroup_size) {
  return divide_up<Offset>(Offset{rows} * subgroup_size, tuning::warp_size) * tuning::warp_size;
}

/// The row of a thread's subgroup, or no_index past the last.
KOKKOS_FORCEINLINE_FUNCTION Index row_of(Offset thread, Index rows, int subgroup_size) {
  const Offset row = tuning::on_gpu ? thread >> lowest_bit(subgroup_size) : thread;
  return row < rows ? static_cast<Index>(row) : no_index;
}

/// Queues body(row, subgroup) for each row.
template <class Length, class Body>
static void for_each_row(const Execution& exec, const char* label, Index rows, int subgroup_size,
                         const Length& length_of, const Body& body) {
  if (rows == 0) return;
  using Policy = Kokkos::RangePolicy<Execution, Kokkos::IndexType<Offset>,
                                     Kokkos::LaunchBounds<tuning::team_size, 1>>;
  Kokkos::parallel_for(
      label, Policy(exec, 0, threads_for(rows, subgroup_size)), KOKKOS_LAMBDA(Offset thread) {
        share_rows(row_of(thread, rows, subgroup_size), subgroup_size, length_of, body);
      });
}

#if POLYCHROME_GPU

/// Queues body(thread) for whole warps of threads. Teams take their numbers in the order that they
/// start, whatever order the hardware chose. So a warp may wait for earlier warps, which are all
/// running, and cannot deadlock. `ticket` is a counter that is zero between kernels.
template <class Bounds, class Count, class Body>
static void for_each_in_turn(const Execution& exec, const char* label, Count threads, Index* ticket,
                             const Body& body) {
  if (threads == 0) return;
  using Policy = Kokkos::TeamPolicy<Execution, ResidentBounds<Bounds::maxTperB, Bounds::minBperSM>>;
  using Team = typename Policy::member_type;
  constexpr int team_size = Bounds::maxTperB;
  const auto teams = static_cast<Index>(divide_up<Count>(threads, team_size));
  Kokkos::parallel_for(
      label, Policy(exec, teams, team_size), KOKKOS_LAMBDA(const Team& team) {
        Index turn = 0;
        if (team.team_rank() == 0) turn = static_cast<Index>(draw_ticket(ticket, teams));
        team.team_broadcast(turn, 0);
        const Count thread = Count{turn} * team_size + team.team_rank();
        if (thread < threads) body(thread);
      });
}

#endif

}  // namespace polychrome
