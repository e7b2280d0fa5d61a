#include <polychrome/core/hash.hpp>
#include <polychrome/graph/graph.hpp>
#include <polychrome/parallel/loops.hpp>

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

Offset longest_row(const Execution& exec, const Graph& graph) {
  return max_of(exec, "polychrome::graph::longest_row", graph.rows(), Offset{0}, graph.lengths());
}

// In a symmetric pattern each edge's hash cancels its reverse's. That takes one pass over rows in
// any order; an unsymmetric pattern cancels by chance once in 2^64.
bool is_symmetric(const Execution& exec, const Graph& graph) {
  const auto balances = allocate<std::uint64_t>("polychrome::graph::balances", graph.rows());
  for_each_row(
      exec, "polychrome::graph::hash_edges", graph,
      KOKKOS_LAMBDA(Index row, const Subgroup& subgroup) {
        std::uint64_t balance = 0;
        graph.for_each_neighbour(row, subgroup,
                                 [&](Index column) { balance += edge_hash(row, column); });
        balance = subgroup.sum(balance);
        if (subgroup.leads()) balances(row) = balance;
      });
  return sum_of<std::uint64_t>(exec, "polychrome::graph::add_hashes", graph.rows(), balances) == 0;
}

// Each row keeps its own entries, and takes the reversed ones after them.
Graph undirected(const Execution& exec, const Graph& graph) {
  if (is_symmetric(exec, graph)) return graph;

  const Index rows = graph.rows();
  const RowLengths lengths = graph.lengths();
  const auto reversed = allocate_filled(exec, "polychrome::graph::reversed_counts", rows, 0);
  for_each_row(
      exec, "polychrome::graph::count_edges", graph,
      KOKKOS_LAMBDA(Index row, const Subgroup& subgroup) {
        graph.for_each_neighbour(row, subgroup,
                                 [&](Index column) { Kokkos::atomic_add(&reversed(column), 1); });
      });
  const auto offsets = offsets_of<Offset>(
      exec, "polychrome::graph::offsets", rows,
      KOKKOS_LAMBDA(Index row) { return lengths(row) + reversed(row); });
  const auto columns =
      allocate<Index>("polychrome::graph::columns", read_element(exec, offsets, rows));
  for_each_row(
      exec, "polychrome::graph::mirror_edges", graph,
      KOKKOS_LAMBDA(Index row, const Subgroup& subgroup) {
        const Offset shift = offsets(row) - graph.offsets(row);
        graph.for_each_entry(row, subgroup,
                             [&](Offset entry) { columns(entry + shift) = graph.columns(entry); });
        graph.for_each_neighbour(row, subgroup, [&](Index column) {
          columns(offsets(column + 1) - Kokkos::atomic_fetch_sub(&reversed(column), 1)) = row;
        });
      });
  return {offsets, columns};
}

}  // namespace polychrome
