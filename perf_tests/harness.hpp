// What the benchmarks share: the problem, and timing that waits for the device and for every rank.
#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <vector>

#include <polychrome/gallery/hierarchy.hpp>

#include "problem_size.hpp"

namespace polychrome::perf {

using hpcg::level_count;

/// HPCG's problem at the size given on the command line, with a vector in and a vector out.
struct Problem {
  std::vector<gallery::StencilLevel> levels;
  InjectionMultigrid multigrid;
  Array<double> b;
  Array<double> x;
  Array<double> y;

  const Matrix<double>& natural() const { return levels.front().matrix; }
  const OrderedMatrix<double>& matrix() const { return multigrid.finest(); }
};

enum class Values { regular, perturbed };

const Communicator& world();
const gallery::Grid& grid();

/// Only the problem that was asked for last is kept.
const Problem& problem(Values values = Values::regular,
                       hpcg::Profile profile = hpcg::Profile::official);

/// Times `kernel`, and reports the `bytes` that it must move on this rank as a rate for all ranks.
void measure(benchmark::State& state, double bytes, const std::function<void()>& kernel);

/// Makes `body` a benchmark. Returns a value so that it can be called at namespace scope.
bool add(const char* name, const std::function<void(benchmark::State&)>& body) noexcept;

}  // namespace polychrome::perf
