// Polychrome's whole C interface, in C99: matrices and solvers, and the headers below.
// docs/c-api.md is its manual, and common.h says what all calls have in common.
#ifndef POLYCHROME_POLYCHROME_H
#define POLYCHROME_POLYCHROME_H

#include <polychrome/common.h>
#include <polychrome/primitives.h>

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming)

/// Why a solve stopped.
typedef enum polychrome_reason POLYCHROME_ENUM_BASE {
  /// The true residual meets the tolerance, with the rows as given and equilibrated.
  POLYCHROME_CONVERGED = 0,
  /// Rounding keeps the true residual above the tolerance.
  POLYCHROME_STAGNATED = 1,
  POLYCHROME_ITERATION_LIMIT = 2,
  POLYCHROME_INDEFINITE = 3,
  POLYCHROME_BREAKDOWN = 4,
  POLYCHROME_TOO_SLOW = 5,
  POLYCHROME_NOT_FINITE = 6,
  /// A success: rounding keeps the residual above the default tolerance, but x is accurate.
  POLYCHROME_ROUNDING_LIMIT = 7,
  /// Part of b is out of the range of a singular matrix, and x is the least-squares solution.
  POLYCHROME_INCONSISTENT = 8,
  POLYCHROME_SINGULAR = 9,
  /// CG was named for a matrix that is not symmetric or Hermitian.
  POLYCHROME_NOT_HERMITIAN = 10
} polychrome_reason;

typedef struct polychrome_matrix_s* polychrome_matrix;
typedef struct polychrome_assembler_s* polychrome_assembler;
typedef struct polychrome_options_s* polychrome_options;
typedef struct polychrome_solver_s* polychrome_solver;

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

/// A level of the hierarchy that amg has built.
typedef struct polychrome_level_summary {
  /// Over all ranks.
  int64_t rows;
  int64_t entries;
  /// Those that have any of the rows.
  int ranks;
  /// On this rank.
  double setup_seconds;
} polychrome_level_summary;

/// The outcome of a solve. What it points to lasts until the solver's next solve, or its end.
typedef struct polychrome_result {
  polychrome_reason reason;
  int iterations;
  /// The 2-norm of b - A x, recomputed, over rhs_norm.
  double relative_residual;
  double rhs_norm;
  polychrome_times seconds;
  /// The reason in words, with any remedy.
  const char* description;
  /// The method that ran last.
  const char* solver;
  const char* preconditioner;
  /// The recurrence's relative residual after each iteration.
  const double* history;
  int history_length;
  int abandoned_count;
  const polychrome_attempt* abandoned;
  /// The hierarchy of amg, from fine to coarse. Under any other preconditioner the count is 0.
  int level_count;
  const polychrome_level_summary* levels;
  /// The entries of all the levels over those of the finest, or 1 if there are none.
  double operator_complexity;
  /// relative_residual, after each row of A and b is divided by A's largest entry in it.
  double scaled_residual;
  /// Of the error of x over x, in the 2-norm. Infinite if nothing bounds it.
  double error_estimate;
  /// The share of b's norm that is known to lie outside the range of a singular matrix.
  double out_of_range;
  /// 1 if the reason is POLYCHROME_CONVERGED or POLYCHROME_ROUNDING_LIMIT, and otherwise 0.
  int succeeded;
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

// Assembly. Each rank owns `rows` rows, and contributes to any rank's. Indices are global, count
// from `base`, and are read only at creation. A contribution with a negative one is skipped.

/// Collective. Contribution k goes to row indices[k] of a vector of this type.
polychrome_status polychrome_assembler_create_vector(polychrome_context context, int64_t rows,
                                                     polychrome_type type, int base,
                                                     polychrome_array indices,
                                                     polychrome_assembler* assembler);
/// Collective. The same for the entries of a square matrix.
polychrome_status polychrome_assembler_create_matrix(polychrome_context context, int64_t rows,
                                                     polychrome_type type, int base,
                                                     polychrome_array row_indices,
                                                     polychrome_array column_indices,
                                                     polychrome_assembler* assembler);
polychrome_status polychrome_assembler_destroy(polychrome_assembler assembler);
/// The sums on this rank: its rows of the vector, or the distinct entries in its rows of the
/// matrix.
polychrome_status polychrome_assembler_get_size(polychrome_assembler assembler, int64_t* size);
/// Collective. Writes the sums, from a value for each contribution. Those of a matrix are what an
/// update of its values takes. With both arrays on the device, the work is queued on the stream.
polychrome_status polychrome_assembler_assemble(polychrome_assembler assembler,
                                                polychrome_array values, polychrome_array sums);
/// Collective. The reverse, for a vector: values[k] becomes the element of x in row indices[k], on
/// whichever rank that is, or zero if it is skipped.
polychrome_status polychrome_assembler_gather(polychrome_assembler assembler, polychrome_array x,
                                              polychrome_array values);
/// Collective. The matrix with these sums.
polychrome_status polychrome_matrix_create_assembled(polychrome_assembler assembler,
                                                     polychrome_array sums,
                                                     polychrome_matrix* matrix);

// Options, by the names and values that C++ and the command line use. They need no context.

polychrome_status polychrome_options_create(polychrome_options* options);
polychrome_status polychrome_options_destroy(polychrome_options options);
polychrome_status polychrome_options_set(polychrome_options options, const char* name,
                                         const char* value);
polychrome_status polychrome_options_set_number(polychrome_options options, const char* name,
                                                double value);
/// From `name=value` pairs between spaces, commas or semicolons, or from a JSON object.
polychrome_status polychrome_options_parse(polychrome_options options, const char* text);
/// From a JSON file.
polychrome_status polychrome_options_read(polychrome_options options, const char* path);
/// The text lasts until the next such call on these options.
polychrome_status polychrome_options_get(polychrome_options options, const char* name,
                                         const char** value);
polychrome_status polychrome_option_count(int* count);
/// For `index` from 0 to below the count. The texts last for good.
polychrome_status polychrome_option_describe(int index, const char** name, const char** allowed,
                                             const char** help);

// Solvers. Null options stand for the defaults. What POLYCHROME_OPTIONS names overrides either.

/// Collective.
polychrome_status polychrome_solver_create(polychrome_matrix matrix, polychrome_options options,
                                           polychrome_solver* solver);
/// Collective. With the caller's own preconditioner, which gets its vectors in `memory`.
polychrome_status polychrome_solver_create_preconditioned(
    polychrome_matrix matrix, polychrome_options options, polychrome_memory memory,
    polychrome_apply_callback apply, void* user_data, polychrome_solver* solver);
/// Collective. With the preconditioner made from another matrix of the same rows and type. `matrix`
/// may be an operator callback.
polychrome_status polychrome_solver_create_with_preconditioner_matrix(
    polychrome_matrix matrix, polychrome_matrix preconditioner_matrix, polychrome_options options,
    polychrome_solver* solver);
/// Collective. Multigrid over `levels`, from the finest but one to the coarsest.
polychrome_status polychrome_solver_create_multigrid(polychrome_matrix matrix,
                                                     polychrome_options options, int level_count,
                                                     const polychrome_level* levels,
                                                     polychrome_solver* solver);
/// Collective. Algebraic multigrid that keeps 1 to 16 vectors on every level: those that the matrix
/// maps to nearly zero. `vectors` holds this rank's rows of each in turn, and is copied.
polychrome_status polychrome_solver_create_near_nullspace(polychrome_matrix matrix,
                                                          polychrome_options options,
                                                          int vector_count,
                                                          polychrome_array vectors,
                                                          polychrome_solver* solver);
/// Collective. The same, with the translations and rotations of a body in 2 or 3 dimensions. Each
/// rank has whole nodes, and like its unknowns `coordinates` go x, y, z, x, y, z, and so on. They
/// are real, in the matrix's precision, and are read only by this call.
polychrome_status polychrome_solver_create_rigid_body(polychrome_matrix matrix,
                                                      polychrome_options options, int dimensions,
                                                      polychrome_array coordinates,
                                                      polychrome_solver* solver);
/// Collective. With the preconditioner schur. `fields` is null, or has an INT32 for each row: 0 for
/// a primal unknown and 1 for a multiplier. `schur_complement` is null, or is near to any multiple
/// of that, with the rows of this rank's multipliers.
polychrome_status polychrome_solver_create_saddle_point(polychrome_matrix matrix,
                                                        polychrome_options options,
                                                        const polychrome_array* fields,
                                                        polychrome_matrix schur_complement,
                                                        polychrome_solver* solver);
/// Collective. With the preconditioner ams. `gradient` has a row for each edge, with -1 and 1 at
/// its two nodes. `coordinates` are as above, for this rank's columns of the gradient.
polychrome_status polychrome_solver_create_edge_elements(polychrome_matrix matrix,
                                                         polychrome_options options,
                                                         polychrome_matrix gradient, int dimensions,
                                                         polychrome_array coordinates,
                                                         polychrome_solver* solver);
polychrome_status polychrome_solver_destroy(polychrome_solver solver);

/// Collective. Improves the guess x, and writes `result`. A solve that stops short of the tolerance
/// is still a successful call: `result->reason` tells.
polychrome_status polychrome_solver_solve(polychrome_solver solver, polychrome_array b,
                                          polychrome_array x, polychrome_result* result);
/// Collective. The same for `column_count` right-hand sides. b and x hold one column after another,
/// and `results` has room for one result a column.
polychrome_status polychrome_solver_solve_columns(polychrome_solver solver, int column_count,
                                                  polychrome_array b, polychrome_array x,
                                                  polychrome_result* results);
/// Collective. New values on the same pattern, in the order that the matrix was given in. Host
/// values are copied, and device values are borrowed until the next update.
polychrome_status polychrome_solver_update_values(polychrome_solver solver,
                                                  polychrome_array values);
/// Collective. The same, but the preconditioner keeps the old values, which spares its set-up. One
/// that has a separate matrix does so under either call.
polychrome_status polychrome_solver_update_operator_values(polychrome_solver solver,
                                                           polychrome_array values);
/// Collective. New values for that separate matrix.
polychrome_status polychrome_solver_update_preconditioner_values(polychrome_solver solver,
                                                                 polychrome_array values);
/// Collective. Changes tolerance, absolute_tolerance or max_iterations, with no new set-up.
polychrome_status polychrome_solver_set_option(polychrome_solver solver, const char* name,
                                               const char* value);
polychrome_status polychrome_solver_set_option_number(polychrome_solver solver, const char* name,
                                                      double value);
/// Collective. Writes z = M r with the preconditioner that the next solve starts with.
polychrome_status polychrome_solver_precondition(polychrome_solver solver, polychrome_array r,
                                                 polychrome_array z);
/// Collective. Rank 0 writes the present matrix and b to files for `polychrome solve`.
polychrome_status polychrome_solver_write_system(polychrome_solver solver, polychrome_array b,
                                                 const char* matrix_path, const char* rhs_path);
/// Collective. Declares `vector_count` vectors with A v = 0, or none, beside the constant ones that
/// the solver finds. `vectors` holds this rank's rows of each in turn, and is copied.
/// `left_vectors` is null, or points to as many with A^H w = 0. Only a matrix-free A that is not
/// Hermitian needs those.
polychrome_status polychrome_solver_set_null_space(polychrome_solver solver, int vector_count,
                                                   polychrome_array vectors,
                                                   const polychrome_array* left_vectors);
/// The method that the next solve starts with. The texts last until the next such call.
polychrome_status polychrome_solver_get_method(polychrome_solver solver, const char** method,
                                               const char** preconditioner);
/// A line for each of those, and for each method inside, with the options that it reads. The text
/// lasts until the next such call.
polychrome_status polychrome_solver_get_method_tree(polychrome_solver solver, const char** tree);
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

#endif
