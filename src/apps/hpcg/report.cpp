#include "report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <type_traits>

#include <polychrome/core/config.hpp>

#include "rating.hpp"

namespace hpcg {
namespace {

/// Writes `key=value` lines, each key behind the names of the groups that it is in.
class Group {
 public:
  Group(std::string& text, std::string prefix) : text_(&text), prefix_(std::move(prefix)) {}

  template <class Value>
  const Group& add(std::string_view key, const Value& value) const {
    if constexpr (std::is_floating_point_v<Value>) {
      *text_ += fmt::format("{}{}={:g}\n", prefix_, key, value);
    } else {
      *text_ += fmt::format("{}{}={}\n", prefix_, key, value);
    }
    return *this;
  }

  Group group(std::string_view name) const {
    add(name, "");
    return {*text_, fmt::format("{}{}::", prefix_, name)};
  }

  const Group& verdict(bool passed) const { return add("Result", passed ? "PASSED" : "FAILED"); }

 private:
  std::string* text_;
  std::string prefix_;
};

void add_dimensions(const Group& top, const Record& record) {
  const Grid& grid = record.grid;
  top.group("Machine Summary")
      .add("Distributed Processes", grid.ranks.volume())
      .add("Threads per processes", record.threads);
  top.group("Global Problem Dimensions")
      .add("Global nx", grid.global().x)
      .add("Global ny", grid.global().y)
      .add("Global nz", grid.global().z);
  top.group("Processor Dimensions")
      .add("npx", grid.ranks.x)
      .add("npy", grid.ranks.y)
      .add("npz", grid.ranks.z);
  const Group local = top.group("Local Domain Dimensions");
  local.add("nx", grid.box.x).add("ny", grid.box.y);
  const auto add_layers = [&](GlobalIndex first, GlobalIndex end) {
    if (first == end) return;
    local.add("Lower ipz", first).add("Upper ipz", end - 1).add("nz", grid.box_in_layer(first).z);
  };
  add_layers(0, grid.first_upper_layer);
  add_layers(grid.first_upper_layer, grid.ranks.z);
}

void add_problem(const Group& top, const Record& record, const Rating& rating) {
  top.group("########## Problem Summary  ##########");
  top.group("Setup Information").add("Setup Time", record.setup_seconds);
  top.group("Linear System Information")
      .add("Number of Equations", rating.levels[0].rows)
      .add("Number of Nonzero Terms", rating.levels[0].entries);
  const Group coarse = top.group("Multigrid Information")
                           .add("Number of coarse grid levels", level_count - 1)
                           .group("Coarse Grids");
  for (int level = 1; level < level_count; ++level) {
    coarse.add("Grid Level", level)
        .add("Number of Equations", rating.levels[level].rows)
        .add("Number of Nonzero Terms", rating.levels[level].entries)
        .add("Number of Presmoother Steps", 1)
        .add("Number of Postsmoother Steps", 1);
  }
}

void add_memory(const Group& top, const Record& record, const Rating& rating) {
  double bytes = record.optimised_bytes;
  for (const LevelSize& level : rating.levels) bytes += level.model_bytes;
  top.group("########## Memory Use Summary  ##########");
  const Group coarse =
      top.group("Memory Use Information")
          .add("Total memory used for data (Gbytes)", bytes / 1e9)
          .add("Memory used for OptimizeProblem data (Gbytes)", record.optimised_bytes / 1e9)
          .add("Bytes per equation (Total memory / Number of Equations)",
               bytes / static_cast<double>(rating.levels[0].rows))
          .add("Memory used for linear system and CG (Gbytes)", rating.levels[0].model_bytes / 1e9)
          .group("Coarse Grids");
  for (int level = 1; level < level_count; ++level) {
    coarse.add("Grid Level", level).add("Memory used", rating.levels[level].model_bytes / 1e9);
  }
}

void add_validation(const Group& top, const Record& record, const Rating& rating) {
  top.group("########## V&V Testing Summary  ##########");
  const Group spectral = top.group("Spectral Convergence Tests").verdict(record.spectral.passed);
  const auto add_solves = [&](const char* name, int iterations, int limit) {
    spectral.group(name)
        .add("Maximum iteration count", iterations)
        .add("Expected iteration count", limit);
  };
  add_solves("Unpreconditioned", record.spectral.plain_iterations, SpectralTest::plain_limit);
  add_solves("Preconditioned", record.spectral.preconditioned_iterations,
             SpectralTest::preconditioned_limit);
  top.group("Departure from Symmetry |x'Ay-y'Ax|/(2*||x||*||A||*||y||)/epsilon")
      .verdict(record.symmetry.passed())
      .add("Departure for SpMV", record.symmetry.matrix_departure)
      .add("Departure for MG", record.symmetry.multigrid_departure);

  const std::size_t sets = record.set_residuals.size();
  top.group("########## Iterations Summary  ##########");
  top.group("Iteration Count Information")
      .verdict(record.reached_reference_residual)
      .add("Reference CG iterations per set", reference_iterations)
      .add("Optimized CG iterations per set", record.iterations_per_set)
      .add("Total number of reference iterations", reference_iterations * sets)
      .add("Total number of optimized iterations", record.iterations_per_set * sets);

  top.group("########## Reproducibility Summary  ##########");
  top.group("Reproducibility Information")
      .verdict(rating.reproducible)
      .add("Scaled residual mean", rating.residual_mean)
      .add("Scaled residual variance", rating.residual_variance);
}

void add_performance(const Group& top, const Record& record, const Rating& rating) {
  const polychrome::SolveTimes& seconds = record.seconds;
  const double bytes = rating.bytes_read + rating.bytes_written;
  const char* const with_overheads = "Total with convergence and optimization phase overhead";
  top.group("########## Performance Summary (times in sec) ##########");
  top.group("Benchmark Time Summary")
      .add("Optimization phase", record.optimise_seconds)
      .add("DDOT", seconds.dots)
      .add("WAXPBY", seconds.updates)
      .add("SpMV", seconds.matrix)
      .add("MG", seconds.preconditioner)
      .add("Total", seconds.total);
  top.group("Floating Point Operations Summary")
      .add("Raw DDOT", rating.dot_flops)
      .add("Raw WAXPBY", rating.waxpby_flops)
      .add("Raw SpMV", rating.spmv_flops)
      .add("Raw MG", rating.multigrid_flops)
      .add("Total", rating.flops)
      .add("Total with convergence overhead", rating.credit * rating.flops);
  top.group("GB/s Summary")
      .add("Raw Read B/W", rating.bytes_read / seconds.total / 1e9)
      .add("Raw Write B/W", rating.bytes_written / seconds.total / 1e9)
      .add("Raw Total B/W", bytes / seconds.total / 1e9)
      .add(with_overheads, rating.credit * bytes / rating.charged_seconds / 1e9);
  top.group("GFLOP/s Summary")
      .add("Raw DDOT", rating.dot_flops / seconds.dots / 1e9)
      .add("Raw WAXPBY", rating.waxpby_flops / seconds.updates / 1e9)
      .add("Raw SpMV", rating.spmv_flops / seconds.matrix / 1e9)
      .add("Raw MG", rating.multigrid_flops / seconds.preconditioner / 1e9)
      .add("Raw Total", rating.flops / seconds.total / 1e9)
      .add("Total with convergence overhead", rating.credit * rating.flops / seconds.total / 1e9)
      .add(with_overheads, rating.gflops);
  top.group("User Optimization Overheads")
      .add("Optimization phase time (sec)", record.optimise_seconds)
      .add("Optimization phase time vs reference SpMV+MG time",
           record.optimise_seconds / record.reference_kernel_seconds);
#if POLYCHROME_ENABLE_MPI
  top.group("DDOT Timing Variations")
      .add("Min DDOT MPI_Allreduce time", record.least_reduction_seconds)
      .add("Max DDOT MPI_Allreduce time", record.most_reduction_seconds)
      .add("Avg DDOT MPI_Allreduce time", record.mean_reduction_seconds);
#endif
}

void add_verdict(const Group& top, const Record& record, const Rating& rating) {
  const char* const site = "http://hpcg-benchmark.org";
  const Group last = top.group("Final Summary");
  if (!rating.valid) {
    last.add("HPCG result is", "INVALID.")
        .add("Please review the YAML file contents",
             "You may NOT submit these results for consideration.");
    return;
  }
  last.add("HPCG result is VALID with a GFLOP/s rating of", rating.gflops)
      .add("HPCG 2.4 rating for historical reasons is", rating.historical_gflops);
  const auto reasons = broken_rules(record);
  if (!reasons.empty())
    last.add("This is not an official result", fmt::format("{}", fmt::join(reasons, " ")));
  if (record.seconds.total >= official_seconds) {
    if (reasons.empty()) last.add("Please upload results from the YAML file contents to", site);
    return;
  }
  last.add("Results are valid but execution time (sec) is", record.seconds.total);
  constexpr const char* quick_path = "You have selected the QuickPath option";
  if (!record.quick_path) {
    last.add("Official results execution time (sec) must be at least", official_seconds);
  } else if (!reasons.empty()) {
    last.add(quick_path, "It waives only the run time.");
  } else {
    last.add(quick_path,
             "Results are official for legacy installed systems with confirmation from the HPCG "
             "Benchmark leaders.")
        .add("After confirmation please upload results from the YAML file contents to", site);
  }
}

}  // namespace

std::string benchmark_report(const Record& record) {
  const Rating rating(record);
  std::string text = "HPCG-Benchmark\n";
  const Group top(text, "");
  top.add("version", "3.1").add("Release date", "March 28, 2019");
  add_dimensions(top, record);
  add_problem(top, record, rating);
  add_memory(top, record, rating);
  add_validation(top, record, rating);
  add_performance(top, record, rating);
  add_verdict(top, record, rating);
  return text;
}

}  // namespace hpcg
