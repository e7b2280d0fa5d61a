// The sparse primitives, in C99. docs/primitives/README.md is their manual.
//
// They work on the caller's device arrays, which in a CPU build may be any memory. None is
// collective. Each queues its work on the context's stream, and waits only where it says so.
// Bad offsets or indices give POLYCHROME_BAD_DATA: from the call itself on a CPU, and on a GPU at
// the latest from the context's next call that waits.
// Indices have 32 or 64 bits, array by array; the values in one call have one type. `alpha`, `beta`
// and `value` point to one host value of that type.
#ifndef POLYCHROME_PRIMITIVES_H
#define POLYCHROME_PRIMITIVES_H

#include <polychrome/common.h>

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming)

typedef enum polychrome_format POLYCHROME_ENUM_BASE {
  POLYCHROME_CSR = 1,
  POLYCHROME_CSC = 2
} polychrome_format;

typedef enum polychrome_order POLYCHROME_ENUM_BASE {
  POLYCHROME_ROW_MAJOR = 1,
  POLYCHROME_COLUMN_MAJOR = 2
} polychrome_order;

typedef enum polychrome_triangle POLYCHROME_ENUM_BASE {
  POLYCHROME_LOWER = 1,
  POLYCHROME_UPPER = 2
} polychrome_triangle;

typedef enum polychrome_diagonal POLYCHROME_ENUM_BASE {
  POLYCHROME_STORED_DIAGONAL = 1,
  /// All ones, whatever is stored.
  POLYCHROME_UNIT_DIAGONAL = 2
} polychrome_diagonal;

// These four only describe the caller's arrays. A call never changes the description, and keeps no
// pointer to it. It ignores the arrays that it has no use for, such as the values of a pattern.

/// A "line" is a row of a CSR matrix, or a column of a CSC one.
typedef struct polychrome_sparse {
  polychrome_format format;
  int64_t rows;
  int64_t columns;
  /// What the offsets and the indices count from: 0 or 1.
  int base;
  /// One more than there are lines. A matrix with no lines may have none.
  polychrome_array offsets;
  polychrome_array indices;
  polychrome_array values;
} polychrome_sparse;

typedef struct polychrome_coo {
  int64_t rows;
  int64_t columns;
  int base;
  polychrome_array row_indices;
  polychrome_array column_indices;
  polychrome_array values;
} polychrome_coo;

/// Block compressed rows. `rows` and `columns` count elements, and need not be multiples of the
/// block size: what the last blocks hold beyond them is padding.
typedef struct polychrome_bsr {
  int64_t rows;
  int64_t columns;
  int64_t block_size;
  /// Of the elements within a block.
  polychrome_order order;
  int base;
  /// One more than there are block rows, which is rows / block_size, rounded up.
  polychrome_array offsets;
  /// The block column of each block.
  polychrome_array indices;
  /// block_size^2 for each block.
  polychrome_array values;
} polychrome_bsr;

typedef struct polychrome_dense {
  int64_t rows;
  int64_t columns;
  polychrome_order order;
  /// The distance between rows if row-major, or else between columns. Gaps are never touched.
  int64_t leading_dimension;
  /// Long enough to reach the last element.
  polychrome_array values;
} polychrome_dense;

/// A pivot of magnitude `threshold` or less becomes `*value`.
typedef struct polychrome_boost {
  double threshold;
  const void* value;
} polychrome_boost;

/// Which rows of a pattern must wait for which. It serves any number of factorisations and solves,
/// with any values of any type.
typedef struct polychrome_analysis_s* polychrome_analysis;
/// Where the nonzeros of a dense matrix are, between counting them and copying them out.
typedef struct polychrome_nonzeros_s* polychrome_nonzeros;

// NOLINTEND(modernize-use-using, readability-identifier-naming)

// ILU0 and triangular solves, on a square CSR matrix in the given order.

/// For polychrome_ilu0_factor on `a`. It reads no array.
polychrome_status polychrome_ilu0_workspace_size(polychrome_context context,
                                                 const polychrome_sparse* a, int64_t* bytes);
/// Each checks the pattern and analyses it, for ILU0 or for solves with one triangle. Either
/// analysis serves all three. The offsets and the indices are borrowed, and must not change while
/// it lives. Waits.
polychrome_status polychrome_ilu0_analyse(polychrome_context context, const polychrome_sparse* a,
                                          polychrome_analysis* analysis);
polychrome_status polychrome_triangular_analyse(polychrome_context context,
                                                const polychrome_sparse* a,
                                                polychrome_triangle triangle,
                                                polychrome_analysis* analysis);
/// Analyses what solves with this triangle still need now, and not in the first of them. Waits.
polychrome_status polychrome_analysis_add(polychrome_analysis analysis,
                                          polychrome_triangle triangle);
polychrome_status polychrome_analysis_destroy(polychrome_analysis analysis);

/// Replaces `values` by L and U, with L's unit diagonal left out. The columns of each row must
/// ascend, with no repeats. `boost` may be null. A zero pivot is no failure: ask for it.
/// `workspace` is a device array of any type, which carries nothing from call to call. Given null,
/// the call borrows its own.
polychrome_status polychrome_ilu0_factor(polychrome_analysis analysis, polychrome_array values,
                                         const polychrome_boost* boost,
                                         const polychrome_array* workspace);
/// Writes the first row, counted from the base, whose pivot is not stored or was zero in the latest
/// factorisation; or -1. `row` is one integer on the device, or on the host, which waits.
polychrome_status polychrome_ilu0_zero_pivot(polychrome_analysis analysis, polychrome_array row);

/// Writes x = alpha T^-1 b, where T is that triangle of the matrix. `b` may be `x`.
polychrome_status polychrome_triangular_solve(polychrome_analysis analysis,
                                              polychrome_triangle triangle,
                                              polychrome_diagonal diagonal, const void* alpha,
                                              polychrome_array values, polychrome_array b,
                                              polychrome_array x);
/// As polychrome_ilu0_zero_pivot, for the latest solve.
polychrome_status polychrome_triangular_zero_pivot(polychrome_analysis analysis,
                                                   polychrome_array row);

// Dense matrices to CSR or CSC, and back. Both matrices of a call have the same size.

/// The counting step: writes the offsets of `sparse`, and the number of its entries. Waits.
polychrome_status polychrome_nonzeros_create(polychrome_context context,
                                             const polychrome_dense* dense,
                                             const polychrome_sparse* sparse, int64_t* entries,
                                             polychrome_nonzeros* nonzeros);
/// The filling step: writes that many indices, ascending in each line, and values.
polychrome_status polychrome_nonzeros_fill(polychrome_nonzeros nonzeros,
                                           const polychrome_dense* dense, polychrome_array indices,
                                           polychrome_array values);
polychrome_status polychrome_nonzeros_destroy(polychrome_nonzeros nonzeros);

/// Both steps at once. `count` is one integer on the device, or on the host, which waits. It gets
/// the number of nonzeros; if `sparse` has room for fewer, that gets the first ones.
polychrome_status polychrome_dense_to_sparse(polychrome_context context,
                                             const polychrome_dense* dense,
                                             const polychrome_sparse* sparse,
                                             polychrome_array count);
/// Writes every element of `dense`. A line's entries may come in any order, but must not repeat.
polychrome_status polychrome_sparse_to_dense(polychrome_context context,
                                             const polychrome_sparse* sparse,
                                             const polychrome_dense* dense);

// Block compressed rows. Both matrices of a call have the same size, and each has its own base.

/// The first step from CSR: writes the offsets of `bsr`, and the number of its blocks. Waits.
polychrome_status polychrome_csr_count_blocks(polychrome_context context,
                                              const polychrome_sparse* csr,
                                              const polychrome_bsr* bsr, int64_t* blocks);
/// The second: reads those offsets, and writes the indices, ascending, and the values of `bsr`.
/// Entries may come in any order, and repeated ones add up.
polychrome_status polychrome_csr_to_bsr(polychrome_context context, const polychrome_sparse* csr,
                                        const polychrome_bsr* bsr);
/// How many entries polychrome_bsr_to_csr gives. Waits, if the matrix has padding.
polychrome_status polychrome_bsr_count_entries(polychrome_context context,
                                               const polychrome_bsr* bsr, int64_t* entries);
/// Writes to `csr` every element of the blocks, zeros included, but for the padding.
polychrome_status polychrome_bsr_to_csr(polychrome_context context, const polychrome_bsr* bsr,
                                        const polychrome_sparse* csr);
/// Writes y = alpha A x + beta y. The vectors have no padding. With a zero beta, y is never read.
polychrome_status polychrome_bsr_multiply(polychrome_context context, const polychrome_bsr* a,
                                          const void* alpha, polychrome_array x, const void* beta,
                                          polychrome_array y);
/// Sets the diagonal to `*value` in the rows of padding, if the last diagonal block is stored.
polychrome_status polychrome_bsr_pad_diagonal(polychrome_context context, const polychrome_bsr* a,
                                              const void* value);

// Sparse vectors, of any polychrome_type. A negative index is passed over.

/// Writes dense[indices[k] - base] = values[k]. Indices must not repeat.
polychrome_status polychrome_scatter(polychrome_context context, int base, polychrome_array indices,
                                     polychrome_array values, polychrome_array dense);
/// Writes values[k] = dense[indices[k] - base].
polychrome_status polychrome_gather(polychrome_context context, int base, polychrome_array indices,
                                    polychrome_array values, polychrome_array dense);

// Entries in another order. Both matrices of a call have the same size and base. Entries at one
// position stay apart, in their given order. A `permutation` gets the old position of each entry,
// counted from 0 whatever the base; it may be null.

/// Writes the rows + 1 offsets of ascending row indices.
polychrome_status polychrome_compress_rows(polychrome_context context, int64_t rows, int base,
                                           polychrome_array row_indices,
                                           polychrome_array row_offsets);
/// Writes the row index of each entry.
polychrome_status polychrome_expand_rows(polychrome_context context, int64_t rows, int base,
                                         polychrome_array row_offsets,
                                         polychrome_array row_indices);
/// Writes `sparse` from triplets in any order. Each line's indices ascend.
polychrome_status polychrome_coo_to_sparse(polychrome_context context, const polychrome_coo* coo,
                                           const polychrome_sparse* sparse);

/// Sorts each line in place, and its values with it.
polychrome_status polychrome_sparse_sort(polychrome_context context, const polychrome_sparse* a);
polychrome_status polychrome_sparse_sort_pattern(polychrome_context context,
                                                 const polychrome_sparse* a,
                                                 const polychrome_array* permutation);
/// Sorts in place: by row and then column for POLYCHROME_ROW_MAJOR, or by column and then row.
polychrome_status polychrome_coo_sort(polychrome_context context, const polychrome_coo* a,
                                      polychrome_order order);
polychrome_status polychrome_coo_sort_pattern(polychrome_context context, const polychrome_coo* a,
                                              polychrome_order order,
                                              const polychrome_array* permutation);

/// Writes `to` from `from`, of which one is CSR and the other CSC. The arrays of `to`, read in the
/// format of `from`, hold the transpose. Each line's indices ascend.
polychrome_status polychrome_sparse_convert(polychrome_context context,
                                            const polychrome_sparse* from,
                                            const polychrome_sparse* to);
polychrome_status polychrome_sparse_convert_pattern(polychrome_context context,
                                                    const polychrome_sparse* from,
                                                    const polychrome_sparse* to,
                                                    const polychrome_array* permutation);

#ifdef __cplusplus
}
#endif

#endif
