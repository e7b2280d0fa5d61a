#include <limits>

#include <polychrome/backend/call_scope.hpp>
#include <polychrome/linalg/coo_input.hpp>
#include <polychrome/linalg/pattern.hpp>
#include <polychrome/parallel/loops.hpp>
#include <polychrome/parallel/sort.hpp>
#include <polychrome/primitives/coo.hpp>

namespace polychrome {
namespace {

struct GroupedEntries {
  IndexArray offsets;
  IndexArray columns;
  /// Empty if the rows came in order.
  ConstArray<Offset> order;
};

/// Each entry's row among this rank's, counted from `base`.
Array<Index> own_rows_of(const Execution& exec, const IndexArray& row_indices, Index rows,
                         GlobalIndex first_row, int base) {
  const IndexReader given = row_indices.reader();
  const GlobalIndex first = first_row + base;
  const auto own = allocate<Index>("polychrome::coo::rows", row_indices.size());
  const Offset stray = find_first(
      exec, "polychrome::coo::check_rows", row_indices.size(), KOKKOS_LAMBDA(Offset k) {
        const GlobalIndex row = given(k);
        if (row < first || row >= first + rows) return true;
        own(k) = static_cast<Index>(row - first_row);
        return false;
      });
  if (stray == no_index) return own;
  throw Error(message("Entry ", stray + base, " is in row ", read_index(exec, given, stray),
                      ", but this rank owns ",
                      rows == 0 ? "no rows" : message("rows ", first, " to ", first + rows - 1),
                      "."));
}

template <class Integer>
IndexArray columns_in(const Execution& exec, const ConstArray<Index>& order,
                      const IndexReader& columns) {
  return tabulate<Integer>(
      exec, "polychrome::matrix::columns", length(order),
      KOKKOS_LAMBDA(Index k) { return static_cast<Integer>(columns(order(k))); });
}

/// Keeps the order within each row.
GroupedEntries group_by_row(const Execution& exec, Index rows, const ConstArray<Index>& row_of,
                            const IndexArray& columns, int base) {
  const Offset entries = columns.size();
  const auto offsets = allocate<Offset>("polychrome::matrix::offsets", Offset{rows} + 1);
  const Offset descent = find_first(
      exec, "polychrome::coo::check_order", entries,
      KOKKOS_LAMBDA(Offset k) { return k > 0 && row_of(k) < row_of(k - 1); });
  if (descent == no_index) {
    primitives::compress_rows(exec, rows, row_of, offsets, base, primitives::Contents::unchecked);
    return {offsets, columns, {}};
  }
  if (entries >= std::numeric_limits<Index>::max()) {
    throw Error(message("A rank has ", entries,
                        " entries; the limit is 2^31 - 2, unless they come row by row."));
  }
  const auto order = sorted_order<Index>(exec, row_of, rows - 1 + base);
  const auto sorted_rows = gather(exec, "polychrome::coo::sorted_rows", row_of, order);
  primitives::compress_rows(exec, rows, sorted_rows, offsets, base,
                            primitives::Contents::unchecked);
  const IndexReader& given = columns.reader();
  return {offsets,
          given.fits_index() ? columns_in<Index>(exec, order, given)
                             : columns_in<GlobalIndex>(exec, order, given),
          tabulate<Offset>(exec, "polychrome::matrix::value_order", length(order), order)};
}

}  // namespace

void check_counts(Index rows, Offset entries, int base) {
  check_base(base);
  if (rows < 0) throw Error(message("The number of rows is negative: ", rows, "."));
  if (entries < 0) throw Error(message("The number of entries is negative: ", entries, "."));
}

GlobalIndex checked_first_row(const Communicator& comm, Index rows, int base) {
  comm.all_or_none([&] { check_counts(rows, 0, base); });
  return RowPartition(comm, rows).first_row();
}

template <class Scalar>
Matrix<Scalar> matrix_from_coo(const Communicator& comm, Index rows, const IndexArray& row_indices,
                               const IndexArray& columns, const ConstArray<Scalar>& values,
                               const Execution& exec, const MatrixForm& form) {
  const GlobalIndex first_row = checked_first_row(comm, rows, form.base);
  GroupedEntries grouped;
  comm.all_or_none([&] {
    const CallScope scope(exec);
    if (row_indices.size() != columns.size()) {
      throw Error(message("There are ", columns.size(), " columns but ", row_indices.size(),
                          " row indices."));
    }
    grouped = group_by_row(exec, rows, own_rows_of(exec, row_indices, rows, first_row, form.base),
                           columns, form.base);
  });
  return {std::make_shared<Pattern>(exec, comm, grouped.offsets, grouped.columns,
                                    ValueReader(values), form, grouped.order),
          values};
}

#define POLYCHROME_INSTANTIATE(Scalar)                                                           \
  template Matrix<Scalar> matrix_from_coo<Scalar>(const Communicator&, Index, const IndexArray&, \
                                                  const IndexArray&, const ConstArray<Scalar>&,  \
                                                  const Execution&, const MatrixForm&);
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
