#include <polychrome/core/hash.hpp>
#include <polychrome/core/parallel.hpp>
#include <polychrome/graph/graph.hpp>

namespace polychrome {
namespace {

/// The reverse edge has the negative of this hash.
KOKKOS_INLINE_FUNCTION std::uint64_t edge_hash(Index from, Index to) {
  const auto low = static_cast<std::uint64_t>(from < to ? from : to);
  const auto high = static_cast<std::uint64_t>(from < to ? to : from);
  const std::uint64_t hash = scramble(high << 32 | low);
  return from < to ? hash : 0 - hash;
}

}  // namespace

// In a symmetric pattern each edge's hash cancels its reverse's. That takes one pass over rows in
// any order; an unsymmetric pattern cancels by chance once in 2^64.
bool is_symmetric(const Execution& exec, const Graph& graph) {
  return sum_of<std::uint64_t>(
             exec, "polychrome::graph::check_symmetry", graph.rows(), KOKKOS_LAMBDA(Index row) {
               std::uint64_t balance = 0;
               graph.for_each_neighbour(row,
                                        [&](Index column) { balance += edge_hash(row, column); });
               return balance;
             }) == 0;
}

Graph undirected(const Execution& exec, const Graph& graph) {
  if (is_symmetric(exec, graph)) return graph;

  const Index rows = graph.rows();
  const auto degrees = allocate_filled(exec, "polychrome::graph::degrees", rows, Offset{0});
  for_each(
      exec, "polychrome::graph::count_edges", rows, KOKKOS_LAMBDA(Index row) {
        graph.for_each_neighbour(row, [&](Index column) {
          Kokkos::atomic_add(&degrees(row), Offset{1});
          Kokkos::atomic_add(&degrees(column), Offset{1});
        });
      });
  const auto offsets = offsets_of<Offset>(
      exec, "polychrome::graph::offsets", rows, KOKKOS_LAMBDA(Index row) { return degrees(row); });
  const auto columns =
      allocate<Index>("polychrome::graph::columns", read_element(exec, offsets, rows));
  for_each(
      exec, "polychrome::graph::mirror_edges", rows, KOKKOS_LAMBDA(Index row) {
        const auto add_edge = [&](Index from, Index to) {
          columns(offsets(from + 1) - Kokkos::atomic_fetch_sub(&degrees(from), Offset{1})) = to;
        };
        graph.for_each_neighbour(row, [&](Index column) {
          add_edge(row, column);
          add_edge(column, row);
        });
      });
  return {offsets, columns};
}

}  // namespace polychrome
