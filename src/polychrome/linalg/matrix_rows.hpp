// A matrix's own and external entries as one set of rows, without a copy.
#pragma once

#include <polychrome/backend/scratch.hpp>
#include <polychrome/graph/graph.hpp>
#include <polychrome/linalg/pattern.hpp>

namespace polychrome {

/// Columns count from this rank's first, and go on with the halo's slots.
template <class Scalar>
struct MatrixRows {
  Csr<Scalar> own;
  Csr<Scalar> external;
  Index own_columns;
  /// Each row's number in `external`, or no_index. Null if that has no rows.
  const Index* external_row;

  /// Calls visit(column, value) for this member's share of the entries of `row`.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_entry(Index row, const Subgroup& subgroup,
                                                  const Visit& visit) const {
    visit_block(own, row, 0, subgroup, visit);
    if (external_row != nullptr && external_row[row] != no_index) {
      visit_block(external, external_row[row], own_columns, subgroup, visit);
    }
  }

 private:
  template <class Visit>
  static KOKKOS_FORCEINLINE_FUNCTION void visit_block(const Csr<Scalar>& block, Index row,
                                                      Index first_column, const Subgroup& subgroup,
                                                      const Visit& visit) {
    const Offset end = block.offsets(row + 1);
    for (Offset k = block.offsets(row) + subgroup.member(); k < end; k += subgroup.size()) {
      const Index column = block.columns(k);
      const Scalar value = block.values(k);
      if (column != no_index) visit(first_column + column, value);
    }
  }
};

/// Queues body(rows, row, subgroup) for each row of `matrix`. Does not communicate.
template <class Scalar, class Body>
static void for_each_matrix_row(const char* label, const Matrix<Scalar>& matrix, const Body& body) {
  const Execution& exec = matrix.exec();
  const ConstArray<Index> listed = matrix.external().rows;
  const Scratch<Index> memory(exec, length(listed) > 0 ? matrix.rows() : 0);
  const Array<Index> numbers = memory.view();
  if (length(listed) > 0) Kokkos::deep_copy(exec, numbers, no_index);
  for_each(exec, label, length(listed), KOKKOS_LAMBDA(Index i) { numbers(listed(i)) = i; });
  const MatrixRows<Scalar> rows{matrix.own(), matrix.external().entries, matrix.columns(),
                                length(listed) > 0 ? numbers.data() : nullptr};
  for_each_row(
      exec, label, matrix.own().graph(),
      KOKKOS_LAMBDA(Index row, const Subgroup& subgroup) { body(rows, row, subgroup); });
}

}  // namespace polychrome
