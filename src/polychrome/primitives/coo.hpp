// Putting entries in another order: coordinates (COO) to CSR, sorting, and transposition.
//
// Every call is queued, and none waits. Entries at one position stay apart, in their given order.
// A sort takes fewer than 2^31 - 1 entries. wait.hpp says when bad offsets and indices are
// reported.
#pragma once

#include <polychrome/primitives/arrays.hpp>

namespace polychrome::primitives {

/// Whether a call reports what is wrong inside its arrays.
enum class Contents { checked, unchecked };

/// The row and column of each entry, counted from `base`, in any order.
template <class Span>
struct BasicCooPattern {
  Offset rows = 0;
  Offset columns = 0;
  Span row_indices;
  Span column_indices;
  int base = 0;

  Offset entries() const { return column_indices.size(); }
};

using CooPattern = BasicCooPattern<ConstIndices>;
using MutableCooPattern = BasicCooPattern<Indices>;

/// A CsrPattern whose column indices may change.
struct MutableCsrPattern {
  Offset rows = 0;
  Offset columns = 0;
  ConstIndices row_offsets;
  Indices column_indices;
  int base = 0;
};

/// Ascending row indices to the rows + 1 offsets of CSR. Both count from `base`.
void compress_rows(const Execution& exec, Offset rows, const ConstIndices& row_indices,
                   const Indices& row_offsets, int base = 0, Contents contents = Contents::checked);
/// The reverse.
void expand_rows(const Execution& exec, Offset rows, const ConstIndices& row_offsets,
                 const Indices& row_indices, int base = 0);

/// Triplets in any order to CSR with ascending columns, and the same base.
template <class Scalar>
void coo_to_csr(const Execution& exec, const CooPattern& coo, const ConstArray<Scalar>& values,
                const Indices& row_offsets, const Indices& column_indices,
                const Array<Scalar>& csr_values);

/// Sorts each row by column, in place, and its values with it.
template <class Scalar>
void sort_csr(const Execution& exec, const MutableCsrPattern& csr, const Array<Scalar>& values);
/// The same for a pattern. `permutation` gets the old position of each entry, counted from 0
/// whatever the base. It may be left empty.
void sort_csr_pattern(const Execution& exec, const MutableCsrPattern& csr,
                      const Indices& permutation = {});

/// Sorts in place: by row and then column for Order::row_major, or by column and then row.
template <class Scalar>
void sort_coo(const Execution& exec, const MutableCooPattern& coo, Order order,
              const Array<Scalar>& values);
void sort_coo_pattern(const Execution& exec, const MutableCooPattern& coo, Order order,
                      const Indices& permutation = {});

/// CSR to CSC, which is the CSR of the transpose: columns + 1 offsets, and ascending rows in each
/// column, with the same base. Values are not conjugated.
template <class Scalar>
void csr_to_csc(const Execution& exec, const CsrPattern& csr, const ConstArray<Scalar>& values,
                const Indices& column_offsets, const Indices& row_indices,
                const Array<Scalar>& csc_values);
/// Unchecked, it leaves out an entry whose column is out of range; the last offset then shows how
/// many are left.
void csr_to_csc_pattern(const Execution& exec, const CsrPattern& csr, const Indices& column_offsets,
                        const Indices& row_indices, const Indices& permutation = {},
                        Contents contents = Contents::checked);

}  // namespace polychrome::primitives
