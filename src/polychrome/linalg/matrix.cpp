#include <limits>

#include <polychrome/core/parallel.hpp>
#include <polychrome/linalg/matrix.hpp>

namespace polychrome {
namespace {

struct RowRange {
  GlobalIndex begin;
  GlobalIndex end;

  KOKKOS_INLINE_FUNCTION bool contains(GlobalIndex row) const { return row >= begin && row < end; }
};

RowRange own_range(const RowPartition& partition) {
  return {partition.first_row(), partition.starts()[partition.comm().rank() + 1]};
}

template <class Scalar, class Column>
void check_offsets(const Execution& exec, const Csr<Scalar, Column>& matrix) {
  constexpr Offset index_limit = std::numeric_limits<Index>::max();
  const auto offsets = matrix.offsets;
  const Offset entries = matrix.entries();
  if (offsets.extent(0) >= static_cast<std::size_t>(index_limit)) {
    throw Error(message("A rank can own fewer than 2^31 rows, not ", offsets.extent(0) - 1, "."));
  }
  if (matrix.values.extent(0) != matrix.columns.extent(0)) {
    throw Error(
        message("There are ", entries, " columns but ", matrix.values.extent(0), " values."));
  }
  const Offset first = length(offsets) > 0 ? read_element(exec, offsets, 0) : 0;
  const Offset last = length(offsets) > 0 ? read_element(exec, offsets, matrix.rows()) : 0;
  if (first != 0 || last != entries) {
    throw Error(message("The row offsets run from ", first, " to ", last, ", not from 0 to ",
                        entries, ", the number of entries."));
  }
  const Index bad_row = find_first(
      exec, "polychrome::matrix::check_offsets", matrix.rows(),
      KOKKOS_LAMBDA(Index row) { return offsets(row + 1) < offsets(row); });
  if (bad_row != no_index)
    throw Error(message("The row offsets decrease after row ", bad_row, "."));
}

/// Throws unless the matrix is well formed, with each column in `allowed` and not in `excluded`.
template <class Scalar, class Column>
void check_csr(const Execution& exec, const Csr<Scalar, Column>& matrix, RowRange allowed,
               RowRange excluded = {0, 0}) {
  check_offsets(exec, matrix);
  const auto offsets = matrix.offsets;
  const auto columns = matrix.columns;
  const Offset bad_entry = find_first(
      exec, "polychrome::matrix::check_columns", matrix.entries(), KOKKOS_LAMBDA(Offset entry) {
        return !allowed.contains(columns(entry)) || excluded.contains(columns(entry));
      });
  if (bad_entry == no_index) return;
  const Index bad_row = find_first(
      exec, "polychrome::matrix::find_row", matrix.rows(),
      KOKKOS_LAMBDA(Index row) { return offsets(row + 1) > bad_entry; });
  const GlobalIndex column = read_element(exec, columns, bad_entry);
  throw Error(message(
      "Row ", bad_row, " has column ", column, ", which is ",
      allowed.contains(column) ? "not external." : message("not in 0 to ", allowed.end - 1, ".")));
}

void check_external_rows(const Execution& exec, const ConstArray<Index>& rows, Index expected,
                         Index own_rows) {
  const Index bad = find_first(
      exec, "polychrome::matrix::check_external_rows", length(rows), KOKKOS_LAMBDA(Index i) {
        return rows(i) <= (i == 0 ? no_index : rows(i - 1)) || rows(i) >= own_rows;
      });
  if (length(rows) != expected || bad != no_index) {
    throw Error(message("The external block must list ", expected, " ascending rows below ",
                        own_rows, "."));
  }
}

/// The entries of the listed rows whose columns are inside `own`, or else outside it.
template <class Column, class Scalar, class RowAt>
Csr<Scalar, Column> select_entries(const Execution& exec, const Csr<Scalar, GlobalIndex>& matrix,
                                   Index rows, const RowAt& row_at, RowRange own, bool inside) {
  const auto offsets = offsets_of<Offset>(
      exec, "polychrome::matrix::offsets", rows, KOKKOS_LAMBDA(Index i) {
        Offset count = 0;
        for (Offset k = matrix.offsets(row_at(i)); k < matrix.offsets(row_at(i) + 1); ++k) {
          count += own.contains(matrix.columns(k)) == inside ? 1 : 0;
        }
        return count;
      });
  const Offset entries = read_element(exec, offsets, rows);
  const auto columns = allocate<Column>("polychrome::matrix::columns", entries);
  const auto values = allocate<Scalar>("polychrome::matrix::values", entries);
  for_each(
      exec, "polychrome::matrix::select_entries", rows, KOKKOS_LAMBDA(Index i) {
        Offset next = offsets(i);
        for (Offset k = matrix.offsets(row_at(i)); k < matrix.offsets(row_at(i) + 1); ++k) {
          if (own.contains(matrix.columns(k)) != inside) continue;
          columns(next) = static_cast<Column>(matrix.columns(k) - (inside ? own.begin : 0));
          values(next++) = matrix.values(k);
        }
      });
  return {offsets, columns, values};
}

struct EveryRow {
  KOKKOS_INLINE_FUNCTION Index operator()(Index i) const { return i; }
};

template <class Scalar>
ExternalBlock<Scalar, GlobalIndex> select_external(const Execution& exec,
                                                   const Csr<Scalar, GlobalIndex>& matrix,
                                                   RowRange own) {
  const auto rows = indices_where(
      exec, "polychrome::matrix::external_rows", matrix.rows(), KOKKOS_LAMBDA(Index row) {
        for (Offset entry = matrix.offsets(row); entry < matrix.offsets(row + 1); ++entry) {
          if (!own.contains(matrix.columns(entry))) return true;
        }
        return false;
      });
  return {rows, select_entries<GlobalIndex>(exec, matrix, length(rows), rows, own, false)};
}

}  // namespace

template <class Scalar>
Matrix<Scalar>::Matrix(const Communicator& comm, const ConstArray<Offset>& row_offsets,
                       const ConstArray<GlobalIndex>& global_columns,
                       const ConstArray<Scalar>& values, const Execution& exec)
    : exec_(exec), partition_(comm, Graph{row_offsets, {}}.rows()) {
  const Csr<Scalar, GlobalIndex> given{row_offsets, global_columns, values};
  ExternalBlock<Scalar, GlobalIndex> external;
  comm.all_or_none([&] {
    check_csr(exec, given, {0, partition_.global_rows()});
    own_ =
        select_entries<Index>(exec, given, given.rows(), EveryRow{}, own_range(partition_), true);
    external = select_external(exec, given, own_range(partition_));
  });
  connect(external);
}

template <class Scalar>
Matrix<Scalar>::Matrix(const Communicator& comm, const Csr<Scalar>& own,
                       const ExternalBlock<Scalar, GlobalIndex>& external, const Execution& exec)
    : exec_(exec), partition_(comm, own.rows()), own_(own) {
  comm.all_or_none([&] {
    check_csr(exec, own, {0, own.rows()});
    check_csr(exec, external.entries, {0, partition_.global_rows()}, own_range(partition_));
    check_external_rows(exec, external.rows, external.entries.rows(), own.rows());
  });
  connect(external);
}

template <class Scalar>
void Matrix<Scalar>::connect(const ExternalBlock<Scalar, GlobalIndex>& external) {
  const auto& entries = external.entries;
  const GlobalIndex most = comm().reduce(Reduction::max, entries.entries());
  if (most >= std::numeric_limits<Index>::max()) {
    throw CollectiveError(message("A rank has ", most, " entries in other ranks' columns; ",
                                  "the limit is 2^31 - 2."));
  }
  halo_ = plan_halo(exec_, partition_, entries.columns);
  comm().all_or_none([&] {
    external_ = {external.rows,
                 {entries.offsets, halo_slots(exec_, halo_, entries.columns), entries.values}};
  });
}

#define POLYCHROME_INSTANTIATE(Scalar) template class Matrix<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
