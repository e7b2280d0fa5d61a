#include <polychrome/comm/halo_return.hpp>
#include <polychrome/core/hash.hpp>
#include <polychrome/graph/pmis.hpp>

namespace polychrome {
namespace {

const char* const label = "polychrome::pmis";

/// A row that is neither yet has a positive priority.
constexpr GlobalIndex fine = 0;
constexpr GlobalIndex coarse = -1;

/// Both arrays have an element for each row and each slot.
struct Points {
  Graph strong;
  Array<GlobalIndex> states = {};
  Array<Index> marks = {};
};

void count_dependants(const Execution& exec, const Points& points) {
  for_each(
      exec, label, points.strong.rows(), KOKKOS_LAMBDA(Index row) {
        points.strong.for_each_neighbour(
            row, [&](Index column) { Kokkos::atomic_add(&points.marks(column), 1); });
      });
}

/// The more dependants, the higher. Chance breaks the ties.
void set_priorities(const Execution& exec, const Points& points, GlobalIndex first_row,
                    const ConstArray<std::uint8_t>& takes_part) {
  constexpr int random_bits = 47;
  constexpr Index most_dependants = 1 << 15;
  for_each(
      exec, label, points.strong.rows(), KOKKOS_LAMBDA(Index row) {
        const GlobalIndex dependants =
            points.marks(row) < most_dependants ? points.marks(row) : +most_dependants;
        const auto chance =
            static_cast<GlobalIndex>(scramble(first_row + row) >> (64 - random_bits));
        points.states(row) =
            takes_part(row) != 0 && dependants > 0 ? dependants << random_bits | chance : +fine;
        points.marks(row) = 0;
      });
}

/// Marks the lower end of each edge between two open rows. All that write a mark write the same.
void mark_outranked(const Execution& exec, const Points& points) {
  for_each(
      exec, label, points.strong.rows(), KOKKOS_LAMBDA(Index row) {
        const GlobalIndex own = points.states(row);
        if (own <= fine) return;
        points.strong.for_each_neighbour(row, [&](Index column) {
          const GlobalIndex other = points.states(column);
          if (other > fine && other != own) points.marks(other > own ? row : column) = 1;
        });
      });
}

void promote_unmarked(const Execution& exec, const Points& points) {
  for_each(
      exec, label, points.strong.rows(), KOKKOS_LAMBDA(Index row) {
        if (points.states(row) > fine && points.marks(row) == 0) points.states(row) = coarse;
        points.marks(row) = 0;
      });
}

/// Makes fine those that depend on a coarse point. Returns how many stay open.
/// No state that changes meanwhile is coarse, before or after.
Index demote_dependants(const Execution& exec, const Points& points) {
  return sum_of<Index>(
      exec, label, points.strong.rows(), KOKKOS_LAMBDA(Index row) {
        if (points.states(row) <= fine) return 0;
        bool depends = false;
        points.strong.for_each_neighbour(
            row, [&](Index column) { depends = depends || points.states(column) == coarse; });
        if (depends) points.states(row) = fine;
        return depends ? 0 : 1;
      });
}

}  // namespace

Aggregates pick_coarse_points(const Execution& exec, const RowPartition& partition,
                              const HaloPlan& halo, const Graph& strong,
                              const ConstArray<std::uint8_t>& takes_part) {
  const Communicator& comm = partition.comm();
  const Index rows = partition.own_rows();
  const Index slots = length(halo.slot_rows);
  Points points{strong};
  HaloExchange<GlobalIndex> from_owners;
  HaloReturn<Index> to_owners;
  comm.all_or_none([&] {
    points.states = allocate<GlobalIndex>(label, rows + slots);
    points.marks = allocate_filled(exec, label, rows + slots, 0);
    from_owners = {exec, comm, halo, {}};
    to_owners = {comm, halo, arrivals_by_row(exec, halo, rows)};
  });
  const auto return_marks = [&] {
    if (slots > 0) {
      Kokkos::deep_copy(exec, Array<Index>(to_owners.slots(), slots),
                        part(points.marks, rows, slots));
      Kokkos::deep_copy(exec, part(points.marks, rows, slots), 0);
    }
    to_owners.start(exec);
    to_owners.finish(exec, points.marks.data());
  };
  count_dependants(exec, points);
  return_marks();
  set_priorities(exec, points, partition.first_row(), takes_part);
  do {
    from_owners.extend(exec, points.states);
    mark_outranked(exec, points);
    return_marks();
    promote_unmarked(exec, points);
    from_owners.extend(exec, points.states);
  } while (comm.reduce(Reduction::sum, GlobalIndex{demote_dependants(exec, points)}) > 0);

  const auto states = points.states;
  const auto is_coarse = KOKKOS_LAMBDA(Index row) {
    return states(row) == coarse ? 1 : 0;
  };
  const RowPartition roots(comm, sum_of<Index>(exec, label, rows, is_coarse));
  const GlobalIndex first = roots.first_row();
  exclusive_scan<Index>(
      exec, label, rows, is_coarse, KOKKOS_LAMBDA(Index row, Index before, Index own) {
        states(row) = own != 0 ? first + before : GlobalIndex{no_index};
      });
  return {states, roots};
}

}  // namespace polychrome
