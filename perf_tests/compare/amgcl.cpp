// AMGCL's smoothed aggregation on its CUDA back end, which sets up on the host's threads.
#include "library_under_test.hpp"

#if POLYCHROME_HAVE_AMGCL
#include <amgcl/adapter/zero_copy.hpp>
#include <amgcl/amg.hpp>
#include <amgcl/backend/cuda.hpp>
#include <amgcl/coarsening/smoothed_aggregation.hpp>
#include <amgcl/relaxation/chebyshev.hpp>
#include <amgcl/relaxation/spai0.hpp>
#include <amgcl/solver/bicgstab.hpp>
#include <amgcl/solver/cg.hpp>
#include <amgcl/solver/gmres.hpp>

#include <polychrome/core/stopwatch.hpp>

namespace polychrome::bench {
namespace {

using Backend = amgcl::backend::cuda<double>;
using Vector = Backend::vector;
template <template <class> class Smoother>
using HierarchyWith = amgcl::amg<Backend, amgcl::coarsening::smoothed_aggregation, Smoother>;

template <class Wide, class T>
std::vector<Wide> on_host(const T* on_device, int count) {
  std::vector<T> copy(count);
  thrust::copy_n(thrust::device_pointer_cast(on_device), count, copy.begin());
  return {copy.begin(), copy.end()};
}

/// AMGCL takes its matrix on the host, and its vectors on the device.
struct Operands {
  explicit Operands(const Problem& given)
      : problem(given),
        offsets(on_host<std::ptrdiff_t>(given.csr.offsets, given.rows + 1)),
        columns(on_host<std::ptrdiff_t>(given.csr.columns, given.csr.entries)),
        values(on_host<double>(given.csr.values, given.csr.entries)),
        input(thrust::device_pointer_cast(given.input),
              thrust::device_pointer_cast(given.input + given.rows)) {}

  const Problem& problem;
  std::vector<std::ptrdiff_t> offsets;
  std::vector<std::ptrdiff_t> columns;
  std::vector<double> values;
  Vector input;
};

struct OutOfTime {};

/// Ends a solve that runs out of time, since AMGCL's methods have no hook for that.
template <class Hierarchy>
struct TimedCycle {
  void apply(const Vector& residual, Vector& correction) const {
    if (watch.seconds() > max_seconds) throw OutOfTime();
    hierarchy.apply(residual, correction);
    ++count;
  }

  const Hierarchy& hierarchy;
  double max_seconds;
  Stopwatch watch = {};
  mutable int count = 0;
};

/// Each call of AMGCL's method starts from the true residual, so the last makes no iteration.
template <class Krylov, class Hierarchy>
Progress solve(Krylov& krylov, const Hierarchy& hierarchy, const SolveTask& task,
               const Vector& input, Vector& output) {
  const TimedCycle<Hierarchy> cycle{hierarchy, task.max_seconds};
  Progress progress;
  try {
    for (std::size_t made = 1; made > 0 && !progress.was_cut_short;) {
      krylov.prm.maxiter = task.max_iterations - progress.iterations;
      made = std::get<0>(krylov(hierarchy.system_matrix(), cycle, input, output));
      progress.iterations += static_cast<int>(made);
      progress.was_cut_short = progress.iterations >= task.max_iterations;
    }
  } catch (const OutOfTime&) {
    return {cycle.count / (task.method == Method::bicgstab ? 2 : 1), true};
  }
  return progress;
}

template <class Krylov, class Hierarchy>
Prepared solver(const Operands& on, const SolveTask& task,
                const typename Hierarchy::params& settings, const Backend::params& backend) {
  const std::size_t rows = on.problem.rows;
  const auto hierarchy = std::make_shared<Hierarchy>(
      amgcl::adapter::zero_copy(rows, on.offsets.data(), on.columns.data(), on.values.data()),
      settings, backend);
  typename Krylov::params limits;
  limits.tol = task.tolerance;
  if constexpr (std::is_same_v<Krylov, amgcl::solver::gmres<Backend>>) limits.M = task.restart;
  return {[&on, task, hierarchy, krylov = std::make_shared<Krylov>(rows, limits, backend),
           output = std::make_shared<Vector>(rows)] {
    const Progress progress = solve(*krylov, *hierarchy, task, on.input, *output);
    thrust::copy(output->begin(), output->end(), thrust::device_pointer_cast(on.problem.output));
    return progress;
  }};
}

class AmgclPeer final : public Library {
 public:
  AmgclPeer() { AMGCL_CALL_CUDA(cusparseCreate(&backend_.cusparse_handle)); }
  ~AmgclPeer() override { cusparseDestroy(backend_.cusparse_handle); }

  /// SPAI0 is the smoother of AMGCL's tutorial, but CG does not converge with it on elasticity.
  LibrariesUnderTest solvers(const Problem& problem, Preconditioning kind) override {
    if (kind != Preconditioning::amg) return {};
    if (problem.block_size == 1)
      return all_tested<HierarchyWith<amgcl::relaxation::spai0>>(problem, {});
    using Hierarchy = HierarchyWith<amgcl::relaxation::chebyshev>;
    Hierarchy::params settings;
    settings.coarsening.aggr.block_size = problem.block_size;
    settings.relax.degree = 2;
    return all_tested<Hierarchy>(problem, settings);
  }

 private:
  /// Where rows are long, the default threshold finds no strong entry, and the tutorial sets 0.
  template <class Hierarchy>
  LibrariesUnderTest all_tested(const Problem& problem, typename Hierarchy::params settings) const {
    const HandedOver<Operands> operands(problem);
    const auto as_set = [&](const char* name) {
      const auto set_up = [this, settings](const Operands& on, const SolveTask& task) {
        namespace methods = amgcl::solver;
        const auto make = task.method == Method::cg ? solver<methods::cg<Backend>, Hierarchy>
                          : task.method == Method::gmres
                              ? solver<methods::gmres<Backend>, Hierarchy>
                              : solver<methods::bicgstab<Backend>, Hierarchy>;
        return make(on, task, settings, backend_);
      };
      return operands.tested(name, set_up, /*watches_clock=*/true);
    };
    const LibraryUnderTest usual = as_set("amgcl");
    settings.coarsening.aggr.eps_strong = 0;
    return {usual, as_set("amgcl-unfiltered")};
  }

  Backend::params backend_;
};

}  // namespace
}  // namespace polychrome::bench
#endif

std::unique_ptr<polychrome::bench::Library> polychrome::bench::open_amgcl() {
#if POLYCHROME_HAVE_AMGCL
  return std::make_unique<AmgclPeer>();
#else
  return nullptr;
#endif
}
