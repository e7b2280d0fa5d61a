// hypre's BoomerAMG under hypre's Krylov methods, on the CPU or on the GPU as hypre was built.
#include "library_under_test.hpp"

#if POLYCHROME_HAVE_HYPRE
#include <HYPRE.h>
#include <HYPRE_parcsr_ls.h>

#include <polychrome/core/error.hpp>

namespace polychrome::bench {
namespace {

#ifdef HYPRE_USING_GPU
constexpr bool is_on_gpu = true;
#else
constexpr bool is_on_gpu = false;
#endif

/// hypre gathers its errors in one flag, which every later call returns too.
void check(HYPRE_Int flags) {
  HYPRE_ClearAllErrors();
  if ((flags & ~HYPRE_ERROR_CONV) != 0) throw Error(message("hypre error flags ", flags));
}

template <class Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

/// The matrix, the right-hand side and room for the answer, assembled from the kernels' memory.
class Operands {
 public:
  explicit Operands(const Problem& given) : problem(given) {
    const int first = problem.first_row;
    const int last = first + problem.rows - 1;
    HYPRE_IJMatrix made = nullptr;
    check(HYPRE_IJMatrixCreate(MPI_COMM_WORLD, first, last, first, last, &made));
    entries_ = {made, HYPRE_IJMatrixDestroy};
    const RowList rows = problem.list_rows();
    HYPRE_IJMatrixSetObjectType(made, HYPRE_PARCSR);
    if (!is_on_gpu) HYPRE_IJMatrixSetRowSizes(made, rows.lengths);
    HYPRE_IJMatrixInitialize(made);
    HYPRE_IJMatrixSetValues(made, problem.rows, rows.lengths, rows.numbers, problem.csr.columns,
                            problem.csr.values);
    HYPRE_IJMatrixAssemble(made);
    check(HYPRE_IJMatrixGetObject(made, reinterpret_cast<void**>(&matrix)));
    input_ = make_vector(first, last, input);
    output_ = make_vector(first, last, output);
    HYPRE_IJVectorSetValues(input_.get(), problem.rows, nullptr, problem.input);
    check(HYPRE_IJVectorAssemble(input_.get()));
  }

  void give_output() const {
    check(HYPRE_IJVectorGetValues(output_.get(), problem.rows, nullptr, problem.output));
  }

  const Problem& problem;
  HYPRE_ParCSRMatrix matrix = nullptr;
  HYPRE_ParVector input = nullptr;
  HYPRE_ParVector output = nullptr;

 private:
  static Owned<HYPRE_IJVector> make_vector(int first, int last, HYPRE_ParVector& object) {
    HYPRE_IJVector made = nullptr;
    check(HYPRE_IJVectorCreate(MPI_COMM_WORLD, first, last, &made));
    Owned<HYPRE_IJVector> owned(made, HYPRE_IJVectorDestroy);
    HYPRE_IJVectorSetObjectType(made, HYPRE_PARCSR);
    HYPRE_IJVectorInitialize(made);
    HYPRE_IJVectorAssemble(made);
    check(HYPRE_IJVectorGetObject(made, reinterpret_cast<void**>(&object)));
    return owned;
  }

  Owned<HYPRE_IJMatrix> entries_;
  Owned<HYPRE_IJVector> input_;
  Owned<HYPRE_IJVector> output_;
};

struct Variant {
  const char* name;
  /// On the finest level.
  bool coarsens_aggressively;
  /// In place of the default smoother, which is safe for any matrix but weaker on a GPU.
  bool uses_damped_jacobi;
};

/// One cycle. hypre's defaults are those that its manual advises, on a CPU and on a GPU.
Owned<HYPRE_Solver> make_cycle(int block_size, const Variant& variant) {
  constexpr int multipass_by_products = 8;
  constexpr int jacobi = 7;
  constexpr int l1_jacobi = 18;
  HYPRE_Solver cycle = nullptr;
  check(HYPRE_BoomerAMGCreate(&cycle));
  HYPRE_BoomerAMGSetTol(cycle, 0);
  HYPRE_BoomerAMGSetMaxIter(cycle, 1);
  HYPRE_BoomerAMGSetNumFunctions(cycle, block_size);
  // The manual advises a larger threshold for elasticity. It pays on a CPU only.
  if (block_size > 1 && !is_on_gpu) HYPRE_BoomerAMGSetStrongThreshold(cycle, 0.5);
  if (variant.coarsens_aggressively) HYPRE_BoomerAMGSetAggNumLevels(cycle, 1);
  if (variant.coarsens_aggressively && is_on_gpu) {
    HYPRE_BoomerAMGSetAggInterpType(cycle, multipass_by_products);
    HYPRE_BoomerAMGSetAggPMaxElmts(cycle, 4);
  }
  // Unless a smoother is named, a level that cannot be coarsened gets Gauss-Seidel even on a GPU.
  if (is_on_gpu)
    HYPRE_BoomerAMGSetRelaxType(cycle, variant.uses_damped_jacobi ? jacobi : l1_jacobi);
  if (variant.uses_damped_jacobi) HYPRE_BoomerAMGSetRelaxWt(cycle, 0.8);
  return {cycle, HYPRE_BoomerAMGDestroy};
}

/// The calls in which hypre's Krylov methods are alike.
struct KrylovCalls {
  decltype(&HYPRE_ParCSRPCGCreate) create;
  decltype(&HYPRE_ParCSRPCGDestroy) destroy;
  decltype(&HYPRE_ParCSRPCGSetTol) set_tolerance;
  decltype(&HYPRE_ParCSRPCGSetMaxIter) set_max_iterations;
  decltype(&HYPRE_ParCSRPCGSetPrecond) set_preconditioner;
  decltype(&HYPRE_ParCSRPCGSetup) set_up;
  decltype(&HYPRE_ParCSRPCGSolve) solve;
  decltype(&HYPRE_ParCSRPCGGetNumIterations) get_iterations;
};

KrylovCalls calls_of(Method method) {
#define POLYCHROME_CALLS(NAME)                                        \
  {                                                                   \
      HYPRE_ParCSR##NAME##Create,     HYPRE_ParCSR##NAME##Destroy,    \
      HYPRE_ParCSR##NAME##SetTol,     HYPRE_ParCSR##NAME##SetMaxIter, \
      HYPRE_ParCSR##NAME##SetPrecond, HYPRE_ParCSR##NAME##Setup,      \
      HYPRE_ParCSR##NAME##Solve,      HYPRE_ParCSR##NAME##GetNumIterations}
  if (method == Method::cg) return POLYCHROME_CALLS(PCG);
  if (method == Method::gmres) return POLYCHROME_CALLS(GMRES);
  return POLYCHROME_CALLS(BiCGSTAB);
#undef POLYCHROME_CALLS
}

Prepared solver(const Operands& on, const SolveTask& task, const Variant& variant) {
  const KrylovCalls calls = calls_of(task.method);
  const auto cycle = make_cycle(on.problem.block_size, variant);
  HYPRE_Solver made = nullptr;
  check(calls.create(MPI_COMM_WORLD, &made));
  const Owned<HYPRE_Solver> krylov(made, calls.destroy);
  calls.set_tolerance(made, task.tolerance);
  calls.set_max_iterations(made, task.max_iterations);
  if (task.method == Method::gmres) HYPRE_ParCSRGMRESSetKDim(made, task.restart);
  if (task.method == Method::cg) {
    // The other two methods confirm the true residual unasked.
    HYPRE_PCGSetTwoNorm(made, 1);
    HYPRE_PCGSetRecomputeResidual(made, 1);
  }
  calls.set_preconditioner(made, HYPRE_BoomerAMGSolve, HYPRE_BoomerAMGSetup, cycle.get());
  check(calls.set_up(made, on.matrix, on.input, on.output));
  return {[&on, task, calls, cycle, krylov] {
    HYPRE_ParVectorSetConstantValues(on.output, 0);
    check(calls.solve(krylov.get(), on.matrix, on.input, on.output));
    on.give_output();
    Progress progress;
    check(calls.get_iterations(krylov.get(), &progress.iterations));
    progress.was_cut_short = progress.iterations >= task.max_iterations;
    return progress;
  }};
}

class HyprePeer final : public Library {
 public:
  HyprePeer() {
    check(HYPRE_Init());
    if (!is_on_gpu) return;
    HYPRE_SetMemoryLocation(HYPRE_MEMORY_DEVICE);
    HYPRE_SetExecutionPolicy(HYPRE_EXEC_DEVICE);
    // Its own kernels are quicker than cuSPARSE's here.
    HYPRE_SetSpGemmUseVendor(0);
    HYPRE_SetSpMVUseVendor(0);
    check(HYPRE_SetUseGpuRand(1));
  }
  ~HyprePeer() override { HYPRE_Finalize(); }

  LibrariesUnderTest solvers(const Problem& problem, Preconditioning kind) override {
    if (kind != Preconditioning::amg) return {};
    const HandedOver<Operands> operands(problem);
    const auto with = [&](const Variant& variant) {
      return operands.tested(variant.name, [variant](const Operands& on, const SolveTask& task) {
        return solver(on, task, variant);
      });
    };
    // Damped Jacobi diverges on elasticity.
    const bool may_damp = is_on_gpu && problem.block_size == 1;
    LibrariesUnderTest all{with({"hypre", false, false}),
                           with({"hypre-aggressive", true, may_damp})};
    if (may_damp) all.push_back(with({"hypre-jacobi", false, true}));
    return all;
  }
};

}  // namespace
}  // namespace polychrome::bench
#endif

std::unique_ptr<polychrome::bench::Library> polychrome::bench::open_hypre() {
#if POLYCHROME_HAVE_HYPRE
  return std::make_unique<HyprePeer>();
#else
  return nullptr;
#endif
}
