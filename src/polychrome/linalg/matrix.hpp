// A square sparse matrix whose rows are spread over ranks, in the caller's order.
#pragma once

#include <polychrome/comm/halo.hpp>
#include <polychrome/sparse/csr.hpp>

namespace polychrome {

/// The entries whose columns belong to other ranks, for the rows that have any.
template <class Scalar, class Column>
struct ExternalBlock {
  /// The own row of each row of `entries`, ascending.
  ConstArray<Index> rows;
  Csr<Scalar, Column> entries;
};

/// Constructors are collective, and answer bad input with a CollectiveError. Copies share storage.
template <class Scalar>
class Matrix {
 public:
  /// From this rank's rows, with global columns. Rank 0 has the first rows, rank 1 the next, ...
  Matrix(const Communicator& comm, const ConstArray<Offset>& row_offsets,
         const ConstArray<GlobalIndex>& global_columns, const ConstArray<Scalar>& values,
         const Execution& exec = {});

  /// From rows that are already split by the owner of the column. Nothing is copied.
  Matrix(const Communicator& comm, const Csr<Scalar>& own,
         const ExternalBlock<Scalar, GlobalIndex>& external, const Execution& exec = {});

  const Execution& exec() const { return exec_; }
  const Communicator& comm() const { return partition_.comm(); }
  const RowPartition& partition() const { return partition_; }
  Index rows() const { return own_.rows(); }
  Offset entries() const { return own_.entries() + external_.entries.entries(); }

  /// Columns are own rows.
  const Csr<Scalar>& own() const { return own_; }
  /// Columns are halo slots.
  const ExternalBlock<Scalar, Index>& external() const { return external_; }
  const HaloPlan& halo() const { return halo_; }

 private:
  void connect(const ExternalBlock<Scalar, GlobalIndex>& external);

  Execution exec_;
  RowPartition partition_;
  Csr<Scalar> own_;
  ExternalBlock<Scalar, Index> external_;
  HaloPlan halo_;
};

}  // namespace polychrome
