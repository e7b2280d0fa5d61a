#include <algorithm>
#include <limits>

#include <polychrome/backend/device.hpp>
#include <polychrome/core/error.hpp>
#include <polychrome/graph/colouring.hpp>
#include <polychrome/graph/locality.hpp>
#include <polychrome/graph/ordering.hpp>

namespace polychrome {
namespace {

/// When each row is swept: at its visit time, or a lag after its neighbours of earlier colours.
Array<Index> sweep_times(const Execution& exec, const Graph& graph,
                         const ConstArray<Index>& colours, Index colour_count,
                         const Wavefront& wavefront) {
  const Index rows = graph.rows();
  const Index lag = wavefront.lag_rows;
  const auto visit_times = wavefront.visit_times;
  const auto times = tabulate<Index>(
      exec, "polychrome::ordering::times", rows, KOKKOS_LAMBDA(Index row) {
        const Index time = row < length(visit_times) ? visit_times(row) : row;
        return time >= 0 && time < rows ? time : row;
      });
  // A row looks at its earlier neighbours and tells its later ones, since in an unsymmetric
  // pattern only one end of an edge knows of it. In a symmetric one, looking is enough.
  const bool tell_later = !is_symmetric(exec, graph);
  const RowLengths lengths = graph.lengths();
  for (Index colour = 0; colour < colour_count; ++colour) {
    // Most rows have another colour, so each gets one thread unless it is very long.
    for_each_row(
        exec, "polychrome::ordering::delay_colour", rows, 1,
        KOKKOS_LAMBDA(Index row) { return colours(row) == colour ? lengths(row) / 16 : 0; },
        KOKKOS_LAMBDA(Index row, const Subgroup& subgroup) {
          if (colours(row) != colour) return;
          Index time = times(row);
          graph.for_each_neighbour(row, subgroup, [&](Index other) {
            if (colours(other) < colour && times(other) + lag > time) time = times(other) + lag;
          });
          time = subgroup.max(time);
          if (subgroup.leads()) times(row) = time;
          if (!tell_later) return;
          graph.for_each_neighbour(row, subgroup, [&](Index other) {
            if (colours(other) > colour) Kokkos::atomic_fetch_max(&times(other), time + lag);
          });
        });
  }
  return times;
}

Index largest_of(const Execution& exec, const ConstArray<Index>& keys) {
  return max_of(exec, "polychrome::ordering::largest_key", length(keys), 0, keys);
}

Grouping group_by_key(const Execution& exec, const ConstArray<Index>& keys) {
  return {keys, largest_of(exec, keys)};
}

/// The largest key of a wavefront whose colours run `lag` rows apart. Nothing if the front would be
/// as deep as the matrix, and so save nothing, or if its times or keys would be too large.
std::optional<Index> last_stage_key(Index rows, Offset colours, Offset lag, Index stage_rows) {
  const Offset end = rows + colours * lag;
  const Offset keys = (end / stage_rows + 1) * colours;
  if (end >= 2 * Offset{rows} || std::max(end, 2 * keys) >= std::numeric_limits<Index>::max())
    return std::nullopt;
  return static_cast<Index>(keys - 1);
}

/// Splits each colour into stages, where the matrix is large enough for that to pay.
Grouping group_by_stage(const Execution& exec, const Graph& graph, const Grouping& by_colour,
                        const Wavefront& wavefront) {
  const auto colours = by_colour.keys;
  const Index colour_count = by_colour.largest_key + 1;
  const Index stage_rows = wavefront.stage_rows;
  const auto last_key = last_stage_key(graph.rows(), colour_count, wavefront.lag_rows, stage_rows);
  if (!last_key) return by_colour;
  const auto keys = sweep_times(exec, graph, colours, colour_count, wavefront);
  for_each(
      exec, "polychrome::ordering::stage_keys", graph.rows(), KOKKOS_LAMBDA(Index row) {
        keys(row) = keys(row) / stage_rows * colour_count + colours(row);
      });
  return {keys, *last_key};
}

/// What decides how a graph's rows fit into slices.
struct RowShape {
  RowShape(const Execution& exec, const Graph& graph)
      : wide_row(std::max(tuning::wide_row, 4 * graph.entries() / std::max(graph.rows(), 1))),
        longest(longest_row(exec, graph)),
        has_wide_rows(longest > wide_row) {}

  Offset wide_row;
  Offset longest;
  bool has_wide_rows;
};

/// Sorts by the length of a row's part in L, and within shorter windows by that in U.
std::vector<WindowSort> sorts_by_length(const Execution& exec, const Graph& graph,
                                        const ConstArray<Index>& keys, const RowShape& shape) {
  const auto both = allocate<Index>("polychrome::ordering::side_lengths", Offset{2} * graph.rows());
  const auto lower = part(both, 0, graph.rows());
  const auto upper = part(both, graph.rows(), graph.rows());
  for_each_row(
      exec, "polychrome::ordering::count_sides", graph,
      KOKKOS_LAMBDA(Index row, const Subgroup& subgroup) {
        Index below = 0;
        Index all = 0;
        graph.for_each_neighbour(row, subgroup, [&](Index other) {
          below += keys(other) < keys(row) ? 1 : 0;
          ++all;
        });
        below = subgroup.sum(below);
        all = subgroup.sum(all);
        if (!subgroup.leads()) return;
        lower(row) = below;
        upper(row) = all - below;
      });
  const Index window = shape.has_wide_rows ? tuning::skewed_window : tuning::mesh_window;
  return {{lower, window}, {upper, window / 4}};
}

/// Each group's wide rows follow it as a group of their own.
Ordering place_rows(const Execution& exec, const Graph& graph, Grouping grouping,
                    const RowShape& shape, RowOrder order = RowOrder::colour) {
  if (shape.has_wide_rows) {
    const auto keys = grouping.keys;
    const RowLengths lengths = graph.lengths();
    const Offset wide_row = shape.wide_row;
    grouping.keys = tabulate<Index>(
        exec, "polychrome::ordering::wide_keys", graph.rows(),
        KOKKOS_LAMBDA(Index row) { return 2 * keys(row) + (lengths(row) > wide_row ? 1 : 0); });
    grouping.largest_key = 2 * grouping.largest_key + 1;
    grouping.positions_per_row = [](Index key) { return key % 2 == 1 ? tuning::slice_width : 1; };
  }
  Ordering ordering = group_rows(exec, grouping);
  ordering.longest_row = shape.longest;
  ordering.wide_row = shape.wide_row;
  ordering.is_chain = order == RowOrder::natural;
  return ordering;
}

/// Whether levels, each padded to whole slices, would be mostly padding.
bool are_narrow(const Grouping& levels) {
  constexpr Offset least_level_rows = std::max(8, tuning::slice_width / 2);
  return Offset{levels.largest_key} * least_level_rows > length(levels.keys);
}

/// Natural order, with no padding but that around wide rows.
Ordering place_serially(const Execution& exec, const Graph& graph, const RowShape& shape) {
  const RowLengths lengths = graph.lengths();
  const Offset wide_row = shape.wide_row;
  const auto wide_rows_before = offsets_of<Index>(
      exec, "polychrome::ordering::serial_keys", graph.rows(),
      KOKKOS_LAMBDA(Index row) { return lengths(row) > wide_row ? 1 : 0; });
  Ordering ordering =
      place_rows(exec, graph, group_by_key(exec, part(wide_rows_before, 0, graph.rows())), shape,
                 RowOrder::natural);
  ordering.is_serial = true;
  ordering.group_starts.clear();
  for (Offset start = 0; start <= length(ordering.rows); start += tuning::lockstep_rows)
    ordering.group_starts.push_back(static_cast<Index>(start));
  return ordering;
}

/// Nothing if the period does not hold beyond the sample that it came from.
std::optional<Grouping> group_by_period(const Execution& exec, const Graph& graph,
                                        const ColourPeriod& found) {
  const Index period = found.period;
  const auto keys = tabulate<Index>(
      exec, "polychrome::ordering::periodic_colours", graph.rows(),
      KOKKOS_LAMBDA(Index row) { return row % period; });
  if (first_clash(exec, graph, keys) != no_index) return std::nullopt;
  // The wavefront needs no search: neighbours are within reach. Any that are not still differ in
  // colour.
  const Wavefront wavefront = Wavefront::tuned();
  const Index stage_rows = wavefront.stage_rows;
  const Offset lag = Offset{wavefront.lag_rows} + found.reach;
  const auto last_key = last_stage_key(graph.rows(), period, lag, stage_rows);
  if (!last_key) return Grouping{keys, period - 1};
  for_each(
      exec, "polychrome::ordering::periodic_stages", graph.rows(), KOKKOS_LAMBDA(Index row) {
        keys(row) += static_cast<Index>(row + keys(row) * lag) / stage_rows * period;
      });
  return Grouping{keys, *last_key};
}

/// Nothing unless the levels are so large that sweeping them costs no more than sweeping colours.
std::optional<Grouping> group_by_large_levels(const Execution& exec, const Graph& graph,
                                              Index reach, GlobalIndex other_rows) {
  const int threads = host_thread_count();
  const Offset enough =
      threads == 1 ? 8 * tuning::slice_width : threads * tuning::level_rows_per_thread;
  // Rows i and i + reach are neighbours, so a level has at most about `reach` rows.
  if (tuning::on_gpu || reach < enough) return std::nullopt;
  Grouping levels = group_by_key(exec, level_sets(exec, graph));
  // A lone thread waits at no barrier, so it chooses as it would for the whole matrix, which has
  // one more level for each `reach` rows.
  const GlobalIndex rest = threads == 1 ? other_rows : 0;
  if ((levels.largest_key + rest / reach) * enough > graph.rows() + rest) return std::nullopt;
  return levels;
}

}  // namespace

Wavefront Wavefront::tuned() {
  const int threads = host_thread_count();
  const Index scale = threads == 1 ? 1 : threads * tuning::wavefront_thread_factor;
  return {tuning::wavefront_stage_rows * scale, tuning::wavefront_lag_rows * scale, {}};
}

Ordering order_by_colour(const Execution& exec, const Graph& graph,
                         const ConstArray<Index>& colours, const Wavefront& wavefront) {
  if (wavefront.stage_rows < 1 || wavefront.lag_rows < wavefront.stage_rows) {
    throw Error(message("A wavefront needs 1 <= stage_rows <= lag_rows, not ", wavefront.stage_rows,
                        " and ", wavefront.lag_rows, "."));
  }
  if (length(colours) != graph.rows()) {
    throw Error(message("There are ", length(colours), " colours for ", graph.rows(), " rows."));
  }
  if (const Index row = first_clash(exec, graph, colours); row != no_index) {
    const Index colour = read_element(exec, colours, row);
    throw Error(message("Row ", row, " has colour ", colour, ", which ",
                        colour < 0 ? "is negative." : "one of its neighbours has too."));
  }
  const Grouping by_colour = group_by_key(exec, colours);
  if (const Index limit = std::max(graph.rows(), 1 << 16); by_colour.largest_key >= limit) {
    throw Error(
        message("Colours must be below ", limit, ", but one is ", by_colour.largest_key, "."));
  }
  return place_rows(exec, graph, group_by_stage(exec, graph, by_colour, wavefront), {exec, graph});
}

Ordering order_rows(const Execution& exec, const Graph& graph, RowOrder order,
                    GlobalIndex other_rows) {
  const RowShape shape(exec, graph);
  const auto period = shape.has_wide_rows ? std::nullopt : colour_period(exec, graph);
  std::optional<Grouping> levels;
  if (order == RowOrder::natural) {
    levels = group_by_key(exec, level_sets(exec, graph));
  } else if (order == RowOrder::automatic && period) {
    levels = group_by_large_levels(exec, graph, period->reach, other_rows);
  }
  if (levels && are_narrow(*levels)) return place_serially(exec, graph, shape);
  // Rows on a few diagonals have like lengths already, and a sort would scatter their gathers.
  if (period) {
    if (levels) return place_rows(exec, graph, *levels, shape, RowOrder::natural);
    const auto grouping = group_by_period(exec, graph, *period);
    if (grouping) return place_rows(exec, graph, *grouping, shape, order);
  }

  const Locality locality = find_locality(exec, graph, tuning::uncached_rows);
  const auto colour = shape.has_wide_rows ? colour_by_length : colour_around_strays;
  Grouping grouping = levels ? *levels : group_by_key(exec, colour(exec, graph));
  if (!levels && !shape.has_wide_rows && length(locality.order) == 0)
    grouping = group_by_stage(exec, graph, grouping, Wavefront::tuned());
  grouping.visit_order = locality.order;
  grouping.sorts = sorts_by_length(exec, graph, grouping.keys, shape);
  return place_rows(exec, graph, grouping, shape, order);
}

}  // namespace polychrome
