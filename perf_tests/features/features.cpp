#include "features.hpp"

#include <algorithm>
#include <cmath>

#include <polychrome/core/error.hpp>
#include <polychrome/core/stopwatch.hpp>

namespace polychrome::bench {
namespace {

/// Enough to hide the start and the end of a solve, and to fill GMRES's basis.
constexpr int timed_iterations = 30;

Feature matrix_from(const char* name, Given given) {
  return {name, [given](Run& run) { run.time("make", [&] { run.library.make_matrix(given); }); }};
}

void product(Run& run) {
  constexpr int products = 10;
  run.library.make_matrix(Given::csr);
  run.time("first", [&] { run.library.multiply(); });
  run.time("next", [&] {
    for (int i = 0; i < products; ++i) run.library.multiply();
  });
  run.figures.back().seconds /= products;
  run.time("update", [&] {
    run.library.update_matrix();
    run.library.multiply();
  });
}

Feature algebra(const char* name, void (Algebra::*call)()) {
  return {name, [call](Run& run) {
            if (run.algebra == nullptr) return;
            run.library.make_matrix(Given::csr);
            run.time("call", [&] { (run.algebra->*call)(); });
          }};
}

/// A solve that has a limit is timed by the iteration, and any other whole.
void solve(Run& run, const OptionTexts& options, Extra extra, polychrome_memory vectors) {
  const bool is_limited = options.count("max_iterations") > 0;
  run.library.make_matrix(Given::csr);
  if (extra == Extra::product) run.library.multiply();
  run.forget_solution();
  run.time("set-up", [&] { run.library.make_solver(options, extra); });
  Outcome outcome{};
  run.time(is_limited ? "iteration" : "solve", [&] { outcome = run.library.solve(vectors); });
  if (!std::isfinite(outcome.relative_residual)) throw Error("the residual is not finite");
  if (is_limited) {
    run.figures.back().seconds /= std::max(outcome.iterations, 1);
  } else {
    run.remark = message(outcome.iterations, " iterations");
    if (!outcome.converged) run.remark += message(", stopped at ", outcome.relative_residual);
  }
  if (extra != Extra::product) run.time("update", [&] { run.library.update_solver(); });
}

Feature whole_solve(const char* name, const OptionTexts& options, Extra extra = Extra::nothing,
                    polychrome_memory vectors = POLYCHROME_DEVICE) {
  return {name, [=](Run& run) { solve(run, options, extra, vectors); }};
}

Feature iterations(const char* name, OptionTexts options, Extra extra = Extra::nothing) {
  options["max_iterations"] = std::to_string(timed_iterations);
  return whole_solve(name, options, extra);
}

Feature iterations_under(const char* preconditioner) {
  return iterations(preconditioner, {{"preconditioner", preconditioner}});
}

Feature only_if(bool (*suits)(const Inputs&), Feature feature) {
  feature.suits = suits;
  return feature;
}

bool is_symmetric(const Inputs& inputs) {
  return inputs.is_symmetric;
}

bool is_body(const Inputs& inputs) {
  return inputs.coordinates.length > 0;
}

}  // namespace

void Run::time(const std::string& step, const std::function<void()>& work) {
  wait();
  const Stopwatch watch;
  work();
  wait();
  figures.push_back({step, watch.seconds()});
}

const std::vector<Feature>& feature_list() {
  const auto by = [](const char* method) {
    return iterations(method, {{"solver", method}, {"preconditioner", "jacobi"}});
  };
  static const std::vector<Feature> features{
      matrix_from("csr", Given::csr),
      matrix_from("host-csr", Given::host_csr),
      matrix_from("host-coo", Given::host_coo),
      {"product", product},
      algebra("is-hermitian", &Algebra::test_symmetry),
      algebra("transpose", &Algebra::transpose),
      algebra("matrix-product", &Algebra::multiply_matrices),
      whole_solve("auto", {}),
      whole_solve("host-vectors", {}, Extra::nothing, POLYCHROME_HOST),
      whole_solve("amg", {{"preconditioner", "amg"}}),
      iterations("near-nullspace", {}, Extra::constant_vector),
      only_if(is_body, whole_solve("rigid-body", {}, Extra::coordinates)),
      only_if(is_symmetric, by("cg")),
      by("bicgstab"),
      by("gmres"),
      only_if(is_symmetric, iterations_under("chebyshev")),
      iterations_under("symgs"),
      iterations_under("ssor"),
      iterations_under("ilu0"),
      only_if(is_symmetric, iterations_under("ic0")),
      iterations("natural", {{"preconditioner", "ilu0"}, {"ordering", "natural"}}),
      iterations("single", {{"preconditioner", "ilu0"}, {"preconditioner_precision", "single"}}),
      iterations("multigrid", {}, Extra::levels),
      iterations("user", {}, Extra::preconditioner),
      iterations("matrix-free", {{"solver", "bicgstab"}}, Extra::product),
      iterations_under("ilut"),
      iterations_under("direct")};
  return features;
}

}  // namespace polychrome::bench
