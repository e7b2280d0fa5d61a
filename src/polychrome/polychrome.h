// Polychrome's C interface, in C99. docs/c-api.md is its manual.
//
// Every call returns a status. One that fails writes none of its outputs, and leaves its cause in
// polychrome_last_error(). A collective call is made by all ranks of the context, and a bad
// argument on one of them gives all the same status and text. The exception is a null or invalid
// first handle, which names no ranks to tell.
#ifndef POLYCHROME_POLYCHROME_H
#define POLYCHROME_POLYCHROME_H

#include <stdint.h>

#include <polychrome/core/config.hpp>

#if POLYCHROME_ENABLE_MPI
#include <mpi.h>
#endif

// In C++ an enum needs a base to hold any int, as it does in C, so that a bad one can be refused.
#ifdef __cplusplus
#define POLYCHROME_ENUM_BASE : int
extern "C" {
#else
#define POLYCHROME_ENUM_BASE
#endif

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming)

/// Numbers below 64 blame an argument, and the others the data or the surroundings.
typedef enum polychrome_status POLYCHROME_ENUM_BASE {
  POLYCHROME_SUCCESS = 0,
  POLYCHROME_NULL_HANDLE = 1,
  /// Destroyed, of another kind, or from another context.
  POLYCHROME_INVALID_HANDLE = 2,
  POLYCHROME_NULL_POINTER = 3,
  /// Misaligned, not in the memory that it claims, or an output that overlaps an input.
  POLYCHROME_INVALID_POINTER = 4,
  POLYCHROME_NEGATIVE_SIZE = 5,
  POLYCHROME_SIZE_MISMATCH = 6,
  POLYCHROME_SIZE_TOO_LARGE = 7,
  POLYCHROME_BAD_ENUM = 8,
  POLYCHROME_TYPE_MISMATCH = 9,
  POLYCHROME_BAD_VALUE = 10,
  POLYCHROME_UNKNOWN_OPTION = 11,

  /// What the arrays hold is wrong, or does not suit the method: an index, a NaN, a zero pivot.
  POLYCHROME_BAD_DATA = 64,
  POLYCHROME_BAD_FILE = 65,
  POLYCHROME_OUT_OF_MEMORY = 66,
  POLYCHROME_CALLBACK_FAILED = 67,
  /// MPI or Kokkos has been finalised, or a callback uses the handle that called it.
  POLYCHROME_BAD_STATE = 68,
  /// This build, or this kind of matrix, cannot do it.
  POLYCHROME_UNSUPPORTED = 69,
  /// MPI, Kokkos or the GPU failed. Other ranks may not know of it.
  POLYCHROME_RUNTIME_FAILURE = 70
} polychrome_status;

typedef enum polychrome_type POLYCHROME_ENUM_BASE {
  POLYCHROME_FLOAT = 1,
  POLYCHROME_DOUBLE = 2,
  /// A real part and an imaginary one, as in C's, C++'s and Fortran's complex types.
  POLYCHROME_COMPLEX_FLOAT = 3,
  POLYCHROME_COMPLEX_DOUBLE = 4,
  POLYCHROME_INT32 = 5,
  POLYCHROME_INT64 = 6
} polychrome_type;

/// In a CPU build, device memory is ordinary memory.
typedef enum polychrome_memory POLYCHROME_ENUM_BASE {
  POLYCHROME_HOST = 1,
  POLYCHROME_DEVICE = 2
} polychrome_memory;

/// Why a solve stopped.
typedef enum polychrome_reason POLYCHROME_ENUM_BASE {
  /// The true residual meets the tolerance.
  POLYCHROME_CONVERGED = 0,
  /// Rounding keeps the true residual above the tolerance.
  POLYCHROME_STAGNATED = 1,
  POLYCHROME_ITERATION_LIMIT = 2,
  POLYCHROME_INDEFINITE = 3,
  POLYCHROME_BREAKDOWN = 4,
  POLYCHROME_TOO_SLOW = 5,
  POLYCHROME_NOT_FINITE = 6
} polychrome_reason;

/// Ranks, and a stream on each.
typedef struct polychrome_context_s* polychrome_context;
typedef struct polychrome_matrix_s* polychrome_matrix;
typedef struct polychrome_options_s* polychrome_options;
typedef struct polychrome_solver_s* polychrome_solver;

/// `length` elements of the caller's. Only an array that a call names as its output is written.
/// `data` may be null if the length is 0.
typedef struct polychrome_array {
  polychrome_type type;
  polychrome_memory memory;
  int64_t length;
  const void* data;
} polychrome_array;

/// One rank's share of a matrix. Rank 0 has the first rows and columns, rank 1 the next, and so on.
typedef struct polychrome_matrix_info {
  polychrome_type type;
  int64_t rows;
  int64_t columns;
  /// The length that an update of the values must have.
  int64_t entries;
  /// Counted from 0.
  int64_t first_row;
  int64_t global_rows;
  int64_t global_columns;
} polychrome_matrix_info;

/// A coarse level of a multigrid hierarchy.
typedef struct polychrome_level {
  /// From this level to the next finer one.
  polychrome_matrix prolongation;
  /// If null, the conjugate transpose of the prolongation.
  polychrome_matrix restriction;
  /// If null, restriction * finer matrix * prolongation, which follows updates of the values.
  polychrome_matrix matrix;
} polychrome_level;

/// A method that a solver tried and gave up.
typedef struct polychrome_attempt {
  const char* solver;
  const char* preconditioner;
  const char* failure;
  int iterations;
  double seconds;
} polychrome_attempt;

/// Seconds on this rank. `solve` includes the four after it, and `dots` includes `reductions`.
typedef struct polychrome_times {
  double setup;
  double solve;
  double preconditioner;
  double matrix;
  double dots;
  double updates;
  double reductions;
} polychrome_times;

/// The outcome of a solve. What it points to lasts until the solver's next solve, or its end.
typedef struct polychrome_result {
  polychrome_reason reason;
  int iterations;
  /// The 2-norm of b - A x, recomputed, over rhs_norm.
  double relative_residual;
  double rhs_norm;
  polychrome_times seconds;
  /// The reason, as a sentence.
  const char* description;
  /// The method that ran last.
  const char* solver;
  const char* preconditioner;
  /// The recurrence's relative residual after each iteration.
  const double* history;
  int history_length;
  int abandoned_count;
  const polychrome_attempt* abandoned;
} polychrome_result;

/// Sets y = A x or y = M x on this rank's `rows` rows, and returns 0, or else a code of its own for
/// a failure. All ranks call it together. On the device it queues its work on `stream`, or waits
/// for that stream first and for its own work last.
typedef int (*polychrome_apply_callback)(void* user_data, int64_t rows, const void* x, void* y,
                                         void* stream);
typedef void (*polychrome_progress_callback)(void* user_data, int iteration,
                                             double relative_residual);
typedef void (*polychrome_fallback_callback)(void* user_data, const polychrome_attempt* attempt);

// NOLINTEND(modernize-use-using, readability-identifier-naming)

static inline polychrome_array polychrome_host_array(polychrome_type type, int64_t length,
                                                     const void* data) {
  const polychrome_array array = {type, POLYCHROME_HOST, length, data};
  return array;
}

static inline polychrome_array polychrome_device_array(polychrome_type type, int64_t length,
                                                       const void* data) {
  const polychrome_array array = {type, POLYCHROME_DEVICE, length, data};
  return array;
}

// The library

/// The cause of this thread's latest failure, or "". It lasts until the thread's next failure.
const char* polychrome_last_error(void);
/// Such as "POLYCHROME_NULL_HANDLE". Never null.
const char* polychrome_status_name(polychrome_status status);
const char* polychrome_version(void);

/// Releases what every context, matrix and solver holds, and finalises whichever of MPI and Kokkos
/// the library started. A program that ends without this call has it made on exit.
polychrome_status polychrome_finalize(void);

// Contexts. Creation is collective, and starts MPI and Kokkos where the caller has not. `stream` is
// a cudaStream_t or a hipStream_t, or null for Kokkos's default. Any handle may outlive the ones
// that it was made from, and destroying a null handle does nothing.

/// This process alone, with no MPI call.
polychrome_status polychrome_context_create_self(void* stream, polychrome_context* context);
/// All ranks of the job; one in a build without MPI.
polychrome_status polychrome_context_create_world(void* stream, polychrome_context* context);
#if POLYCHROME_ENABLE_MPI
/// The ranks of `comm`, which is duplicated.
polychrome_status polychrome_context_create_mpi(MPI_Comm comm, void* stream,
                                                polychrome_context* context);
#endif
/// The same, for a communicator's Fortran handle.
polychrome_status polychrome_context_create_fortran(int comm, void* stream,
                                                    polychrome_context* context);
polychrome_status polychrome_context_destroy(polychrome_context context);

polychrome_status polychrome_context_get_rank(polychrome_context context, int* rank, int* ranks);
/// Such as "Cuda on NVIDIA H100 80GB HBM3". The text lasts as long as the context.
polychrome_status polychrome_context_get_device(polychrome_context context, const char** device);
/// Waits for the work that is queued on the context's stream.
polychrome_status polychrome_context_synchronize(polychrome_context context);

// Matrices. Each rank gives its own `rows` rows, with global indices that count from `base`, 0 or
// 1. `columns` is the rank's share of the columns: `rows` again for a square matrix. Entries may
// come in any order, and repeated ones add up. Host arrays are copied. Device arrays are borrowed,
// and must stay as they are while the matrix, or a solver made from it, uses them.

/// Collective. `row_offsets` has rows + 1 elements, and starts at `base` on each rank.
polychrome_status polychrome_matrix_create_csr(polychrome_context context, int64_t rows,
                                               int64_t columns, int base,
                                               polychrome_array row_offsets,
                                               polychrome_array column_indices,
                                               polychrome_array values, polychrome_matrix* matrix);
/// Collective.
polychrome_status polychrome_matrix_create_coo(polychrome_context context, int64_t rows,
                                               int64_t columns, int base,
                                               polychrome_array row_indices,
                                               polychrome_array column_indices,
                                               polychrome_array values, polychrome_matrix* matrix);
/// Collective. A square matrix that stores no entries. `apply` gets its vectors in `memory`.
polychrome_status polychrome_matrix_create_operator(polychrome_context context, int64_t rows,
                                                    polychrome_type type, polychrome_memory memory,
                                                    polychrome_apply_callback apply,
                                                    void* user_data, polychrome_matrix* matrix);
/// Collective. Reads Matrix Market or binary CSR, and spreads the rows over the ranks.
polychrome_status polychrome_matrix_read(polychrome_context context, const char* path,
                                         polychrome_type type, polychrome_matrix* matrix);
polychrome_status polychrome_matrix_destroy(polychrome_matrix matrix);

polychrome_status polychrome_matrix_get_info(polychrome_matrix matrix,
                                             polychrome_matrix_info* info);
/// Collective. New values, in the order of the first. Solvers made earlier keep their own.
polychrome_status polychrome_matrix_update_values(polychrome_matrix matrix,
                                                  polychrome_array values);
/// Collective. Writes y = alpha A x + beta y. `alpha` and `beta` point to one host value each, of
/// the matrix's type. With a zero beta, y is never read. With both vectors on the device, the
/// product is queued on the stream.
polychrome_status polychrome_matrix_multiply(polychrome_matrix matrix, const void* alpha,
                                             polychrome_array x, const void* beta,
                                             polychrome_array y);

// Options, by the names and values that C++ and the command line use. They need no context.

polychrome_status polychrome_options_create(polychrome_options* options);
polychrome_status polychrome_options_destroy(polychrome_options options);
polychrome_status polychrome_options_set(polychrome_options options, const char* name,
                                         const char* value);
polychrome_status polychrome_options_set_number(polychrome_options options, const char* name,
                                                double value);
/// The text lasts until the next such call on these options.
polychrome_status polychrome_options_get(polychrome_options options, const char* name,
                                         const char** value);
polychrome_status polychrome_option_count(int* count);
/// For `index` from 0 to below the count. The texts last for good.
polychrome_status polychrome_option_describe(int index, const char** name, const char** allowed,
                                             const char** help);

// Solvers. Null options stand for the defaults.

/// Collective.
polychrome_status polychrome_solver_create(polychrome_matrix matrix, polychrome_options options,
                                           polychrome_solver* solver);
/// Collective. With the caller's own preconditioner, which gets its vectors in `memory`.
polychrome_status polychrome_solver_create_preconditioned(
    polychrome_matrix matrix, polychrome_options options, polychrome_memory memory,
    polychrome_apply_callback apply, void* user_data, polychrome_solver* solver);
/// Collective. Multigrid over `levels`, from the finest but one to the coarsest.
polychrome_status polychrome_solver_create_multigrid(polychrome_matrix matrix,
                                                     polychrome_options options, int level_count,
                                                     const polychrome_level* levels,
                                                     polychrome_solver* solver);
polychrome_status polychrome_solver_destroy(polychrome_solver solver);

/// Collective. Improves the guess x, and writes `result`. A solve that stops short of the tolerance
/// is still a successful call: `result->reason` tells.
polychrome_status polychrome_solver_solve(polychrome_solver solver, polychrome_array b,
                                          polychrome_array x, polychrome_result* result);
/// Collective. New values on the same pattern, in the order that the matrix was given in. Host
/// values are copied, and device values are borrowed until the next update.
polychrome_status polychrome_solver_update_values(polychrome_solver solver,
                                                  polychrome_array values);
/// The method that the next solve starts with. The texts last until the next such call.
polychrome_status polychrome_solver_get_method(polychrome_solver solver, const char** method,
                                               const char** preconditioner);
/// `callback` hears of each iteration, some time after it. Null removes it.
polychrome_status polychrome_solver_on_progress(polychrome_solver solver,
                                                polychrome_progress_callback callback,
                                                void* user_data);
/// `callback` hears of each method that is given up, before the next is set up. Null removes it.
polychrome_status polychrome_solver_on_fallback(polychrome_solver solver,
                                                polychrome_fallback_callback callback,
                                                void* user_data);

#ifdef __cplusplus
}
#endif
#undef POLYCHROME_ENUM_BASE

#endif
