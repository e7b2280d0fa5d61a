// The traffic, memory and time of a rank whose share of the 27-point problem is fixed.
#include <fstream>
#include <functional>
#include <iostream>
#include <map>

#include <polychrome/backend/device.hpp>
#include <polychrome/backend/memory.hpp>
#include <polychrome/gallery/hierarchy.hpp>
#include <polychrome/solver/solver.hpp>

#include "problem_size.hpp"
#include "process_grid.hpp"
#include "run_on_ranks.hpp"
#include "system.hpp"
#include "trace.hpp"
#include "whole_number.hpp"

namespace polychrome::perf {
namespace {

/// Solves from a zero guess, and returns the number of iterations.
using Solve = std::function<int()>;
/// Generates the matrix, and makes its solver.
using SetUp = Solve (*)(const Communicator&, const gallery::Grid&);

Solve set_up_hpcg(const Communicator& comm, const gallery::Grid& grid) {
  const auto levels = gallery::stencil_hierarchy(Execution(), comm, grid, hpcg::level_count);
  const auto multigrid = make_multigrid(levels, gallery::SweepOrder::grid_colours);
  const auto system = std::make_shared<hpcg::System>(
      multigrid, multigrid.finest().to_ordered(gallery::stencil_rhs(levels.front().matrix)));
  return [system] {
    constexpr int iterations_in_a_set = 50;
    return system->solve(system->b, iterations_in_a_set, 0).iterations;
  };
}

Solve set_up_amg(const Communicator& comm, const gallery::Grid& grid) {
  const Execution exec;
  const Matrix<double> matrix = gallery::stencil_matrix(exec, comm, grid);
  const auto solver =
      std::make_shared<Solver<double>>(matrix, Options{Method::cg, Preconditioning::amg});
  const auto b = VectorOps<double>{exec, comm}.random(matrix.rows(), -0.5, 1);
  const auto x = allocate<double>("polychrome::scaling::x", matrix.rows());
  return [exec, solver, b, x] {
    Kokkos::deep_copy(exec, x, 0.0);
    const Result result = solver->solve(b, x);
    if (!result.converged()) throw CollectiveError(describe(result.reason));
    return result.iterations;
  };
}

/// What a set-up and a solve add to used_memory(), which is looked at before each kernel of the
/// set-up. The largest over the ranks.
double peak_bytes(const Communicator& comm, const gallery::Grid& grid, SetUp set_up) {
  static std::size_t peak = 0;
  comm.barrier();
  const std::size_t before = used_memory();
  comm.barrier();
  watch_kernels(
      [](const char*, std::uint32_t, std::uint64_t*) { peak = std::max(peak, used_memory()); },
      nullptr);
  const Solve solve = set_up(comm, grid);
  watch_kernels(nullptr, nullptr);
  solve();
  return comm.reduce(Reduction::max,
                     static_cast<double>(std::max({peak, used_memory(), before}) - before));
}

template <class... Cells>
void print_row(std::ostream& out, const std::string& name, const Cells&... cells) {
  out << std::left << std::setw(12) << name << std::right;
  ((out << std::setw(13) << cells), ...) << '\n';
}

/// Prints the largest traffic and time over the ranks, for one of the steps that `work` returns
/// the number of.
void print_cost(std::ostream& out, const Communicator& comm, const char* name,
                const std::function<int()>& work) {
  comm.barrier();
  const Traffic before = comm.traffic();
  int steps = 0;
  const double seconds = seconds_for(Execution(), [&] { steps = work(); });
  const Traffic after = comm.traffic();
  const auto most = [&](std::int64_t Traffic::* counter) {
    return comm.reduce(Reduction::max, static_cast<double>(after.*counter - before.*counter)) /
           steps;
  };
  // A list is evaluated in order, as collective calls must be.
  const double cost[] = {most(&Traffic::exchanges), most(&Traffic::messages),
                         most(&Traffic::bytes),     most(&Traffic::reductions),
                         most(&Traffic::gathers),   comm.reduce(Reduction::max, seconds) / steps};
  print_row(out, name, cost[0], cost[1], cost[2], cost[3], cost[4], 1e3 * cost[5]);
}

/// Each level of a multigrid, and each of its transfers, has exchanges of a size of its own.
void print_exchanges(std::ostream& out, const Trace& trace, int iterations) {
  struct Totals {
    double count = 0;
    double in_flight = 0;
    double overlapped = 0;
  };
  std::map<std::pair<std::int64_t, std::int64_t>, Totals, std::greater<>> by_size;
  for (const Trace::Exchange& exchange : trace.exchanges()) {
    Totals& totals = by_size[{exchange.bytes, exchange.messages}];
    totals.count += 1;
    totals.in_flight += exchange.arrived - exchange.posted;
    totals.overlapped += trace.overlap_seconds(exchange);
  }
  if (by_size.empty()) return;
  print_row(out, "By size", "an iteration", "messages", "bytes", "us in flight", "% in kernels");
  for (const auto& [size, totals] : by_size) {
    print_row(out, "", totals.count / iterations, size.second, size.first,
              1e6 * totals.in_flight / totals.count, 100 * totals.overlapped / totals.in_flight);
  }
}

void measure_scaling(const Communicator& comm, const gallery::Grid& grid, SetUp set_up,
                     const char* trace_path) {
  // The rank in the middle of the grid has the most neighbours.
  const auto& [x, y, z] = grid.ranks;
  const bool reports = comm.rank() == x / 2 + x * (y / 2 + y * (z / 2));
  std::ostream out(reports ? std::cout.rdbuf() : nullptr);
  out << std::fixed << std::setprecision(1) << hpcg::to_text(grid.ranks) << " ranks of "
      << hpcg::to_text(grid.box) << ", " << describe_device() << '\n';
  const double bytes = peak_bytes(comm, grid, set_up);

  print_row(out, "Largest", "exchanges", "messages", "bytes", "reductions", "gathers", "ms");
  Solve solve;
  print_cost(out, comm, "set-up", [&] {
    solve = set_up(comm, grid);
    return 1;
  });
  // The first solve also allocates.
  const int iterations = solve();
  print_cost(out, comm, "iteration", solve);
  const Trace trace(Execution(), comm, solve);
  print_exchanges(out, trace, iterations);
  out << iterations << " iterations; peak memory " << bytes / 1e6 << " MB\n";

  comm.all_or_none([&] {
    if (!reports || trace_path == nullptr) return;
    std::ofstream file(trace_path);
    trace.write(file);
    if (!file.flush()) throw Error(message("Cannot write ", trace_path, "."));
  });
}

}  // namespace
}  // namespace polychrome::perf

int main(int argc, char** argv) {
  using namespace polychrome;
  return apps::run_on_ranks("polychrome_scaling", [&](Runtime& runtime) {
    const std::string method = argc == 3 || argc == 4 ? argv[1] : "";
    const int side =
        method == "hpcg" || method == "amg" ? hpcg::whole_number(argv[2]).value_or(0) : 0;
    if (side < 8 || side % 8 != 0) {
      throw CollectiveError(
          "Give hpcg or amg, a rank's side (a multiple of 8), and if wanted a file for the trace.");
    }
    perf::keep_watched_kernels_queued();
    runtime.start_kokkos();
    const Communicator& world = runtime.world();
    perf::measure_scaling(world, {hpcg::default_process_grid(world.size()), {side, side, side}},
                          method == "hpcg" ? perf::set_up_hpcg : perf::set_up_amg, argv[3]);
    return apps::done;
  });
}
