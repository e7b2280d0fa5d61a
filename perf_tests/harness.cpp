#include "harness.hpp"

#include <iostream>
#include <optional>
#include <string>

#include <polychrome/backend/device.hpp>
#include <polychrome/comm/runtime.hpp>
#include <polychrome/comm/timing.hpp>
#include <polychrome/linalg/vector_ops.hpp>

#include "process_grid.hpp"
#include "whole_number.hpp"

namespace polychrome::perf {
namespace {

struct Context {
  Communicator world;
  gallery::Grid grid;
  std::optional<Problem> problem;
  std::pair<Values, hpcg::Profile> kind = {};
};

Context* context = nullptr;

class SilentReporter : public benchmark::BenchmarkReporter {
  bool ReportContext(const BenchmarkReporter::Context& /*machine*/) override { return true; }
  void ReportRuns(const std::vector<Run>& /*runs*/) override {}
};

int run(int argc, char** argv) {
  Runtime runtime;
  runtime.start_kokkos();
  benchmark::Initialize(&argc, argv);
  const int side = argc == 2 ? hpcg::whole_number(argv[1]).value_or(0) : 0;
  if (side < 8 || side % 8 != 0) {
    std::cerr << "Usage: polychrome_perf SIDE [--benchmark_...], where SIDE is a multiple of 8\n";
    return 2;
  }
  Context state{runtime.world(),
                {hpcg::default_process_grid(runtime.world().size()), {side, side, side}},
                std::nullopt};
  context = &state;
  benchmark::AddCustomContext("device", describe_device());
  SilentReporter silent;
  benchmark::RunSpecifiedBenchmarks(state.world.rank() == 0 ? nullptr : &silent);
  context = nullptr;
  return 0;
}

}  // namespace

const Communicator& world() {
  return context->world;
}

const gallery::Grid& grid() {
  return context->grid;
}

const Problem& problem(Values values, hpcg::Profile profile) {
  if (!context->problem || context->kind != std::pair(values, profile)) {
    context->problem.reset();
    const Execution exec;
    const auto levels = gallery::stencil_hierarchy(exec, world(), grid(), level_count,
                                                   values == Values::perturbed ? 0.5 : 0);
    const auto multigrid =
        make_multigrid(levels, gallery::SweepOrder::grid_colours,
                       profile == hpcg::Profile::fast ? fastest_sweeps : plain_sweeps);
    const auto random = [&](int seed) {
      const auto& matrix = multigrid.finest();
      return matrix.to_ordered(VectorOps<double>{exec, world()}.random(matrix.rows(), 1, seed));
    };
    context->problem.emplace(Problem{levels, multigrid, random(1), random(2), random(3)});
    context->kind = {values, profile};
  }
  return *context->problem;
}

void measure(benchmark::State& state, double bytes, const std::function<void()>& kernel) {
  // Every rank reports the slowest rank's time, so all of them choose the same iteration count.
  const KernelTimer timer(Execution(), world(), kernel);
  const int calls = timer.calls_per_round();
  while (state.KeepRunningBatch(calls)) state.SetIterationTime(calls * timer.seconds_per_call());
  state.counters["bytes_per_second"] = {world().reduce(Reduction::sum, bytes),
                                        benchmark::Counter::kIsIterationInvariantRate};
}

bool add(const char* name, const std::function<void(benchmark::State&)>& body) noexcept {
  benchmark::RegisterBenchmark(name, body)->UseManualTime()->Unit(benchmark::kMicrosecond);
  return true;
}

}  // namespace polychrome::perf

int main(int argc, char** argv) try {
  return polychrome::perf::run(argc, argv);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
