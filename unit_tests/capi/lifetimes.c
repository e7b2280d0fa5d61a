// Who starts and ends MPI and Kokkos. Neither starts twice, so each case is a run of its own.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <polychrome/polychrome.h>

#define REQUIRE(condition) require(condition, #condition)

static void require(int holds, const char* condition) {
  if (holds) return;
  fprintf(stderr, "Failed: %s. The last error: %s\n", condition, polychrome_last_error());
  exit(1);
}

// A solver of 4 x = b on each rank, whose context and matrix are gone.
static polychrome_solver orphan_of(polychrome_context context) {
  int32_t rank;
  int ranks;
  const double four = 4;
  polychrome_matrix matrix;
  polychrome_solver solver;
  REQUIRE(!polychrome_context_get_rank(context, &rank, &ranks));
  const polychrome_array index = polychrome_host_array(POLYCHROME_INT32, 1, &rank);
  REQUIRE(!polychrome_matrix_create_coo(
      context, 1, 1, 0, index, index, polychrome_host_array(POLYCHROME_DOUBLE, 1, &four), &matrix));
  REQUIRE(!polychrome_context_destroy(context));
  // NOLINTNEXTLINE(modernize-use-nullptr): GCC 12's C has no nullptr
  REQUIRE(!polychrome_solver_create(matrix, NULL, &solver));
  REQUIRE(!polychrome_matrix_destroy(matrix));
  return solver;
}

static polychrome_solver world_solver(void) {
  polychrome_context context;
  REQUIRE(!polychrome_context_create_world(NULL, &context));
  return orphan_of(context);
}

static polychrome_status solve(polychrome_solver solver) {
  const double b = 8;
  double x = 0;
  polychrome_result result;
  const polychrome_status status =
      polychrome_solver_solve(solver, polychrome_host_array(POLYCHROME_DOUBLE, 1, &b),
                              polychrome_host_array(POLYCHROME_DOUBLE, 1, &x), &result);
  REQUIRE(status == POLYCHROME_SUCCESS ? x > 1.999999 && x < 2.000001 : x == 0);
  return status;
}

// Whether MPI has started, and whether it has ended.
static int mpi_is(int started, int ended) {
  int state[2] = {started, ended};
#if POLYCHROME_ENABLE_MPI
  MPI_Initialized(&state[0]);
  MPI_Finalized(&state[1]);
#endif
  return state[0] == started && state[1] == ended;
}

static void library_owns_both(void) {
  polychrome_context context;
  REQUIRE(!polychrome_context_create_self(NULL, &context));
  const polychrome_solver alone = orphan_of(context);
  REQUIRE(!solve(alone) && !polychrome_solver_destroy(alone) && mpi_is(0, 0));
  const polychrome_solver first = world_solver();
  REQUIRE(!solve(first) && !polychrome_solver_destroy(first) && mpi_is(1, 0));
  const polychrome_solver second = world_solver();
  REQUIRE(!solve(second));

  REQUIRE(!polychrome_finalize() && mpi_is(1, 1));
  REQUIRE(solve(second) == POLYCHROME_BAD_STATE);
  REQUIRE(!polychrome_solver_destroy(second));
  REQUIRE(polychrome_context_create_self(NULL, &context) == POLYCHROME_BAD_STATE);
  REQUIRE(polychrome_context_create_world(NULL, &context) == POLYCHROME_BAD_STATE);
  REQUIRE(!polychrome_finalize());
}

#if POLYCHROME_ENABLE_MPI
static void caller_owns_mpi(int ends_it_first) {
  // NOLINTNEXTLINE(modernize-use-nullptr): GCC 12's C has no nullptr
  MPI_Init(NULL, NULL);
  const polychrome_solver solver = world_solver();
  REQUIRE(!solve(solver));
  if (!ends_it_first) REQUIRE(!polychrome_finalize() && mpi_is(1, 0));
  MPI_Finalize();
  REQUIRE(solve(solver) == POLYCHROME_BAD_STATE);
  REQUIRE(!polychrome_solver_destroy(solver));
}

static void one_rank_gives_up(void) {
  const polychrome_solver solver = world_solver();
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 1) exit(7);
  solve(solver);
}
#endif

int main(int argc, char** argv) {
  REQUIRE(argc == 2);
  if (strcmp(argv[1], "library") == 0) {
    library_owns_both();
#if POLYCHROME_ENABLE_MPI
  } else if (strcmp(argv[1], "caller") == 0) {
    caller_owns_mpi(0);
  } else if (strcmp(argv[1], "caller-first") == 0) {
    caller_owns_mpi(1);
  } else if (strcmp(argv[1], "give-up") == 0) {
    one_rank_gives_up();
#endif
  } else {
    REQUIRE(strcmp(argv[1], "leave-all") == 0 && !solve(world_solver()));
  }
  return 0;
}
