// Heat flows along a rod whose conductivity grows with time. Each implicit step gives the solver
// new values on the same pattern. Runs alone, or under mpirun.
#include <stdio.h>
#include <stdlib.h>

#include <polychrome/polychrome.h>

enum { rows = 100, steps = 10 };

static void check(polychrome_status status) {
  if (status == POLYCHROME_SUCCESS) return;
  fprintf(stderr, "%s: %s\n", polychrome_status_name(status), polychrome_last_error());
  exit(2);
}

static int32_t offsets[rows + 1];
static int64_t columns[3 * rows];
static double values[3 * rows];

// This rank's rows of I + rate * (the second difference), with both ends of the rod held at 0.
static void assemble(int rank, int ranks, double rate) {
  int entry = 0;
  for (int i = 0; i < rows; ++i) {
    const int64_t row = (int64_t)rank * rows + i;
    for (int64_t column = row - 1; column <= row + 1; ++column) {
      if (column < 0 || column >= (int64_t)ranks * rows) continue;
      columns[entry] = column;
      values[entry++] = column == row ? 1 + 2 * rate : -rate;
    }
    offsets[i + 1] = entry;
  }
}

int main(void) {
  polychrome_context context;
  int rank;
  int ranks;
  check(polychrome_context_create_world(NULL, &context));
  check(polychrome_context_get_rank(context, &rank, &ranks));

  assemble(rank, ranks, 1);
  const polychrome_array entries = polychrome_host_array(POLYCHROME_DOUBLE, offsets[rows], values);
  polychrome_matrix matrix;
  check(polychrome_matrix_create_csr(
      context, rows, rows, 0, polychrome_host_array(POLYCHROME_INT32, rows + 1, offsets),
      polychrome_host_array(POLYCHROME_INT64, entries.length, columns), entries, &matrix));

  polychrome_options options;
  polychrome_solver solver;
  check(polychrome_options_create(&options));
  check(polychrome_options_set(options, "tolerance", "1e-10"));
  check(polychrome_solver_create(matrix, options, &solver));

  double before[rows];
  double heat[rows];
  for (int i = 0; i < rows; ++i) heat[i] = 1;
  for (int step = 1; step <= steps; ++step) {
    assemble(rank, ranks, step);
    check(polychrome_solver_update_values(solver, entries));

    polychrome_result result;
    for (int i = 0; i < rows; ++i) before[i] = heat[i];
    check(polychrome_solver_solve(solver, polychrome_host_array(POLYCHROME_DOUBLE, rows, before),
                                  polychrome_host_array(POLYCHROME_DOUBLE, rows, heat), &result));
    if (!result.succeeded) {
      fprintf(stderr, "Step %d: %s\n", step, result.description);
      return 1;
    }
    if (rank == 0) {
      printf("step %2d: %.6f beside the end, after %d iterations of %s with %s\n", step, heat[0],
             result.iterations, result.solver, result.preconditioner);
    }
  }

  check(polychrome_solver_destroy(solver));
  check(polychrome_options_destroy(options));
  check(polychrome_matrix_destroy(matrix));
  check(polychrome_context_destroy(context));
  check(polychrome_finalize());
  return 0;
}
