#include "benchmark.hpp"

#include <algorithm>
#include <optional>

#include <polychrome/backend/device.hpp>
#include <polychrome/gallery/hierarchy.hpp>

#include "machine.hpp"
#include "process_grid.hpp"
#include "rating.hpp"
#include "validation.hpp"

namespace hpcg {
namespace {

using polychrome::Communicator;
using polychrome::message;
using polychrome::Reduction;
using polychrome::gallery::SweepOrder;

struct Problem {
  std::vector<polychrome::gallery::StencilLevel> levels;
  Vector rhs;
};

Problem set_up(const Communicator& comm, Record& record) {
  const polychrome::Execution exec;
  Problem problem;
  comm.barrier();
  record.setup_seconds = seconds_for(exec, [&] {
    problem.levels = polychrome::gallery::stencil_hierarchy(exec, comm, record.grid, level_count);
    problem.rhs = polychrome::gallery::stencil_rhs(problem.levels.front().matrix);
  });
  for (const auto& level : problem.levels) {
    check_stencil(level.matrix, level.grid,
                  &level == &problem.levels.front() ? problem.rhs : Vector());
  }
  return problem;
}

/// Natural-order SYMGS sets the residual that the optimised solver has to reach.
void run_reference(const Problem& problem, Record& record) {
  const auto multigrid =
      make_multigrid(problem.levels, SweepOrder::natural, polychrome::plain_sweeps);
  System system(multigrid, multigrid.finest().to_ordered(problem.rhs));
  const auto result = system.solve(system.b, reference_iterations, 0);
  record.first_residual = result.rhs_norm;
  record.reference_residuals = result.history;

  const int calls = record.quick_path ? 1 : 10;
  const Vector v = system.random_vector(0);
  const Vector y = system.matrix.make_vector();
  const double seconds = seconds_for(system.matrix.exec(), [&] {
    for (int call = 0; call < calls; ++call) {
      system.matrix.apply(v, y);
      system.multigrid.apply(y, v);
    }
  });
  record.reference_kernel_seconds = seconds / calls;
}

System optimise(const Problem& problem, const Parameters& parameters, Record& record) {
  const SweepOrder order =
      parameters.colour_from_graph ? SweepOrder::graph_colours : SweepOrder::grid_colours;
  polychrome::SweepSettings settings =
      parameters.profile == Profile::fast ? polychrome::fastest_sweeps : polychrome::plain_sweeps;
  settings.is_compressible = parameters.compressible;
  const auto& finest = problem.levels.front().matrix;
  std::optional<polychrome::InjectionMultigrid> multigrid;
  Vector rhs;
  finest.comm().barrier();
  record.optimise_seconds = seconds_for(finest.exec(), [&] {
    multigrid = make_multigrid(problem.levels, order, settings);
    rhs = multigrid->finest().to_ordered(problem.rhs);
  });
  System system(*multigrid, rhs);
  record.optimised_bytes =
      finest.comm().reduce(Reduction::sum, static_cast<double>(multigrid->bytes()));
  const bool is_compressible = system.matrix.own().compressible_memory != nullptr;
  record.compressible = finest.comm().reduce(Reduction::max, is_compressible ? 1.0 : 0.0) > 0;
  record.used_bytes = memory_used(finest.comm());
  return system;
}

/// The matrices as they were generated are freed on return.
System prepare(const Communicator& comm, const Parameters& parameters, Record& record,
               const Output& output) {
  output.progress("Generating the problem");
  const Problem problem = set_up(comm, record);
  output.progress("Running the reference CG");
  run_reference(problem, record);
  output.progress("Optimising the problem");
  return optimise(problem, parameters, record);
}

/// Finds how many iterations a set needs, and returns the seconds that the slowest rank took.
double calibrate(System& system, Record& record) {
  const double target = record.reference_residuals.back() * tolerance_slack;
  const auto result = system.solve(system.b, 10 * reference_iterations, target);
  record.reached_reference_residual =
      result.reason == polychrome::StopReason::recurrence_met_tolerance;
  record.iterations_per_set = std::max(result.iterations, reference_iterations);
  return system.matrix.comm().reduce(Reduction::max, result.seconds.total);
}

void run_timed_sets(System& system, double run_seconds, double set_seconds, Record& record,
                    Output& output) {
  constexpr double progress_interval = 10;
  const Communicator& comm = system.matrix.comm();
  const auto planned = static_cast<std::size_t>(run_seconds / set_seconds) + 1;
  double next_progress = progress_interval;
  // Sets that run faster than the calibration did must not leave an official run short of its time.
  for (double elapsed = 0; record.set_residuals.size() < planned || elapsed < run_seconds;) {
    const auto result = system.solve(system.b, record.iterations_per_set, 0);
    output.log(message("Call [", record.set_residuals.size(), "] Scaled Residual [",
                       result.relative_residual, "]"));
    record.set_residuals.push_back(result.relative_residual);
    record.seconds += result.seconds;
    elapsed = comm.broadcast(record.seconds.total);
    if (elapsed < next_progress) continue;
    output.progress(message("  ", static_cast<long>(elapsed), " of ", run_seconds, " s, ",
                            record.set_residuals.size(), " sets"));
    next_progress = elapsed + progress_interval;
  }
  const double reductions = record.seconds.reductions;
  record.least_reduction_seconds = comm.reduce(Reduction::min, reductions);
  record.most_reduction_seconds = comm.reduce(Reduction::max, reductions);
  record.mean_reduction_seconds = comm.reduce(Reduction::sum, reductions) / comm.size();
}

double estimate_for_all_ranks(const Grid& grid, MemoryBudget budget) {
  // Idle arrays are no part of the problem.
  budget.idle_bytes = 0;
  double column = 0;
  for (GlobalIndex layer = 0; layer < grid.ranks.z; ++layer)
    column += estimate_memory(grid.box_in_layer(layer), grid.ranks, budget);
  return column * static_cast<double>(grid.ranks.x * grid.ranks.y);
}

std::string describe_ranks(const Communicator& comm, const Grid& grid) {
  if (comm.size() == 1) return "1 rank";
  const char* const route =
      comm.accepts_device_memory() ? ", GPU-aware MPI" : ", MPI through pinned memory";
  return message(comm.size(), " ranks as ", to_text(grid.ranks),
                 polychrome::tuning::on_gpu ? route : "");
}

}  // namespace

Record run_benchmark(const Communicator& comm, const Parameters& parameters, const Grid& grid,
                     const MemoryBudget& budget, Output& output) {
  Record record;
  record.grid = grid;
  record.profile = parameters.profile;
  record.colour_from_graph = parameters.colour_from_graph;
  record.device = polychrome::describe_device();
  record.threads = polychrome::host_thread_count();
  record.quick_path = parameters.run_seconds == 0;
  record.estimated_bytes = estimate_memory(grid, budget);
  record.filled_bytes = estimate_for_all_ranks(grid, budget);
  record.installed_bytes = installed_memory(comm);
  output.progress(message("HPCG 3.1 by Polychrome " POLYCHROME_VERSION ": ", to_text(grid.global()),
                          " points, ", describe_ranks(comm, grid), ", ", record.device));
  for (const std::string& reason : broken_rules(record))
    output.progress("This run will not be official. " + reason);

  System system = prepare(comm, parameters, record, output);
  // The estimate errs on the high side, and the measurement counts runtimes and other programs.
  record.filled_bytes = std::min(record.filled_bytes, record.used_bytes * comm.size());
  if (parameters.compressible && !record.compressible)
    output.progress("There is no compressible memory here, so --compressible has no effect");
  output.progress("Validating the optimised kernels");
  record.spectral = test_spectrum(system, output);
  record.symmetry = test_symmetry(system, output);
  const double set_seconds = calibrate(system, record);
  output.progress(message("Timing sets of ", record.iterations_per_set, " iterations"));
  run_timed_sets(system, static_cast<double>(parameters.run_seconds), set_seconds, record, output);
  output.progress("Measuring bandwidths");
  measure_bandwidths(system, record);
  return record;
}

}  // namespace hpcg
