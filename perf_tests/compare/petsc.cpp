// PETSc's products and solves, on the same ranks and the same rows.
#include "contestant.hpp"

#if POLYCHROME_HAVE_PETSC
#include <petscksp.h>

#include <polychrome/core/error.hpp>

namespace polychrome::compare {
namespace {

void check(PetscErrorCode code) {
  if (code == 0) return;
  const char* text = nullptr;
  PetscErrorMessage(code, &text, nullptr);
  throw Error(message("PETSc error ", code, ' ', text != nullptr ? text : ""));
}

bool is_alone() {
  int ranks = 0;
  MPI_Comm_size(PETSC_COMM_WORLD, &ranks);
  return ranks == 1;
}

struct Objects {
  Objects() = default;
  Objects(const Objects&) = delete;
  Objects& operator=(const Objects&) = delete;
  ~Objects() {
    KSPDestroy(&solver);
    for (Vec* vector : {&input, &output, &residual}) VecDestroy(vector);
    MatDestroy(&matrix);
  }

  Mat matrix = nullptr;
  Vec input = nullptr;
  Vec output = nullptr;
  Vec residual = nullptr;
  KSP solver = nullptr;
};

/// One rank's matrix, and all the vectors, use the problem's own arrays.
std::shared_ptr<Objects> wrap(const Problem& problem) {
  auto made = std::make_shared<Objects>();
  const SparseArrays& csr = problem.csr;
  const int rows = problem.rows;
  if (is_alone()) {
    check(MatCreateSeqAIJWithArrays(PETSC_COMM_WORLD, rows, rows, const_cast<int*>(csr.offsets),
                                    const_cast<int*>(csr.columns), const_cast<double*>(csr.values),
                                    &made->matrix));
  } else {
    check(MatCreateMPIAIJWithArrays(PETSC_COMM_WORLD, rows, rows, problem.global_rows,
                                    problem.global_rows, csr.offsets, csr.columns, csr.values,
                                    &made->matrix));
  }
  check(MatCreateVecs(made->matrix, &made->input, &made->output));
  check(VecPlaceArray(made->input, problem.input));
  check(VecPlaceArray(made->output, problem.output));
  return made;
}

Prepared product(const Problem& problem, bool is_sliced) {
  const auto made = wrap(problem);
  if (is_sliced) check(MatConvert(made->matrix, MATSELL, MAT_INPLACE_MATRIX, &made->matrix));
  return {single_step([made] { check(MatMult(made->matrix, made->input, made->output)); })};
}

void choose_preconditioner(KSP solver, Preconditioning kind) {
  const bool is_factored = kind == Preconditioning::ilu0 || kind == Preconditioning::ic0;
  // SOR's default is one symmetric sweep within each rank, with omega = 1.
  const PCType type = kind == Preconditioning::ilu0    ? PCILU
                      : kind == Preconditioning::ic0   ? PCICC
                      : kind == Preconditioning::symgs ? PCSOR
                                                       : PCJACOBI;
  const bool is_by_blocks = is_factored && !is_alone();
  PC preconditioner = nullptr;
  check(KSPGetPC(solver, &preconditioner));
  check(PCSetType(preconditioner, is_by_blocks ? PCBJACOBI : type));
  check(KSPSetUp(solver));
  if (!is_by_blocks) return;
  KSP* blocks = nullptr;
  check(PCBJacobiGetSubKSP(preconditioner, nullptr, nullptr, &blocks));
  check(KSPGetPC(blocks[0], &preconditioner));
  check(PCSetType(preconditioner, type));
  check(KSPSetUpOnBlocks(solver));
}

/// Goes on from where it stopped for as long as the true residual is too large.
Progress solve(const Objects& made, const SolveTask& task) {
  double b_norm = 0;
  check(VecNorm(made.input, NORM_2, &b_norm));
  Progress progress;
  while (true) {
    check(KSPSetTolerances(made.solver, task.tolerance, 0, 1e30,
                           task.max_iterations - progress.iterations));
    check(KSPSolve(made.solver, made.input, made.output));
    int iterations = 0;
    KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
    check(KSPGetIterationNumber(made.solver, &iterations));
    check(KSPGetConvergedReason(made.solver, &reason));
    progress.iterations += iterations;
    if (reason < 0 && reason != KSP_DIVERGED_ITS)
      throw CollectiveError(KSPConvergedReasons[reason]);
    double norm = 0;
    check(MatResidual(made.matrix, made.input, made.output, made.residual));
    check(VecNorm(made.residual, NORM_2, &norm));
    if (norm <= task.tolerance * b_norm || iterations == 0) return progress;
    if (progress.iterations >= task.max_iterations) return {progress.iterations, true};
    check(KSPSetInitialGuessNonzero(made.solver, PETSC_TRUE));
  }
}

Prepared solver(const Problem& problem, const SolveTask& task) {
  const auto made = wrap(problem);
  const bool is_cg = task.method == Method::cg;
  check(VecDuplicate(made->input, &made->residual));
  if (is_cg) check(MatSetOption(made->matrix, MAT_SPD, PETSC_TRUE));
  check(KSPCreate(PETSC_COMM_WORLD, &made->solver));
  check(KSPSetOperators(made->solver, made->matrix, made->matrix));
  check(KSPSetType(made->solver, is_cg                          ? KSPCG
                                 : task.method == Method::gmres ? KSPGMRES
                                                                : KSPBCGS));
  check(KSPGMRESSetRestart(made->solver, task.restart));
  check(KSPSetPCSide(made->solver, is_cg ? PC_LEFT : PC_RIGHT));
  check(KSPSetNormType(made->solver, KSP_NORM_UNPRECONDITIONED));
  choose_preconditioner(made->solver, task.preconditioner);
  return {[made, task] { return solve(*made, task); }};
}

class PetscPeer final : public Library {
 public:
  PetscPeer() {
    check(PetscInitializeNoArguments());
    check(PetscPushErrorHandler(PetscReturnErrorHandler, nullptr));
  }
  ~PetscPeer() override { PetscFinalize(); }

  Contestants products(const Problem& problem) override {
    return {{"petsc-aij", [&problem](const SolveTask&) { return product(problem, false); }},
            {"petsc-sell", [&problem](const SolveTask&) { return product(problem, true); }}};
  }

  Contestants solvers(const Problem& problem, Preconditioning /*kind*/) override {
    return {{"petsc", [&problem](const SolveTask& task) { return solver(problem, task); }}};
  }
};

}  // namespace
}  // namespace polychrome::compare
#endif

std::unique_ptr<polychrome::compare::Library> polychrome::compare::open_petsc() {
#if POLYCHROME_HAVE_PETSC
  return std::make_unique<PetscPeer>();
#else
  return nullptr;
#endif
}
