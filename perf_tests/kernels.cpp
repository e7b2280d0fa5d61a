// Each kernel of a solve, beside the stream kernels.
#include <polychrome/krylov/cg.hpp>
#include <polychrome/linalg/vector_ops.hpp>
#include <polychrome/parallel/stream.hpp>

#include "harness.hpp"

namespace polychrome::perf {
namespace {

using benchmark::State;

StreamKernels stream_kernels() {
  return {Execution(), static_cast<std::size_t>(StreamKernels::ample_bytes(world().size()))};
}

/// Calls measure_transfer(injection, coarse vector).
template <class Measure>
void with_injection(const Measure& measure_transfer) {
  const auto& levels = problem().levels;
  const auto coarse = make_multigrid({levels[1]}, gallery::SweepOrder::grid_colours).finest();
  measure_transfer(Injection<double>(problem().matrix(), coarse, levels[1].fine_rows),
                   coarse.make_vector());
}

/// One of HPCG's timed sets. Its rate must not depend on the matrix's values.
void cg_set(State& state, Values values, hpcg::Profile profile = hpcg::Profile::official) {
  constexpr int iterations = 50;
  constexpr int vector_passes = 10;
  const Problem& p = problem(values, profile);
  ConjugateGradient<double> cg(std::make_shared<OrderedMatrix<double>>(p.matrix()));
  const double bytes =
      p.multigrid.traffic() + p.matrix().traffic() + vector_passes * p.matrix().vector_traffic();
  measure(state, iterations * bytes, [&] {
    Kokkos::deep_copy(Execution(), p.y, 0.0);
    cg.solve(p.b, p.y, &p.multigrid, {0, iterations, ResidualTest::recurrence});
  });
}

[[maybe_unused]] const bool added[] = {
    add("stream_triad",
        [](State& state) {
          const StreamKernels stream = stream_kernels();
          measure(state, stream.bytes(), [&] { stream.triad(); });
        }),
    add("stream_read",
        [](State& state) {
          const StreamKernels stream = stream_kernels();
          measure(state, stream.bytes(), [&] { stream.read(); });
        }),
    add("dot",
        [](State& state) {
          const Problem& p = problem();
          const VectorOps<double> vectors{Execution(), world()};
          const auto total = allocate<double>("perf::total", 1);
          measure(state, 2 * p.matrix().vector_traffic(),
                  [&] { vectors.dot_share(p.b, p.x, total); });
        }),
    add("waxpby",
        [](State& state) {
          const Problem& p = problem();
          const VectorOps<double> vectors{Execution(), world()};
          measure(state, 3 * p.matrix().vector_traffic(),
                  [&] { vectors.waxpby(2, p.b, 3, p.x, p.y); });
        }),
    add("spmv",
        [](State& state) {
          const Problem& p = problem();
          measure(state, p.matrix().traffic(), [&] { p.matrix().apply(p.x, p.y); });
        }),
    add("symgs",
        [](State& state) {
          const Problem& p = problem();
          const auto& smoother = p.multigrid.finest_smoother();
          measure(state, smoother.improve_traffic(), [&] { smoother.improve(p.b, p.x, p.y); });
        }),
    add("symgs_from_zero",
        [](State& state) {
          const Problem& p = problem();
          const auto& smoother = p.multigrid.finest_smoother();
          measure(state, smoother.apply_traffic(), [&] { smoother.apply(p.b, p.y); });
        }),
    add("restriction",
        [](State& state) {
          with_injection([&](const Injection<double>& injection, const Array<double>& coarse) {
            const auto& smoother = problem().multigrid.finest_smoother();
            measure(state, injection.restriction_traffic(smoother), [&] {
              injection.restrict_residual(smoother, problem().b, problem().x, coarse);
            });
          });
        }),
    add("prolongation",
        [](State& state) {
          with_injection([&](const Injection<double>& injection, const Array<double>& coarse) {
            measure(state, injection.prolongation_traffic(),
                    [&] { injection.prolong_and_add(coarse, problem().y); });
          });
        }),
    add("v_cycle",
        [](State& state) {
          const Problem& p = problem();
          measure(state, p.multigrid.traffic(), [&] { p.multigrid.apply(p.b, p.y); });
        }),
    add("cg_set/regular", [](State& state) { cg_set(state, Values::regular); }),
    add("cg_set/perturbed", [](State& state) { cg_set(state, Values::perturbed); }),
    add("cg_set/fast/regular",
        [](State& state) { cg_set(state, Values::regular, hpcg::Profile::fast); }),
    add("cg_set/fast/perturbed",
        [](State& state) { cg_set(state, Values::perturbed, hpcg::Profile::fast); })};

}  // namespace
}  // namespace polychrome::perf
