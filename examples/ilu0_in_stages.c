// ILU0 in stages on the device, then its two triangular solves. The matrix is tridiagonal, so the
// factors are exact, and the solves give the solution of A x = b.
#include <stdio.h>
#include <stdlib.h>

#include <polychrome/primitives.h>

enum { rows = 100, entries = 3 * rows - 2 };

static void check(polychrome_status status) {
  if (status == POLYCHROME_SUCCESS) return;
  fprintf(stderr, "%s: %s\n", polychrome_status_name(status), polychrome_last_error());
  exit(2);
}

// Memory from cudaMalloc or hipMalloc serves as well, through polychrome_device_array. These arrays
// end with the context.
static polychrome_array to_device(polychrome_context context, polychrome_type type, int64_t length,
                                  const void* data) {
  polychrome_array array;
  check(polychrome_array_allocate(context, type, length, &array));
  check(polychrome_array_copy(context, polychrome_host_array(type, length, data), array));
  return array;
}

int main(void) {
  // b holds the sums of the rows, so x is all ones.
  int32_t offsets[rows + 1] = {0};
  int32_t columns[entries];
  double values[entries];
  double b[rows] = {0};
  for (int row = 0, entry = 0; row < rows; ++row) {
    for (int column = row - 1; column <= row + 1; ++column) {
      if (column < 0 || column >= rows) continue;
      columns[entry] = column;
      values[entry] = column == row ? 4 : -1;
      b[row] += values[entry++];
    }
    offsets[row + 1] = entry;
  }

  polychrome_context context;
  check(polychrome_context_create_self(NULL, &context));
  const polychrome_sparse a = {.format = POLYCHROME_CSR,
                               .rows = rows,
                               .columns = rows,
                               .offsets = to_device(context, POLYCHROME_INT32, rows + 1, offsets),
                               .indices = to_device(context, POLYCHROME_INT32, entries, columns),
                               .values = to_device(context, POLYCHROME_DOUBLE, entries, values)};
  const polychrome_array x = to_device(context, POLYCHROME_DOUBLE, rows, b);

  int64_t bytes;
  polychrome_array workspace;
  check(polychrome_ilu0_workspace_size(context, &a, &bytes));
  check(polychrome_array_allocate(context, POLYCHROME_INT8, bytes, &workspace));

  polychrome_analysis analysis;
  check(polychrome_ilu0_analyse(context, &a, &analysis));
  // NOLINTNEXTLINE(modernize-use-nullptr): GCC 12's C has no nullptr
  check(polychrome_ilu0_factor(analysis, a.values, NULL, &workspace));

  int32_t zero_pivot = 0;
  check(polychrome_ilu0_zero_pivot(analysis,
                                   polychrome_host_array(POLYCHROME_INT32, 1, &zero_pivot)));
  if (zero_pivot != -1) {
    fprintf(stderr, "The pivot of row %d is zero.\n", zero_pivot);
    return 1;
  }

  const double one = 1;
  check(polychrome_triangular_solve(analysis, POLYCHROME_LOWER, POLYCHROME_UNIT_DIAGONAL, &one,
                                    a.values, x, x));
  check(polychrome_triangular_solve(analysis, POLYCHROME_UPPER, POLYCHROME_STORED_DIAGONAL, &one,
                                    a.values, x, x));

  double solution[rows] = {0};
  int wrong = 0;
  check(
      polychrome_array_copy(context, x, polychrome_host_array(POLYCHROME_DOUBLE, rows, solution)));
  for (int i = 0; i < rows; ++i) wrong += !(solution[i] > 1 - 1e-12 && solution[i] < 1 + 1e-12);
  printf("%d of %d elements of x are 1\n", rows - wrong, rows);

  check(polychrome_analysis_destroy(analysis));
  check(polychrome_context_destroy(context));
  check(polychrome_finalize());
  return wrong == 0 ? 0 : 1;
}
