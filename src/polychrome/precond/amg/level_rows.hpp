// A level's square matrix as the set-up holds it: each rank's whole rows, with local columns.
#pragma once

#include <polychrome/comm/halo.hpp>
#include <polychrome/linalg/matrix_product.hpp>
#include <polychrome/sparse/csr.hpp>

namespace polychrome::amg {

struct LevelGraph {
  Execution exec;
  RowPartition partition;
  HaloPlan halo;
  /// Columns count from the rank's first row, and go on with the halo's slots.
  Graph graph;

  const Communicator& comm() const { return partition.comm(); }
  Index rows() const { return partition.own_rows(); }
  /// The rows and the slots.
  Index extent() const { return rows() + length(halo.slot_rows); }

  /// Collective.
  GlobalIndex global_entries() const {
    return comm().reduce(Reduction::sum, GlobalIndex{graph.entries()});
  }

  /// Collective. Fills the slots of a vector of extent().
  template <class T>
  void extend(const Array<T>& vector) const {
    HaloExchange<T> exchange;
    comm().all_or_none([&] { exchange = {exec, comm(), halo, {}}; });
    exchange.extend(exec, vector);
  }
};

template <class Scalar>
struct LevelRows : LevelGraph {
  ConstArray<Scalar> values;

  Csr<Scalar> csr() const { return {graph.offsets, graph.columns, values}; }
};

/// Collective.
template <class Scalar>
LevelRows<Scalar> rows_of(const Matrix<Scalar>& matrix) {
  LevelRows<Scalar> rows{{matrix.exec(), matrix.partition(), matrix.halo(), {}}, {}};
  matrix.comm().all_or_none([&] {
    rows.graph = joined_graph(*matrix.pattern());
    rows.values = joined_values(matrix);
  });
  return rows;
}

/// The rows, each over its divisor, which is all that coarsening reads. Value is single precision.
template <class Value>
struct ScaledRows : LevelRows<Value> {
  /// For the rows and the slots: one over the root of the diagonal's magnitude. It is negated where
  /// the smoother alone will deal with the row, and zero where the row has nothing else.
  ConstArray<double> weights;
};

/// What a level's unknowns are, and how they are gathered.
struct CoarseningRule {
  double strength_threshold = 0;
  int block_size = 1;
  /// The number of near-nullspace vectors. With none, each unknown of a node has a constant.
  int vectors = 0;
  /// Whether some of the rows are the coarse ones, in place of aggregates. It is then scalar.
  bool is_classical = false;

  bool is_scalar() const { return block_size == 1 && vectors == 0; }
  int coarse_block_size() const { return vectors > 0 ? vectors : block_size; }
  /// The kinds of unknown that the prolongation keeps apart.
  int separate_unknowns() const { return vectors > 0 ? 1 : block_size; }
};

}  // namespace polychrome::amg
