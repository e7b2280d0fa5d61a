#include <limits>

#include <polychrome/backend/tuning.hpp>
#include <polychrome/core/error.hpp>
#include <polychrome/graph/grouping.hpp>
#include <polychrome/parallel/loops.hpp>
#include <polychrome/parallel/sort.hpp>

namespace polychrome {
namespace {

/// The rows with one key, which may be none. One more group, after the last, holds the totals.
struct Group {
  /// Among the sorted rows.
  Index first_row;
  Index first_position;
  Index positions_per_row;
};

/// Completes each group from the first rows. Returns Ordering::group_starts.
std::vector<Index> place_groups(std::vector<Group>& groups, const Grouping& grouping) {
  std::vector<Index> starts{0};
  for (Index key = 0; key <= grouping.largest_key; ++key) {
    Group& group = groups[key];
    const Offset size = groups[key + 1].first_row - group.first_row;
    if (size == 0) continue;
    group.first_position = starts.back();
    group.positions_per_row = grouping.positions_per_row ? grouping.positions_per_row(key) : 1;
    const auto slices = divide_up<Offset>(size * group.positions_per_row, tuning::slice_width);
    const Offset end = starts.back() + slices * tuning::slice_width;
    if (end >= std::numeric_limits<Index>::max()) {
      throw Error(message(length(grouping.keys), " rows in ", starts.size(),
                          " or more groups need over 2^31 positions. Use more ranks."));
    }
    starts.push_back(static_cast<Index>(end));
  }
  return starts;
}

/// Each row finds its place by counting the longer ones: all threads read the same lengths.
void sort_in_windows(const Execution& exec, const Array<Index>& order,
                     const ConstArray<Index>& keys, const Group* groups, const WindowSort& sort,
                     Index* scratch) {
  Index* const given = scratch;
  Index* const lengths = scratch + length(order);
  const auto row_lengths = sort.lengths;
  for_each(
      exec, "polychrome::grouping::gather_lengths", length(order), KOKKOS_LAMBDA(Index i) {
        given[i] = order(i);
        lengths[i] = row_lengths(order(i));
      });
  const Index window = sort.window;
  for_each(
      exec, "polychrome::grouping::sort_windows", length(order), KOKKOS_LAMBDA(Index i) {
        const Group* const group = groups + keys(given[i]);
        const Index begin = i - (i - group->first_row) % window;
        const Index left = group[1].first_row - begin;
        const Index end = begin + (left < window ? left : window);
        const Index own = lengths[i];
        Index place = begin;
        for (Index j = begin; j < end; ++j) place += lengths[j] + (j < i ? 1 : 0) > own ? 1 : 0;
        order(place) = given[i];
      });
}

Array<Index> order_by_key(const Execution& exec, const Grouping& grouping) {
  const auto& visit_order = grouping.visit_order;
  if (length(visit_order) == 0)
    return sorted_order<Index>(exec, grouping.keys, grouping.largest_key);
  const auto keys = gather(exec, "polychrome::grouping::keys", grouping.keys, visit_order);
  return gather(exec, "polychrome::grouping::order", visit_order,
                sorted_order<Index>(exec, keys, grouping.largest_key));
}

}  // namespace

Ordering group_rows(const Execution& exec, const Grouping& grouping) {
  const auto keys = grouping.keys;
  const Index count = length(keys);
  const auto order = order_by_key(exec, grouping);
  const auto groups = tabulate<Group>(
      exec, "polychrome::grouping::groups", grouping.largest_key + 2, KOKKOS_LAMBDA(Index key) {
        return Group{partition_point(count, [&](Index i) { return keys(order(i)) < key; }), 0, 0};
      });
  auto placed = to_host(exec, groups);
  auto group_starts = place_groups(placed, grouping);
  Kokkos::deep_copy(exec, groups, HostSpan<const Group>(placed.data(), placed.size()));

  // The sorts work in the memory of the two maps, before those are written.
  const auto maps =
      allocate<Index>("polychrome::ordering::maps", Offset{count} + group_starts.back());
  for (const WindowSort& sort : grouping.sorts)
    sort_in_windows(exec, order, keys, groups.data(), sort, maps.data());
  const auto positions = part(maps, 0, count);
  const auto rows = part(maps, count, group_starts.back());
  Kokkos::deep_copy(exec, rows, no_index);
  for_each(
      exec, "polychrome::grouping::place_rows", count, KOKKOS_LAMBDA(Index i) {
        const Index row = order(i);
        const Group group = groups(keys(row));
        const Index position =
            group.first_position + (i - group.first_row) * group.positions_per_row;
        positions(row) = position;
        rows(position) = row;
      });
  exec.fence();
  return {positions, rows, std::move(group_starts)};
}

}  // namespace polychrome
