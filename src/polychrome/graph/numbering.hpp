// Numbers each row of an undirected graph from the numbers of the neighbours that precede it.
#pragma once

#include <polychrome/backend/sync_free_flag.hpp>
#include <polychrome/graph/graph.hpp>

namespace polychrome {

struct NaturalOrder {
  KOKKOS_FORCEINLINE_FUNCTION bool operator()(Index a, Index b) const { return a < b; }
};

/// What a row may know when its turn comes.
template <class Precedes>
struct Predecessors {
  Graph graph;
  Index* numbers;

  /// Calls visit(number) for this member's share of them.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void of(Index row, const Subgroup& subgroup,
                                      const Visit& visit) const {
    graph.for_each_neighbour(row, subgroup, [&](Index other) {
      if (!Precedes{}(other, row)) return;
      // The number has been stored, but no fence says that it has arrived.
      Index number = poll(numbers + other);
      while (tuning::on_gpu && number == no_index) number = poll(numbers + other);
      visit(number);
    });
  }
};

#if POLYCHROME_GPU

/// A row joins a queue when the last of its predecessors is done (Kahn), and subgroup i waits for
/// the row in place i. So one kernel does all the rows, in a time set by the longest chain.
template <class Precedes, class Rule>
void number_from_queue(const Execution& exec, const Predecessors<Precedes>& known) {
  const Graph graph = known.graph;
  const Index rows = graph.rows();
  const auto storage = allocate<Index>("polychrome::graph::queue", Offset{2} * rows + 2);
  Kokkos::deep_copy(exec, part(storage, 0, rows), no_index);
  Kokkos::deep_copy(exec, part(storage, rows, 2), 0);
  Index* const queue = storage.data();
  Index* const queued = queue + rows;
  Index* const ticket = queued + 1;
  Index* const awaited = ticket + 1;
  for_each_row(
      exec, "polychrome::graph::find_sources", graph,
      KOKKOS_LAMBDA(Index row, const Subgroup& subgroup) {
        Index count = 0;
        graph.for_each_neighbour(row, subgroup,
                                 [&](Index other) { count += Precedes{}(other, row) ? 1 : 0; });
        count = subgroup.sum(count);
        if (!subgroup.leads()) return;
        awaited[row] = count;
        if (count == 0) queue[Kokkos::atomic_fetch_add(queued, 1)] = row;
      });

  const int subgroup_size = subgroup_size_for(graph);
  const RowLengths lengths = graph.lengths();
  for_each_in_turn<Kokkos::LaunchBounds<tuning::team_size, 1>>(
      exec, "polychrome::graph::number_rows", threads_for(rows, subgroup_size), ticket,
      KOKKOS_LAMBDA(Offset thread) {
        const Subgroup warp(tuning::warp_size);
        // A thread holds back a few of the rows that it frees, so that its warp can queue them at
        // once.
        constexpr int most_held = 2;
        Index held[most_held] = {no_index, no_index};
        const auto number_row = [&](Index row, const Subgroup& subgroup) {
          const Index number = Rule{}(known, row, subgroup);
          if (subgroup.leads()) publish(known.numbers + row, number);
          known.graph.for_each_neighbour(row, subgroup, [&](Index other) {
            if (!Precedes{}(row, other) || Kokkos::atomic_fetch_sub(awaited + other, 1) > 1) return;
            if (held[1] != no_index) publish(queue + Kokkos::atomic_fetch_add(queued, 1), held[1]);
            held[1] = held[0];
            held[0] = other;
          });
        };
        // No subgroup blocks, since the row that it waits for may come from its own warp.
        Index place = row_of(thread, rows, subgroup_size);
        while (warp.votes(place != no_index) != 0) {
          const Index seen = place != no_index ? poll(queue + place) : no_index;
          const Index row = Subgroup(subgroup_size).value_of(seen, 0);
          share_rows(row, subgroup_size, lengths, number_row);
          if (row != no_index) place = no_index;

          const std::uint64_t with_one = warp.votes(held[0] != no_index);
          if (with_one == 0) continue;
          const std::uint64_t with_two = warp.votes(held[1] != no_index);
          Index next = warp.leads() ? Kokkos::atomic_fetch_add(
                                          queued, count_bits(with_one) + count_bits(with_two))
                                    : 0;
          next = warp.value_of(next, 0) + warp.count_before(with_one) + warp.count_before(with_two);
          for (Index& freed : held) {
            if (freed != no_index) publish(queue + next++, freed);
            freed = no_index;
          }
        }
      });
}

#endif

/// Rule{}(predecessors, row, subgroup) gives a row's number. A CPU takes only the natural order,
/// which one thread walks faster than several can pass rows to each other.
template <class Precedes, class Rule>
Array<Index> number_rows(const Execution& exec, const char* label, const Graph& graph) {
  const auto numbers = allocate_filled(exec, label, graph.rows(), no_index);
  const Predecessors<Precedes> known{graph, numbers.data()};
#if POLYCHROME_GPU
  number_from_queue<Precedes, Rule>(exec, known);
#else
  static_assert(std::is_same_v<Precedes, NaturalOrder>);
  exec.fence();
  for (Index row = 0; row < length(numbers); ++row) numbers(row) = Rule{}(known, row, Subgroup(1));
#endif
  return numbers;
}

}  // namespace polychrome
