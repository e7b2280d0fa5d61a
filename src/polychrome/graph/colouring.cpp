#include <algorithm>
#include <limits>
#include <map>

#include <polychrome/core/hash.hpp>
#include <polychrome/graph/colouring.hpp>
#include <polychrome/graph/numbering.hpp>

namespace polychrome {
namespace {

/// A total order, since scramble() is one to one. Its chains of neighbours are short.
struct ScrambledOrder {
  KOKKOS_FORCEINLINE_FUNCTION bool operator()(Index a, Index b) const {
    return scramble(a) < scramble(b);
  }
};

/// Tries the colours 64 at a time.
struct LowestFreeColour {
  template <class Known>
  KOKKOS_INLINE_FUNCTION Index operator()(const Known& known, Index row,
                                          const Subgroup& subgroup) const {
    constexpr Index window = 64;
    for (Index first = 0;; first += window) {
      std::uint64_t taken = 0;
      known.of(row, subgroup, [&](Index colour) {
        if (colour >= first && colour < first + window)
          taken |= std::uint64_t{1} << (colour - first);
      });
      taken = subgroup.combine(taken, [](std::uint64_t a, std::uint64_t b) { return a | b; });
      if (~taken != 0) return first + lowest_bit(~taken);
    }
  }
};

struct NextLevel {
  template <class Known>
  KOKKOS_INLINE_FUNCTION Index operator()(const Known& known, Index row,
                                          const Subgroup& subgroup) const {
    Index level = 0;
    known.of(row, subgroup, [&](Index below) { level = below >= level ? below + 1 : level; });
    return subgroup.max(level);
  }
};

/// Edges between rows of one class.
struct WithinClass {
  const std::uint8_t* classes;

  KOKKOS_FORCEINLINE_FUNCTION bool operator()(Index row, Index column) const {
    return column != no_index && classes[row] == classes[column];
  }
};

using Diagonals = std::map<Index, Index>;

/// How often each distance from the diagonal occurs in a sample of the rows. Nothing if there are
/// more than `most_distances`.
std::optional<Diagonals> sample_diagonals(const Execution& exec, const Graph& graph,
                                          std::size_t most_distances) {
  constexpr Index most = 128;
  const Index rows = graph.rows();
  const Index samples = std::min(rows, std::clamp(rows / 8192, 32, 256));
  const auto distances = tabulate<Index>(
      exec, "polychrome::graph::sample_diagonals", samples * most, KOKKOS_LAMBDA(Index i) {
        const auto row = static_cast<Index>(rows == samples ? i / most : scramble(i / most) % rows);
        const Offset entry = graph.offsets(row) + i % most;
        const Index column = entry < graph.offsets(row + 1) ? graph.columns(entry) : no_index;
        if (column == no_index) return 0;
        return column < row ? row - column : column - row;
      });
  Diagonals counts;
  for (const Index distance : to_host(exec, distances)) {
    if (distance > 0) ++counts[distance];
    if (counts.size() > most_distances) return std::nullopt;
  }
  return counts;
}

/// Those that many of the sampled rows have an entry on, if they hold most of the entries.
std::optional<Diagonals> common_diagonals(const Execution& exec, const Graph& graph) {
  constexpr std::size_t most_distances = 1024;
  constexpr Index least_count = 16;
  const auto all = sample_diagonals(exec, graph, most_distances);
  if (!all) return std::nullopt;
  Diagonals common;
  Index surplus = 0;
  for (const auto& [distance, count] : *all) {
    if (count >= least_count) common[distance] = count;
    surplus += count >= least_count ? count : -2 * count;
  }
  return surplus > 0 ? std::optional(common) : std::nullopt;
}

std::optional<ColourPeriod> best_period(const Diagonals& diagonals) {
  // Along a diagonal, a share (distance mod period) / period of the edges is swept backwards. All
  // or none is as good as the natural order. Each colour lengthens a sweep's chain of waits.
  constexpr Index longest_period = 64;
  constexpr double cost_of_a_colour = 0.01;
  std::optional<Index> best;
  double least_cost = std::numeric_limits<double>::infinity();
  for (Index period = 2; period <= longest_period; ++period) {
    double disorder = 0;
    double edges = 0;
    bool separates = true;
    for (const auto& [distance, count] : diagonals) {
      const Index step = distance % period;
      separates = separates && step != 0;
      disorder += static_cast<double>(count) * std::min(step, period - step) / period;
      edges += count;
    }
    const double cost = disorder / std::max(edges, 1.0) + cost_of_a_colour * period;
    if (!separates || cost >= least_cost) continue;
    best = period;
    least_cost = cost;
  }
  if (!best) return std::nullopt;
  Index commonest = 0;
  Index reach = 0;
  for (const auto& [distance, count] : diagonals) {
    commonest = std::max(commonest, count);
    if (count > commonest / 4) reach = distance;
  }
  return ColourPeriod{*best, reach};
}

Array<Index> colour_greedily(const Execution& exec, const Graph& both_ways) {
  using Order = std::conditional_t<tuning::on_gpu, ScrambledOrder, NaturalOrder>;
  return number_rows<Order, LowestFreeColour>(exec, "polychrome::graph::colours", both_ways);
}

/// Each class has colours of its own, in the order of the classes, so edges between classes can be
/// dropped.
Array<Index> colour_by_class(const Execution& exec, const Graph& both_ways,
                             const ConstArray<std::uint8_t>& classes) {
  const Index rows = both_ways.rows();
  const WithinClass keep{classes.data()};
  const auto offsets = kept_offsets(exec, both_ways, keep);
  const auto colours = colour_greedily(
      exec, {offsets, kept_entries<Index>(exec, both_ways, keep, offsets, both_ways.columns)});
  const Index count = 1 + max_of(exec, "polychrome::graph::count_colours", rows, 0, colours);
  for_each(
      exec, "polychrome::graph::separate_classes", rows,
      KOKKOS_LAMBDA(Index row) { colours(row) += classes(row) * count; });
  return colours;
}

}  // namespace

Array<Index> colour_graph(const Execution& exec, const Graph& graph) {
  return colour_greedily(exec, undirected(exec, graph));
}

Array<Index> colour_around_strays(const Execution& exec, const Graph& graph) {
  const Graph both_ways = undirected(exec, graph);
  const bool has_strays = both_ways.entries() > graph.entries();
  const auto diagonals = has_strays ? common_diagonals(exec, graph) : std::nullopt;
  const auto found = diagonals ? best_period(*diagonals) : std::nullopt;
  if (!found) return colour_greedily(exec, both_ways);
  const Index period = found->period;
  return colour_by_class(
      exec, both_ways,
      tabulate<std::uint8_t>(
          exec, "polychrome::graph::classes", graph.rows(),
          KOKKOS_LAMBDA(Index row) { return static_cast<std::uint8_t>(row % period); }));
}

// A long row has few neighbours in its own class, and waits only for those.
Array<Index> colour_by_length(const Execution& exec, const Graph& graph) {
  const Graph both_ways = undirected(exec, graph);
  const RowLengths lengths = both_ways.lengths();
  const Index rows = graph.rows();
  const auto classes = tabulate<std::uint8_t>(
      exec, "polychrome::graph::classes", rows, KOKKOS_LAMBDA(Index row) {
        std::uint8_t size_class = 0;
        for (Offset rest = lengths(row); rest > tuning::wide_row; rest /= 4) ++size_class;
        return size_class;
      });
  return colour_by_class(exec, both_ways, classes);
}

std::optional<ColourPeriod> colour_period(const Execution& exec, const Graph& graph) {
  constexpr std::size_t most_distances = 128;
  const auto diagonals = sample_diagonals(exec, graph, most_distances);
  return diagonals ? best_period(*diagonals) : std::nullopt;
}

Index first_clash(const Execution& exec, const Graph& graph, const ConstArray<Index>& colours) {
  const Index rows = graph.rows();
  const auto first = allocate_filled(exec, "polychrome::graph::first_clash", 1, rows);
  for_each_row(
      exec, "polychrome::graph::find_clash", graph,
      KOKKOS_LAMBDA(Index row, const Subgroup& subgroup) {
        const Index colour = colours(row);
        bool clashes = colour < 0;
        graph.for_each_neighbour(row, subgroup,
                                 [&](Index other) { clashes |= colours(other) == colour; });
        if (clashes) Kokkos::atomic_fetch_min(first.data(), row);
      });
  const Index row = read_element(exec, first, 0);
  return row < rows ? row : no_index;
}

Array<Index> level_sets(const Execution& exec, const Graph& graph) {
  return number_rows<NaturalOrder, NextLevel>(exec, "polychrome::graph::levels",
                                              undirected(exec, graph));
}

}  // namespace polychrome
