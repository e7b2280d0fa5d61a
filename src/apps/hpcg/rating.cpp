#include "rating.hpp"

#include <fmt/format.h>

#include <cmath>

#include "process_grid.hpp"

namespace hpcg {
namespace {

LevelSize level_size(const Grid& grid, int level, double sets) {
  const auto rank_zero = polychrome::gallery::count_for_rank(grid, 0);
  const GlobalIndex rows = grid.global().volume();
  const GlobalIndex columns = grid.ranks.volume() * (grid.box.volume() + rank_zero.halo_points);
  // 128 and 504 stand for the reference's fixed-size records.
  const double bytes =
      level == 0 ? static_cast<double>(613 * rows + 16 * columns + 128) + 8 * sets
                 : static_cast<double>(585 * rows + 16 * columns + 12 * rank_zero.halo_points +
                                       8 * rank_zero.neighbours + 504);
  return {rows, polychrome::gallery::stencil_entries(grid.global()), bytes};
}

void count_work(Rating& rating, double sets, double iterations) {
  const auto n = static_cast<double>(rating.levels[0].rows);
  const auto z = static_cast<double>(rating.levels[0].entries);
  const double vector_calls = 3 * iterations + sets;
  const double spmv_calls = iterations + sets;
  rating.dot_flops = rating.waxpby_flops = 2 * n * vector_calls;
  rating.spmv_flops = 2 * z * spmv_calls;
  rating.bytes_read = 2 * 16 * n * vector_calls + (12 * z + 8 * n) * spmv_calls;
  rating.bytes_written = (8 + 8 * n) * vector_calls + 8 * n * spmv_calls;

  for (int level = 0; level < level_count; ++level) {
    const auto rows = static_cast<double>(rating.levels[level].rows);
    const auto entries = static_cast<double>(rating.levels[level].entries);
    // Every level is smoothed once. All but the last have a residual and a second smoothing,
    // for whose writes the reference counts entries rather than rows.
    const double rest = level + 1 < level_count ? 1 : 0;
    rating.multigrid_flops += iterations * entries * (4 + 6 * rest);
    rating.bytes_read += iterations * (24 * entries + 8 * rows + rest * (36 * entries + 16 * rows));
    rating.bytes_written += iterations * (8 * rows + rest * 16 * entries);
  }
  rating.flops =
      rating.dot_flops + rating.waxpby_flops + rating.spmv_flops + rating.multigrid_flops;
}

}  // namespace

Rating::Rating(const Record& record) {
  const auto sets = static_cast<double>(record.set_residuals.size());
  Grid grid = record.grid;
  for (int level = 0; level < level_count; ++level, grid = grid.coarsened()) {
    levels[level] = level_size(grid, level, sets);
  }
  count_work(*this, sets, sets * record.iterations_per_set);

  credit = static_cast<double>(reference_iterations) / record.iterations_per_set;
  const double without_setup = record.seconds.total + sets * record.optimise_seconds / 10;
  charged_seconds = without_setup + sets * record.setup_seconds / 10;
  gflops = credit * flops / charged_seconds / 1e9;
  historical_gflops = credit * flops / without_setup / 1e9;

  const double first = record.set_residuals.front();
  double drift = 0;
  for (const double residual : record.set_residuals) drift += residual - first;
  residual_mean = first + drift / sets;
  for (const double residual : record.set_residuals) {
    residual_variance += (residual - residual_mean) * (residual - residual_mean) / sets;
  }
  reproducible = residual_variance < 1e-6;
  valid = record.spectral.passed && record.symmetry.passed() && record.reached_reference_residual &&
          reproducible;
}

std::vector<std::string> broken_rules(const Record& record) {
  std::vector<std::string> reasons;
  if (record.profile == Profile::fast) {
    reasons.emplace_back(
        "The fast profile stores the preconditioner in single precision and narrows column "
        "indices, which HPCG rules out, and carries sums between smoothings, which has no "
        "precedent.");
  }
  if (record.compressible) {
    reasons.emplace_back(
        "Compressible memory uses the regularity of the values, which HPCG rules out.");
  }
  const std::string objection = process_grid_objection(record.grid.ranks);
  if (!objection.empty()) reasons.push_back(objection);
  if (record.filled_bytes < record.installed_bytes / 4) {
    // Rounded down, so that it never reads as 25%.
    const double percent = std::floor(1000 * record.filled_bytes / record.installed_bytes) / 10;
    reasons.push_back(
        fmt::format("An official run fills at least a quarter of the memory; this one fills "
                    "{:.1f}% of {:.1f} GB. "
                    "--auto sizes the problem to the free memory.",
                    percent, record.installed_bytes / 1e9));
  }
  return reasons;
}

}  // namespace hpcg
