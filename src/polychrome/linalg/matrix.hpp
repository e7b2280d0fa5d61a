// A sparse matrix whose rows are spread over ranks, in the caller's order.
#pragma once

#include <memory>
#include <optional>
#include <utility>

#include <polychrome/comm/row_partition.hpp>
#include <polychrome/linalg/given_arrays.hpp>
#include <polychrome/sparse/csr.hpp>

namespace polychrome {

// Parts of the library that its interface passes on, but does not show.
struct HaloPlan;
struct Pattern;
template <class Scalar>
class VectorSpace;

/// How to read the arrays that a matrix is made from.
struct MatrixForm {
  /// 0 or 1: the first offset, row and column.
  int base = 0;
  /// This rank's share of the columns, if it is not that of the rows.
  std::optional<Index> own_columns = std::nullopt;
};

/// The entries whose columns belong to other ranks, for the rows that have any.
template <class Scalar, class Column>
struct ExternalBlock {
  /// The own row of each row of `entries`, ascending.
  ConstArray<Index> rows;
  Csr<Scalar, Column> entries;
};

/// Constructors are collective, and answer bad input with a CollectiveError. A matrix shares the
/// arrays that it was given, and never writes to them. Copies share storage.
template <class Scalar>
class Matrix {
 public:
  /// From this rank's rows, with global columns. Rank 0 has the first rows, rank 1 the next, ...
  /// Columns may come in any order, and repeated entries add up.
  Matrix(const Communicator& comm, const IndexArray& row_offsets, const IndexArray& global_columns,
         const ConstArray<Scalar>& values, const Execution& exec = {}, const MatrixForm& form = {});

  /// From a KokkosSparse::CrsMatrix of this rank's rows, whose columns are global.
  template <class Crs, class = decltype(std::declval<const Crs&>().graph.row_map)>
  Matrix(const Communicator& comm, const Crs& crs, const Execution& exec = {},
         std::optional<Index> own_columns = std::nullopt)
      : Matrix(comm, crs.graph.row_map, crs.graph.entries, crs.values, exec,
               {0, comm.size() == 1 ? own_columns.value_or(crs.numCols()) : own_columns}) {
    check_global_columns(crs.numCols());
  }

  /// From the rows of a square matrix that are already split by the owner of the column. Nothing
  /// is copied, and the values are not read.
  Matrix(const Communicator& comm, const Csr<Scalar>& own,
         const ExternalBlock<Scalar, GlobalIndex>& external, const Execution& exec = {});

  /// From values that are known to suit the pattern. Collective.
  Matrix(std::shared_ptr<const Pattern> pattern, const ConstArray<Scalar>& values);

  /// Collective. The same pattern and halo with other values, in the order first given.
  Matrix with_values(const ConstArray<Scalar>& values) const;

  /// Collective. The same matrix, with any copy of shared values made again from them.
  Matrix refreshed() const;

  /// The same matrix, with its work queued on `other`. Waits for the work queued so far.
  Matrix on(const Execution& other) const;

  const Execution& exec() const;
  const Communicator& comm() const { return partition().comm(); }
  const RowPartition& partition() const;
  const RowPartition& column_partition() const;
  /// This rank's share of the rows, and of the columns.
  Index rows() const { return partition().own_rows(); }
  Index columns() const { return column_partition().own_rows(); }
  /// Whether every rank has as many columns as rows.
  bool is_square() const { return partition().starts() == column_partition().starts(); }
  /// This rank's entries, repeats included: the length that with_values() takes.
  Offset entries() const;
  /// The number by which the caller knows the first row, for messages.
  int base() const;

  /// Columns count from this rank's first, and are no_index where another rank owns them. The
  /// arrays may be the caller's, so whoever keeps them must keep pattern() too.
  const Csr<Scalar>& own() const { return own_; }
  /// Columns are halo slots.
  const ExternalBlock<Scalar, Index>& external() const { return external_; }
  const HaloPlan& halo() const;
  const std::shared_ptr<const Pattern>& pattern() const { return pattern_; }

  /// The diagonal of a square matrix, in natural order. Does not communicate.
  Array<Scalar> diagonal() const;

  /// Collective. Whether the matrix is its own conjugate transpose, to rounding.
  bool is_hermitian() const;
  /// Collective. About the share of a typical row that differs from its column. It leaves out the
  /// columns of rows that have only a diagonal, as a Dirichlet condition leaves them.
  double asymmetry() const;

 private:
  void check_global_columns(GlobalIndex stated) const;
  void copy_external_values();

  std::shared_ptr<const Pattern> pattern_;
  Csr<Scalar> own_;
  ExternalBlock<Scalar, Index> external_;
};

}  // namespace polychrome
