#include <polychrome/core/hash.hpp>
#include <polychrome/graph/locality.hpp>
#include <polychrome/parallel/sort.hpp>

namespace polychrome {
namespace {

/// The share of a sample of the entries that is far from the diagonal.
double scattered_share(const Execution& exec, const Graph& graph) {
  constexpr Index samples = 4096;
  const auto entries = static_cast<std::uint64_t>(graph.entries());
  const Index rows = graph.rows();
  const auto far = sum_of<Index>(
      exec, "polychrome::locality::sample", samples, KOKKOS_LAMBDA(Index i) {
        const auto entry = static_cast<Offset>(scramble(i) % entries);
        const Index row = count_below(graph.offsets, entry + 1) - 1;
        const Index column = graph.columns(entry);
        if (column == no_index) return 0;
        return (column < row ? row - column : column - row) > rows / 16 ? 1 : 0;
      });
  return static_cast<double>(far) / samples;
}

Array<Index> count_uses(const Execution& exec, const Graph& graph) {
  const auto uses = allocate_filled(exec, "polychrome::locality::uses", graph.rows(), 0);
  for_each_row(
      exec, "polychrome::locality::count_uses", graph,
      KOKKOS_LAMBDA(Index row, const Subgroup& subgroup) {
        graph.for_each_neighbour(row, subgroup,
                                 [&](Index other) { Kokkos::atomic_add(&uses(other), 1); });
      });
  return uses;
}

/// Whether an eighth of the entries are in columns that are used far more than the average.
bool has_hubs(const Execution& exec, const ConstArray<Index>& uses, Offset entries) {
  const Offset many = 4 * divide_up<Offset>(entries, length(uses));
  return sum_of<Offset>(
             exec, "polychrome::locality::hub_entries", length(uses),
             KOKKOS_LAMBDA(Index i) { return uses(i) > many ? uses(i) : 0; }) > entries / 8;
}

/// Columns go by the power of two of their uses. Those used less than the average keep their order,
/// and with it what locality they have.
Array<Index> order_by_use(const Execution& exec, const ConstArray<Index>& uses, Offset entries) {
  constexpr Index seldom = 31;
  const Offset average = entries / length(uses);
  const auto keys = tabulate<Index>(
      exec, "polychrome::locality::use_keys", length(uses), KOKKOS_LAMBDA(Index i) {
        Index key = seldom;
        for (Index rest = uses(i); rest > average; rest /= 2) --key;
        return key;
      });
  return sorted_order<Index>(exec, keys, seldom);
}

/// A breadth-first search from many seeds at once, each of which gathers a cell. Rows join the
/// queue in the order of the edges that reach them first (Cuthill and McKee).
struct CellSearch {
  static constexpr std::uint64_t unclaimed = ~std::uint64_t{0};
  /// A longer row joins distant parts of a mesh, so the search does not go on through it.
  static constexpr Offset longest_row = 256;

  Graph graph;
  Array<Index> queue;
  /// For each place in the queue.
  Array<Index> cells;
  /// For each row, the first edge that reached it.
  Array<std::uint64_t> claims;

  /// Calls visit(column, claim) for the edges of the row at `place`.
  template <class Visit>
  KOKKOS_INLINE_FUNCTION void for_each_edge(Index place, const Visit& visit) const {
    const Offset first = graph.offsets(queue(place));
    const Offset size = graph.offsets(queue(place) + 1) - first;
    for (Offset k = 0; size <= longest_row && k < size; ++k) {
      const Index column = graph.columns(first + k);
      if (column != no_index)
        visit(column, static_cast<std::uint64_t>((place + 1) * longest_row + k));
    }
  }

  /// Queues the unclaimed neighbours of the rows at places [begin, end). Returns the new end.
  Index advance(const Execution& exec, Index begin, Index end) const {
    const CellSearch search = *this;
    for_each(
        exec, "polychrome::locality::claim", end - begin, KOKKOS_LAMBDA(Index i) {
          search.for_each_edge(begin + i, [&](Index column, std::uint64_t claim) {
            if (claim < search.claims(column))
              Kokkos::atomic_fetch_min(&search.claims(column), claim);
          });
        });
    const auto counts = tabulate<Index>(
        exec, "polychrome::locality::count_claims", end - begin, KOKKOS_LAMBDA(Index i) {
          Index count = 0;
          search.for_each_edge(begin + i, [&](Index column, std::uint64_t claim) {
            count += search.claims(column) == claim ? 1 : 0;
          });
          return count;
        });
    const auto starts =
        offsets_of<Index>(exec, "polychrome::locality::starts", end - begin, counts);
    for_each(
        exec, "polychrome::locality::enqueue", end - begin, KOKKOS_LAMBDA(Index i) {
          Index next = end + starts(i);
          if (counts(i) == 0) return;
          search.for_each_edge(begin + i, [&](Index column, std::uint64_t claim) {
            if (search.claims(column) != claim) return;
            search.cells(next) = search.cells(begin + i);
            search.queue(next++) = column;
          });
        });
    return end + read_element(exec, starts, end - begin);
  }
};

Array<Index> order_by_cell(const Execution& exec, const Graph& graph) {
  constexpr std::uint64_t cell_rows = 4096;
  constexpr int most_rounds = 256;
  const Index rows = graph.rows();
  const auto seeds = indices_where(
      exec, "polychrome::locality::seeds", rows,
      KOKKOS_LAMBDA(Index row) { return row == 0 || scramble(row) % cell_rows == 0; });
  // Rows that the search does not reach make one more cell.
  const CellSearch search{graph, allocate<Index>("polychrome::locality::queue", rows),
                          allocate_filled(exec, "polychrome::locality::cells", rows, length(seeds)),
                          allocate_filled(exec, "polychrome::locality::claims", rows,
                                          std::uint64_t{CellSearch::unclaimed})};
  for_each(
      exec, "polychrome::locality::sow", length(seeds), KOKKOS_LAMBDA(Index i) {
        search.queue(i) = seeds(i);
        search.cells(i) = i;
        search.claims(seeds(i)) = 0;
      });
  Index begin = 0;
  Index end = length(seeds);
  for (int round = 0; round < most_rounds && begin < end; ++round) {
    begin = std::exchange(end, search.advance(exec, begin, end));
  }
  const auto unreached = indices_where(
      exec, "polychrome::locality::unreached", rows,
      KOKKOS_LAMBDA(Index row) { return search.claims(row) == CellSearch::unclaimed; });
  Kokkos::deep_copy(exec, part(search.queue, end, rows - end), unreached);
  return gather(exec, "polychrome::locality::order", search.queue,
                sorted_order<Index>(exec, search.cells, length(seeds)));
}

}  // namespace

Locality find_locality(const Execution& exec, const Graph& graph, Index least_rows,
                       Index least_rows_with_hubs) {
  if (graph.entries() == 0 || graph.rows() < least_rows) return {};
  const double scattered = scattered_share(exec, graph);
  if (scattered < 0.2) return {};
  const auto uses = count_uses(exec, graph);
  if (has_hubs(exec, uses, graph.entries())) {
    if (graph.rows() < least_rows_with_hubs) return {};
    return {order_by_use(exec, uses, graph.entries()), true};
  }
  // Edges between cells are scattered too, so cells pay only if over half the entries are.
  return scattered > 0.5 ? Locality{order_by_cell(exec, graph), false} : Locality{};
}

Array<Index> places_in(const Execution& exec, const ConstArray<Index>& order) {
  if (length(order) == 0) return {};
  const auto places = allocate<Index>("polychrome::locality::places", length(order));
  for_each(
      exec, "polychrome::locality::invert", length(order),
      KOKKOS_LAMBDA(Index place) { places(order(place)) = place; });
  return places;
}

}  // namespace polychrome
