// One level of the hierarchy, and the small jobs that make it.
#pragma once

#include <limits>
#include <memory>

#include <polychrome/linalg/dense_inverse.hpp>
#include <polychrome/linalg/sell_operator.hpp>
#include <polychrome/precond/amg/amg.hpp>
#include <polychrome/precond/amg/smoother.hpp>
#include <polychrome/precond/amg/spectrum.hpp>
#include <polychrome/precond/amg/transfer.hpp>

namespace polychrome::amg {

template <class Scalar>
struct Level {
  /// Collective.
  Level(const LevelGraph& rows, const VectorSpace<Scalar>& vectors, const AmgSettings& settings)
      : space(vectors), summary{rows.partition.global_rows(), rows.global_entries()} {
    const auto& starts = rows.partition.starts();
    for (std::size_t rank = 1; rank < starts.size(); ++rank)
      summary.ranks += starts[rank] > starts[rank - 1] ? 1 : 0;
    rows.comm().all_or_none([&] {
      if (summary.rows <= settings.coarse_rows) return;
      smoother = std::make_shared<ChebyshevSmoother<Scalar>>(space, rows, settings.precision);
    });
  }

  /// Collective. Makes the inverse, or gives it new values. `terms` are dense::inverse()'s.
  void invert(const Matrix<Scalar>& matrix, const ConstArray<Scalar>& terms) {
    const auto inverted = dense::inverse<Scalar>(matrix, part(terms, 0, matrix.rows()));
    if (inverse) {
      inverse->update_values(inverted);
    } else {
      inverse = std::make_shared<SellOperator<Scalar>>(inverted, space);
    }
  }

  /// Does not communicate.
  void link_to(Level& coarser, const LevelGraph& rows, const TransferPair<Single<Scalar>>& pair) {
    transfer = std::make_shared<AlgebraicTransfer<Scalar>>(rows, space.positions(), pair);
    const Index extent = transfer->coarse_extent();
    coarser.r = coarser.space.make_vector();
    coarser.z = allocate_filled(rows.exec, "polychrome::amg::correction",
                                std::max(length(coarser.r), extent), Scalar{0});
  }

  VectorSpace<Scalar> space;
  LevelSummary summary;
  /// The equation of a coarse level. During set-up, r holds what was added up in each diagonal.
  Array<Scalar> r;
  Array<Scalar> z;
  /// Unless the level is small enough to be solved. It holds the matrix for a named one too.
  std::shared_ptr<ChebyshevSmoother<Scalar>> smoother;
  std::shared_ptr<Smoother<Scalar>> named_smoother;
  /// On the last level, unless that is only smoothed.
  SharedOperator<Scalar> inverse;
  /// Unless this is the last level.
  std::shared_ptr<AlgebraicTransfer<Scalar>> transfer;
};

/// Collective.
template <class Scalar>
static Matrix<Scalar> as_matrix(const LevelRows<Scalar>& rows) {
  const GlobalNumbers global(rows.partition, rows.halo);
  const auto local = rows.graph.columns;
  Array<GlobalIndex> columns;
  rows.comm().all_or_none([&] {
    columns = tabulate<GlobalIndex>(
        rows.exec, "polychrome::amg::global_columns", length(local),
        KOKKOS_LAMBDA(Index k) { return global(local(k)); });
  });
  return {rows.comm(), rows.graph.offsets, columns, rows.values, rows.exec};
}

/// Zeroes the rows of a matrix that was just made whose diagonal is only what rounding left of
/// `terms`. Such a row stands for the whole of a singular part, and has nothing to correct.
template <class Scalar>
static void clear_cancelled_rows(const LevelRows<Scalar>& rows, const Scalar* terms) {
  constexpr double rounding = 4 * std::numeric_limits<Real<Scalar>>::epsilon();
  const Graph graph = rows.graph;
  auto* const values = const_cast<Scalar*>(rows.values.data());
  for_each_row(
      rows.exec, "polychrome::amg::clear_rows", graph,
      KOKKOS_LAMBDA(Index row, const Subgroup& subgroup) {
        const double noise = rounding * magnitude(terms[row]);
        bool is_cancelled = false;
        graph.for_each_entry(row, subgroup, [&](Offset k) {
          if (graph.columns(k) == row) is_cancelled = magnitude(values[k]) <= noise;
        });
        if (!subgroup.any(is_cancelled)) return;
        graph.for_each_entry(row, subgroup, [&](Offset k) { values[k] = Scalar{0}; });
      });
}

/// Collective. Vectors with an element for each row, given one for each slot too.
template <class T>
Array<T> with_slots(const LevelGraph& level, const Array<T>& vectors, int count) {
  if (count == 0 || level.comm().size() == 1) return vectors;
  const Offset extent = level.extent();
  const Offset rows = level.rows();
  Array<T> extended;
  level.comm().all_or_none(
      [&] { extended = allocate<T>("polychrome::amg::vectors", extent * count); });
  for (int vector = 0; vector < count; ++vector) {
    Kokkos::deep_copy(level.exec, part(extended, vector * extent, rows),
                      part(vectors, vector * rows, rows));
    level.extend(part(extended, vector * extent, extent));
  }
  return extended;
}

}  // namespace polychrome::amg
