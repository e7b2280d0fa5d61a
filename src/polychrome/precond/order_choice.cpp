// Eliminating row k before rows i and j makes the fill a_ik a_kj / a_kk at (i, j). ILU0 discards it
// unless that entry is stored, and Gauss-Seidel always does. Colours put k first on about a third
// of such paths i-k-j. Natural order may do so on none: on a band, or along a flow.
//
// Relative to the diagonal, let a row discard d, and let its diagonal exceed the rest of it by m.
// The condition number is then about 1 + d / m, and the iterations go with its root.

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>

#include <polychrome/backend/device.hpp>
#include <polychrome/linalg/row_sample.hpp>
#include <polychrome/precond/order_choice.hpp>

namespace polychrome {
namespace {

/// What one path tells, or the sum or the mean over several.
struct Findings {
  double paths = 0;
  double margin = 0;
  double colour_discard = 0;
  double natural_discard = 0;
  /// Of the distance to the row's farthest column.
  double log_reach = 0;
  /// Rows whose diagonal is tiny beside the rest.
  double weak_rows = 0;
};

/// Draws paths i-k-j, each step with a chance in proportion to the magnitude of its entry.
struct PathSampler {
  using Complex = Kokkos::complex<double>;

  struct Step {
    GlobalIndex column = no_index;
    /// The row's magnitudes off the diagonal, over that on it.
    double weight = 0;
    GlobalIndex reach = 1;
  };

  RowSample rows;
  bool is_factored;

  KOKKOS_INLINE_FUNCTION Findings operator()(Index path) const {
    constexpr double weak_diagonal = 100;
    const Index i = rows.draw(path);
    if (i == no_index || rows.is_hub(i)) return {};
    const Step first = step_from(i, uniform_random(1, path));
    Findings found;
    found.paths = 1;
    found.margin = ::fmax(0.0, 1 - first.weight);
    found.log_reach = ::log(static_cast<double>(first.reach));
    found.weak_rows = first.weight > weak_diagonal ? 1 : 0;
    const Index k = rows.own(first.column);
    if (k == no_index || rows.is_hub(k)) return found;
    const Step second = step_from(k, uniform_random(2, path));
    if (second.column == no_index || (is_factored && is_stored(i, second.column))) return found;
    // Capped, so that a few rows cannot outweigh the sample.
    const double fill = ::fmin(first.weight, 1.0) * ::fmin(second.weight, 1.0);
    found.colour_discard = fill / 3;
    found.natural_discard = k < i && first.column < second.column ? fill : 0;
    return found;
  }

  /// `chance` is in [0, 1).
  KOKKOS_INLINE_FUNCTION Step step_from(Index row, double chance) const {
    const GlobalIndex own = rows.global(row);
    Step step;
    double diagonal = 0;
    double rest = 0;
    rows.for_each_entry(row, [&](GlobalIndex column, const Complex& value) {
      (column == own ? diagonal : rest) += magnitude_bound(value);
      const GlobalIndex distance = column < own ? own - column : column - own;
      if (distance > step.reach) step.reach = distance;
    });
    if (diagonal == 0 || rest == 0) return step;
    step.weight = rest / diagonal;
    double left = chance * rest;
    rows.for_each_entry(row, [&](GlobalIndex column, const Complex& value) {
      if (column == own || left < 0) return;
      step.column = column;
      left -= magnitude_bound(value);
    });
    return step;
  }

  KOKKOS_INLINE_FUNCTION bool is_stored(Index row, GlobalIndex wanted) const {
    bool is_found = false;
    rows.for_each_entry(row, [&](GlobalIndex column, const Complex& /*value*/) {
      is_found = is_found || column == wanted;
    });
    return is_found;
  }
};

/// Collective.
Findings mean_findings(const Pattern& pattern, const PathSampler& sampler) {
  constexpr GlobalIndex most_paths = 2048;
  const Communicator& comm = pattern.partition.comm();
  const auto paths = static_cast<Index>(std::min(2 * pattern.partition.global_rows(), most_paths));
  std::array<double, 6> sums{};
  comm.all_or_none([&] {
    const auto drawn = tabulate<Findings>(pattern.exec, "polychrome::order::paths", paths, sampler);
    for (const Findings& found : to_host(pattern.exec, drawn)) {
      const std::array terms{found.paths,           found.margin,    found.colour_discard,
                             found.natural_discard, found.log_reach, found.weak_rows};
      std::transform(sums.begin(), sums.end(), terms.begin(), sums.begin(), std::plus<>());
    }
  });
  comm.reduce(Reduction::sum, sums.data(), static_cast<int>(sums.size()));
  const double count = std::max(sums[0], 1.0);
  return {1, sums[1] / count, sums[2] / count, sums[3] / count, sums[4] / count, sums[5] / count};
}

/// The iterations with colours over those in natural order.
double expected_gain(const Findings& mean, double rows) {
  // Where diagonals are weak, as with unknowns in different units, dominance means nothing, and
  // what is discarded grows in the rows that follow.
  constexpr double many_weak_rows = 0.1;
  constexpr double weak_row_gain = 2;
  const bool is_weak = mean.weak_rows > many_weak_rows;
  // Boundaries give even a chain this much.
  const double margin = (is_weak ? 0 : mean.margin) + 1 / (rows * rows);
  return (is_weak ? weak_row_gain : 1) *
         std::sqrt((margin + mean.colour_discard) / (margin + mean.natural_discard));
}

/// The time of an iteration in natural order over that with colours.
double expected_slowdown(double rows, double entries, double reach) {
  // Above the gain that any ordinary mesh shows.
  constexpr double least_slowdown = 2.2;
  // Rows that are `reach` apart are neighbours, so a level holds at most that many.
  const double level_rows = reach / 2;
  if constexpr (tuning::on_gpu) {
    // Set-up takes about 7 microseconds a level. Past this many, it is quicker to give up colours
    // and factor on the host.
    constexpr double most_levels = 50'000;
    if (rows > most_levels * std::max(level_rows, 1.0))
      return std::numeric_limits<double>::infinity();
    // In microseconds. A serial sweep takes a warp's rows in the time of a few levels.
    constexpr double level_time = 1.4;
    constexpr double least_iteration_time = 40;
    constexpr double entry_time = 1e-5;
    const double levels = rows / std::max(level_rows, tuning::warp_size / 4.0);
    return least_slowdown + levels * level_time / (least_iteration_time + entries * entry_time);
  }
  const auto busy_threads = [](double independent_rows) {
    return std::clamp<double>(independent_rows / tuning::level_rows_per_thread, 1,
                              host_thread_count());
  };
  constexpr double usual_colours = 8;
  return least_slowdown *
         std::max(1.0, busy_threads(rows / usual_colours) / busy_threads(level_rows));
}

}  // namespace

bool natural_order_pays(const Pattern& pattern, const ValueReader& own_values,
                        const ValueReader& external_values, bool is_factored) {
  const auto rows = static_cast<double>(pattern.partition.global_rows());
  if (rows == 0) return false;
  const RowSample sample(pattern, own_values, external_values);
  const Findings mean = mean_findings(pattern, {sample, is_factored});
  return expected_gain(mean, rows) > expected_slowdown(rows,
                                                       static_cast<double>(sample.global_entries()),
                                                       std::exp(mean.log_reach));
}

}  // namespace polychrome
