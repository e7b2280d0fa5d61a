#include <limits>

#include <polychrome/core/device.hpp>
#include <polychrome/core/error.hpp>
#include <polychrome/core/parallel.hpp>
#include <polychrome/core/sort.hpp>
#include <polychrome/graph/colouring.hpp>
#include <polychrome/graph/ordering.hpp>

namespace polychrome {
namespace {

constexpr Offset index_limit = std::numeric_limits<Index>::max();

std::vector<Index> padded_group_starts(std::vector<Index> starts, Index rows) {
  starts.push_back(rows);
  std::vector<Index> padded{0};
  for (std::size_t group = 1; group < starts.size(); ++group) {
    const Offset slices = divide_up(starts[group] - starts[group - 1], tuning::slice_width);
    const Offset end = padded.back() + slices * tuning::slice_width;
    if (end >= index_limit) {
      throw Error(message(rows, " rows in ", starts.size() - 1,
                          " groups need more than 2^31 positions. Use more ranks."));
    }
    padded.push_back(static_cast<Index>(end));
  }
  return padded;
}

/// Makes a group of the rows with each key, by ascending key.
Ordering group_by_key(const Execution& exec, const ConstArray<Index>& keys) {
  const auto order = sorted_order<Index>(exec, keys);
  const auto starts = run_starts<Index>(exec, keys, order);
  auto group_starts = padded_group_starts(to_host(exec, starts), length(keys));
  const auto padded_starts = to_device(exec, "polychrome::ordering::group_starts", group_starts);
  const auto positions = allocate<Index>("polychrome::ordering::positions", length(keys));
  const auto rows =
      allocate_filled(exec, "polychrome::ordering::rows", group_starts.back(), no_index);
  for_each(
      exec, "polychrome::ordering::place_rows", length(keys), KOKKOS_LAMBDA(Index i) {
        const Index group = count_below(starts, i + 1) - 1;
        const Index position = padded_starts(group) + (i - starts(group));
        positions(order(i)) = position;
        rows(position) = order(i);
      });
  return {positions, rows, std::move(group_starts)};
}

void check_colours(const Execution& exec, const Graph& graph, const ConstArray<Index>& colours) {
  if (length(colours) != graph.rows()) {
    throw Error(message("There are ", length(colours), " colours for ", graph.rows(), " rows."));
  }
  const Index bad_row = find_first(
      exec, "polychrome::ordering::check_colours", graph.rows(), KOKKOS_LAMBDA(Index row) {
        const Index colour = colours(row);
        bool bad = colour < 0;
        graph.for_each_neighbour(row, [&](Index other) { bad |= colours(other) == colour; });
        return bad;
      });
  if (bad_row == no_index) return;
  const Index colour = read_element(exec, colours, bad_row);
  throw Error(message("Row ", bad_row, " has colour ", colour, ", which ",
                      colour < 0 ? "is negative." : "one of its neighbours has too."));
}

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
  for (Index colour = 0; colour < colour_count; ++colour) {
    for_each(
        exec, "polychrome::ordering::delay_colour", rows, KOKKOS_LAMBDA(Index row) {
          if (colours(row) != colour) return;
          Index time = times(row);
          graph.for_each_neighbour(row, [&](Index other) {
            if (colours(other) < colour && times(other) + lag > time) time = times(other) + lag;
          });
          times(row) = time;
          if (!tell_later) return;
          graph.for_each_neighbour(row, [&](Index other) {
            if (colours(other) > colour) Kokkos::atomic_fetch_max(&times(other), time + lag);
          });
        });
  }
  return times;
}

}  // namespace

Wavefront Wavefront::tuned() {
  const int threads = host_thread_count();
  const Index scale = threads == 1 ? 1 : threads * tuning::wavefront_thread_factor;
  return {tuning::wavefront_stage_rows * scale, tuning::wavefront_lag_rows * scale, {}};
}

Ordering order_by_colour(const Execution& exec, const Graph& graph,
                         const ConstArray<Index>& colours, const Wavefront& wavefront) {
  const Index stage_rows = wavefront.stage_rows;
  if (stage_rows < 1 || wavefront.lag_rows < stage_rows) {
    throw Error(message("A wavefront needs 1 <= stage_rows <= lag_rows, not ", stage_rows, " and ",
                        wavefront.lag_rows, "."));
  }
  check_colours(exec, graph, colours);
  const Index rows = graph.rows();
  const Offset colour_count =
      Offset{1} + max_of(
                      exec, "polychrome::ordering::count_colours", rows, Index{0},
                      KOKKOS_LAMBDA(Index i) { return colours(i); });

  // A front as deep as the matrix saves nothing. The other test keeps times and keys in an Index.
  const Offset depth = colour_count * wavefront.lag_rows;
  if (depth >= rows ||
      (rows + depth) * divide_up<Offset>(colour_count, stage_rows) >= index_limit) {
    return group_by_key(exec, colours);
  }
  const auto keys_per_stage = static_cast<Index>(colour_count);
  const auto keys = sweep_times(exec, graph, colours, keys_per_stage, wavefront);
  for_each(
      exec, "polychrome::ordering::stage_keys", rows, KOKKOS_LAMBDA(Index row) {
        keys(row) = keys(row) / stage_rows * keys_per_stage + colours(row);
      });
  return group_by_key(exec, keys);
}

Ordering order_by_level(const Execution& exec, const Graph& graph) {
  return group_by_key(exec, level_sets(exec, graph));
}

}  // namespace polychrome
