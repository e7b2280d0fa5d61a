#include <limits>

#include <polychrome/core/error.hpp>
#include <polychrome/core/parallel.hpp>
#include <polychrome/core/sort.hpp>
#include <polychrome/core/tuning.hpp>
#include <polychrome/graph/grouping.hpp>

namespace polychrome {
namespace {

struct Group {
  /// Among the sorted rows.
  Index first_row;
  Index key;
  Index first_position;
  Index positions_per_row;
};

/// Completes each group from its first row and its key. Returns Ordering::group_starts.
std::vector<Index> place_groups(std::vector<Group>& groups, const Grouping& grouping) {
  const Index rows = length(grouping.keys);
  std::vector<Index> starts{0};
  for (std::size_t i = 0; i < groups.size(); ++i) {
    Group& group = groups[i];
    group.first_position = starts.back();
    group.positions_per_row =
        grouping.positions_per_row ? grouping.positions_per_row(group.key) : 1;
    const Offset size = (i + 1 < groups.size() ? groups[i + 1].first_row : rows) - group.first_row;
    const auto slices = divide_up<Offset>(size * group.positions_per_row, tuning::slice_width);
    const Offset end = starts.back() + slices * tuning::slice_width;
    if (end >= std::numeric_limits<Index>::max()) {
      throw Error(message(rows, " rows in ", groups.size(),
                          " groups need more than 2^31 positions. Use more ranks."));
    }
    starts.push_back(static_cast<Index>(end));
  }
  return starts;
}

/// Each row finds its place by counting the longer ones: all threads read the same lengths.
Array<Index> sort_in_windows(const Execution& exec, const ConstArray<Index>& order,
                             const ConstArray<Index>& starts, const WindowSort& sort) {
  const auto gathered = gather(exec, "polychrome::grouping::lengths", sort.lengths, order);
  const auto sorted = allocate<Index>("polychrome::grouping::order", length(order));
  const Index* const lengths = gathered.data();
  const Index window = sort.window;
  for_each(
      exec, "polychrome::grouping::sort_windows", length(order), KOKKOS_LAMBDA(Index i) {
        const Index next_group = count_below(starts, i + 1);
        const Index group_end = next_group < length(starts) ? starts(next_group) : length(order);
        const Index begin = i - (i - starts(next_group - 1)) % window;
        const Index end = group_end - begin < window ? group_end : begin + window;
        const Index own = lengths[i];
        Index place = begin;
        for (Index j = begin; j < end; ++j) place += lengths[j] + (j < i ? 1 : 0) > own ? 1 : 0;
        sorted(place) = order(i);
      });
  return sorted;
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
  auto order = order_by_key(exec, grouping);
  const auto starts = run_starts<Index>(exec, keys, order);
  const auto groups = tabulate<Group>(
      exec, "polychrome::grouping::groups", length(starts),
      KOKKOS_LAMBDA(Index i) { return Group{starts(i), keys(order(starts(i))), 0, 0}; });
  auto placed = to_host(exec, groups);
  auto group_starts = place_groups(placed, grouping);
  Kokkos::deep_copy(exec, groups, HostSpan<const Group>(placed.data(), placed.size()));
  for (const WindowSort& sort : grouping.sorts) order = sort_in_windows(exec, order, starts, sort);

  const auto positions = allocate<Index>("polychrome::ordering::positions", length(keys));
  const auto rows =
      allocate_filled(exec, "polychrome::ordering::rows", group_starts.back(), no_index);
  for_each(
      exec, "polychrome::grouping::place_rows", length(keys), KOKKOS_LAMBDA(Index i) {
        const Group group = groups(count_below(starts, i + 1) - 1);
        const Index position =
            group.first_position + (i - group.first_row) * group.positions_per_row;
        positions(order(i)) = position;
        rows(position) = order(i);
      });
  exec.fence();
  return {positions, rows, std::move(group_starts)};
}

}  // namespace polychrome
