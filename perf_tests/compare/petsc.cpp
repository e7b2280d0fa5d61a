// PETSc's products and solves, on the same ranks and the same rows.
#include "library_under_test.hpp"

#if POLYCHROME_HAVE_PETSC
#include <petscksp.h>

#include <polychrome/core/error.hpp>

namespace polychrome::bench {
namespace {

void check_petsc(PetscErrorCode code) {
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
    check_petsc(MatCreateSeqAIJWithArrays(
        PETSC_COMM_WORLD, rows, rows, const_cast<int*>(csr.offsets), const_cast<int*>(csr.columns),
        const_cast<double*>(csr.values), &made->matrix));
  } else {
    check_petsc(MatCreateMPIAIJWithArrays(PETSC_COMM_WORLD, rows, rows, problem.global_rows,
                                          problem.global_rows, csr.offsets, csr.columns, csr.values,
                                          &made->matrix));
  }
  check_petsc(MatCreateVecs(made->matrix, &made->input, &made->output));
  check_petsc(VecPlaceArray(made->input, problem.input));
  check_petsc(VecPlaceArray(made->output, problem.output));
  return made;
}

Prepared product(const Problem& problem, bool is_sliced) {
  const auto made = wrap(problem);
  if (is_sliced) check_petsc(MatConvert(made->matrix, MATSELL, MAT_INPLACE_MATRIX, &made->matrix));
  return {single_step([made] { check_petsc(MatMult(made->matrix, made->input, made->output)); })};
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
  check_petsc(KSPGetPC(solver, &preconditioner));
  check_petsc(PCSetType(preconditioner, is_by_blocks ? PCBJACOBI : type));
  check_petsc(KSPSetUp(solver));
  if (!is_by_blocks) return;
  KSP* blocks = nullptr;
  check_petsc(PCBJacobiGetSubKSP(preconditioner, nullptr, nullptr, &blocks));
  check_petsc(KSPGetPC(blocks[0], &preconditioner));
  check_petsc(PCSetType(preconditioner, type));
  check_petsc(KSPSetUpOnBlocks(solver));
}

/// Goes on from where it stopped for as long as the true residual is too large.
Progress solve(const Objects& made, const SolveTask& task) {
  double b_norm = 0;
  check_petsc(VecNorm(made.input, NORM_2, &b_norm));
  Progress progress;
  while (true) {
    check_petsc(KSPSetTolerances(made.solver, task.tolerance, 0, 1e30,
                                 task.max_iterations - progress.iterations));
    check_petsc(KSPSolve(made.solver, made.input, made.output));
    int iterations = 0;
    KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
    check_petsc(KSPGetIterationNumber(made.solver, &iterations));
    check_petsc(KSPGetConvergedReason(made.solver, &reason));
    progress.iterations += iterations;
    if (reason < 0 && reason != KSP_DIVERGED_ITS)
      throw CollectiveError(KSPConvergedReasons[reason]);
    double norm = 0;
    check_petsc(MatResidual(made.matrix, made.input, made.output, made.residual));
    check_petsc(VecNorm(made.residual, NORM_2, &norm));
    if (norm <= task.tolerance * b_norm || iterations == 0) return progress;
    if (progress.iterations >= task.max_iterations) return {progress.iterations, true};
    check_petsc(KSPSetInitialGuessNonzero(made.solver, PETSC_TRUE));
  }
}

void add_method(Objects* made, const SolveTask& task) {
  const bool is_cg = task.method == Method::cg;
  check_petsc(VecDuplicate(made->input, &made->residual));
  if (is_cg) check_petsc(MatSetOption(made->matrix, MAT_SPD, PETSC_TRUE));
  check_petsc(KSPCreate(PETSC_COMM_WORLD, &made->solver));
  check_petsc(KSPSetOperators(made->solver, made->matrix, made->matrix));
  check_petsc(KSPSetType(made->solver, is_cg                          ? KSPCG
                                       : task.method == Method::gmres ? KSPGMRES
                                                                      : KSPBCGS));
  check_petsc(KSPGMRESSetRestart(made->solver, task.restart));
  check_petsc(KSPSetPCSide(made->solver, is_cg ? PC_LEFT : PC_RIGHT));
  check_petsc(KSPSetNormType(made->solver, KSP_NORM_UNPRECONDITIONED));
}

Prepared solver(const Problem& problem, const SolveTask& task) {
  const auto made = wrap(problem);
  add_method(made.get(), task);
  choose_preconditioner(made->solver, task.preconditioner);
  return {[made, task] { return solve(*made, task); }};
}

/// GAMG needs each node on one rank, so a rank's last node takes rows from the next.
struct WholeNodes {
  explicit WholeNodes(const Problem& problem) : given(wrap(problem)) {
    const int size = problem.block_size;
    const auto round_up = [size](int row) { return (row + size - 1) / size * size; };
    const int first = round_up(problem.first_row);
    IS rows = nullptr;
    check_petsc(ISCreateStride(PETSC_COMM_WORLD, round_up(problem.first_row + problem.rows) - first,
                               first, 1, &rows));
    const std::shared_ptr<void> owner(rows, [](IS unused) { ISDestroy(&unused); });
    check_petsc(ISSetBlockSize(rows, size));
    check_petsc(MatCreateSubMatrix(given->matrix, rows, rows, MAT_INITIAL_MATRIX, &moved.matrix));
    check_petsc(MatSetBlockSize(moved.matrix, size));
    if (problem.has_symmetric_pattern) {
      check_petsc(MatSetOption(moved.matrix, MAT_STRUCTURALLY_SYMMETRIC, PETSC_TRUE));
    }
    check_petsc(MatCreateVecs(moved.matrix, &moved.input, nullptr));
    VecScatter made = nullptr;
    check_petsc(VecScatterCreate(given->input, rows, moved.input, nullptr, &made));
    scatter = {made, [](VecScatter unused) { VecScatterDestroy(&unused); }};
    move(given->input, moved.input, SCATTER_FORWARD);
  }

  void move(Vec from, Vec to, ScatterMode direction) const {
    check_petsc(VecScatterBegin(scatter.get(), from, to, INSERT_VALUES, direction));
    check_petsc(VecScatterEnd(scatter.get(), from, to, INSERT_VALUES, direction));
  }

  std::shared_ptr<Objects> given;
  Objects moved;
  std::shared_ptr<std::remove_pointer_t<VecScatter>> scatter;
};

Prepared gamg_solver(const WholeNodes& on, const SolveTask& task, const char* options) {
  const auto made = std::make_shared<Objects>();
  check_petsc(PetscObjectReference(reinterpret_cast<PetscObject>(made->matrix = on.moved.matrix)));
  check_petsc(PetscObjectReference(reinterpret_cast<PetscObject>(made->input = on.moved.input)));
  check_petsc(VecDuplicate(made->input, &made->output));
  add_method(made.get(), task);
  check_petsc(PetscOptionsInsertString(nullptr, message("-pc_type gamg ", options).c_str()));
  check_petsc(KSPSetFromOptions(made->solver));
  check_petsc(KSPSetUp(made->solver));
  check_petsc(PetscOptionsClear(nullptr));
  return {[&on, made, task] {
    const Progress progress = solve(*made, task);
    on.move(made->output, on.given->output, SCATTER_REVERSE);
    return progress;
  }};
}

/// The defaults, and what PETSc's manual advises for slow convergence and for unsymmetric matrices.
LibrariesUnderTest gamg_solvers(const Problem& problem) {
  const HandedOver<WholeNodes> operands(problem);
  const auto with = [&](const char* name, const char* options) {
    return operands.tested(name, [options](const WholeNodes& on, const SolveTask& task) {
      return gamg_solver(on, task, options);
    });
  };
  LibrariesUnderTest all{with("gamg", ""), with("gamg-filtered", "-pc_gamg_threshold 0.01")};
  if (!problem.is_symmetric) {
    all.push_back(with("gamg-unsmoothed",
                       "-pc_gamg_agg_nsmooths 0 -mg_levels_ksp_type richardson "
                       "-mg_levels_pc_type sor"));
  }
  return all;
}

class PetscPeer final : public Library {
 public:
  PetscPeer() {
    check_petsc(PetscInitializeNoArguments());
    check_petsc(PetscPushErrorHandler(PetscReturnErrorHandler, nullptr));
  }
  ~PetscPeer() override { PetscFinalize(); }

  LibrariesUnderTest products(const Problem& problem) override {
    return {{"petsc-aij", [&problem](const SolveTask&) { return product(problem, false); }},
            {"petsc-sell", [&problem](const SolveTask&) { return product(problem, true); }}};
  }

  LibrariesUnderTest solvers(const Problem& problem, Preconditioning kind) override {
    if (kind == Preconditioning::amg) return gamg_solvers(problem);
    if (kind != Preconditioning::jacobi && kind != Preconditioning::symgs &&
        kind != Preconditioning::ilu0 && kind != Preconditioning::ic0)
      return {};
    return {{"petsc", [&problem](const SolveTask& task) { return solver(problem, task); }}};
  }
};

}  // namespace
}  // namespace polychrome::bench
#endif

std::unique_ptr<polychrome::bench::Library> polychrome::bench::open_petsc() {
#if POLYCHROME_HAVE_PETSC
  return std::make_unique<PetscPeer>();
#else
  return nullptr;
#endif
}
