// The prolongation of smoothed aggregation (Vanek, Mandel and Brezina, 1996) or of classical
// multigrid, with rows of bounded length.
#pragma once

#include <polychrome/precond/amg/coarsening.hpp>
#include <polychrome/sparse/spgemm/triple_product.hpp>

namespace polychrome::amg {

/// The most aggregates that a row refers to. More would hardly save an iteration.
inline constexpr int full_reach = EvenRun<Index>::size;

/// Near-nullspace vectors one after another, each with the extent() of its level.
template <class Value>
using Vectors = Array<Wide<Value>>;

/// A rank's share of the prolongation P. Value is single precision.
template <class Value>
struct Prolongation {
  RowPartition coarse;
  /// The other ranks' coarse rows that the own fine rows may refer to.
  HaloPlan halo;
  /// For the fine rows and slots. Columns count from the rank's first coarse row, and go on with
  /// `foreign`, which starts with the halo's slots.
  EvenRows<Value> rows = {};
  Array<GlobalIndex> foreign = {};
  /// The conjugate transpose of the own fine rows: a row for each own coarse row and each slot.
  Csr<Value> adjoint = {};
  /// arrivals_by_row() of the halo.
  Array<Index> arrivals = {};
};

/// A level's P, and the matrix whose adjoint restricts. That is P too, or one made from A^H.
template <class Value>
struct TransferPair {
  Prolongation<Value> right;
  /// Only this one needs its adjoint.
  Prolongation<Value> left;
};

/// Collective. Each row keeps the `reach` aggregates or coarse points with the largest weights.
/// Whatever the reach, it maps the coarse vectors to the smoothed fine ones. `coarse_vectors`
/// receives the former, with no slots.
template <class Value>
Prolongation<Value> make_prolongation(const ScaledRows<Value>& rows, const CoarseningRule& rule,
                                      const Coarsening& coarsening, int reach,
                                      const Vectors<Value>& vectors,
                                      Vectors<Value>& coarse_vectors);

/// Collective. This takes much memory, so the caller may first free what it can.
template <class Value>
void add_adjoint(const LevelGraph& fine, Prolongation<Value>& prolongation);

}  // namespace polychrome::amg
