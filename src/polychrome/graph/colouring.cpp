#include <polychrome/core/hash.hpp>
#include <polychrome/core/parallel.hpp>
#include <polychrome/graph/colouring.hpp>

namespace polychrome {
namespace {

struct NaturalOrder {
  KOKKOS_INLINE_FUNCTION bool operator()(Index a, Index b) const { return a < b; }
};

/// A total order, since scramble() is one to one. Its chains of neighbours are short.
struct ScrambledOrder {
  KOKKOS_INLINE_FUNCTION bool operator()(Index a, Index b) const {
    return scramble(a) < scramble(b);
  }
};

/// Calls visit(row, round) for every row of an undirected graph, in the first round that follows
/// all of its neighbours that precede it. Each edge is looked at a fixed number of times.
template <class Precedes, class Visit>
void visit_in_rounds(const Execution& exec, const Graph& graph, Precedes precedes,
                     const Visit& visit) {
  const Index rows = graph.rows();
  const auto awaited = allocate<Offset>("polychrome::graph::awaited", rows);
  const auto queue = allocate<Index>("polychrome::graph::queue", rows);
  const auto queued = allocate_filled(exec, "polychrome::graph::queued", 1, Index{0});
  for_each(
      exec, "polychrome::graph::find_sources", rows, KOKKOS_LAMBDA(Index row) {
        Offset count = 0;
        graph.for_each_neighbour(row, [&](Index other) { count += precedes(other, row) ? 1 : 0; });
        awaited(row) = count;
        if (count == 0) queue(Kokkos::atomic_fetch_add(queued.data(), 1)) = row;
      });

  Index visited = 0;
  for (Index round = 0;; ++round) {
    const Index ready = read_element(exec, queued, 0) - visited;
    if (ready == 0) return;
    for_each(
        exec, "polychrome::graph::visit_round", ready, KOKKOS_LAMBDA(Index i) {
          const Index row = queue(visited + i);
          visit(row, round);
          graph.for_each_neighbour(row, [&](Index other) {
            if (precedes(row, other) && Kokkos::atomic_fetch_sub(&awaited(other), Offset{1}) == 1) {
              queue(Kokkos::atomic_fetch_add(queued.data(), 1)) = other;
            }
          });
        });
    visited += ready;
  }
}

/// Tries the colours 64 at a time.
KOKKOS_INLINE_FUNCTION Index lowest_free_colour(const Graph& graph, const Array<Index>& colours,
                                                Index row) {
  constexpr Index window = 64;
  for (Index first = 0;; first += window) {
    std::uint64_t taken = 0;
    graph.for_each_neighbour(row, [&](Index other) {
      const Index bit = colours(other) - first;
      if (bit >= 0 && bit < window) taken |= std::uint64_t{1} << bit;
    });
    for (Index bit = 0; bit < window; ++bit) {
      if ((taken >> bit & 1) == 0) return first + bit;
    }
  }
}

}  // namespace

Array<Index> colour_graph(const Execution& exec, const Graph& graph) {
  const Graph both_ways = undirected(exec, graph);
  const auto colours = allocate_filled(exec, "polychrome::graph::colours", graph.rows(), no_index);
  visit_in_rounds(
      exec, both_ways, ScrambledOrder{}, KOKKOS_LAMBDA(Index row, Index /*round*/) {
        colours(row) = lowest_free_colour(both_ways, colours, row);
      });
  return colours;
}

Array<Index> level_sets(const Execution& exec, const Graph& graph) {
  const auto levels = allocate<Index>("polychrome::graph::levels", graph.rows());
  visit_in_rounds(
      exec, undirected(exec, graph), NaturalOrder{},
      KOKKOS_LAMBDA(Index row, Index round) { levels(row) = round; });
  return levels;
}

}  // namespace polychrome
