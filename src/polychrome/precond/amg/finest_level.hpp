// Turns the caller's matrix into the finest level: maybe moved to the order of its product, and
// maybe scaled.
#pragma once

#include <polychrome/graph/locality.hpp>
#include <polychrome/precond/amg/row_measures.hpp>

namespace polychrome::amg {

enum class Scaling {
  none,
  /// Each row is divided by its diagonal.
  rows,
  /// Rows and columns are each divided by the root of the diagonal's magnitude.
  symmetric
};

/// Collective.
template <class Scalar>
static bool has_even_diagonal(const MeasuredRows<Scalar>& rows) {
  constexpr double harmless_ratio = 4;
  const auto diagonal = rows.diagonal;
  Kokkos::MinMaxScalar<double> range{};
  Kokkos::parallel_reduce(
      "polychrome::amg::diagonal_range", Range(rows.exec, 0, rows.rows()),
      KOKKOS_LAMBDA(Index row, Kokkos::MinMaxScalar<double> & seen) {
        const double size = magnitude_bound(diagonal(row));
        seen.min_val = size < seen.min_val ? size : seen.min_val;
        seen.max_val = size > seen.max_val ? size : seen.max_val;
      },
      Kokkos::MinMax<double>(range));
  double most[] = {range.max_val, -range.min_val};
  rows.comm().reduce(Reduction::max, most, 2);
  return most[0] <= harmless_ratio * -most[1];
}

/// Collective. `symmetric` if that brings the row sums much nearer to zero. Otherwise `rows` if
/// some entry far outweighs the diagonal of its column.
template <class Scalar>
static Scaling suggested_scaling(const MeasuredRows<Scalar>& rows) {
  using Pair = Kokkos::complex<double>;
  if (has_even_diagonal(rows)) return Scaling::none;
  const Graph graph = rows.graph;
  const Scalar* const values = rows.values.data();
  const double* const weights = rows.scaled.weights.data();
  Array<Pair> verdicts;
  rows.comm().all_or_none(
      [&] { verdicts = allocate<Pair>("polychrome::amg::votes", rows.rows()); });
  // The real part is a row's vote for symmetric scaling, and the other counts outsized entries.
  for_each_row(
      rows.exec, "polychrome::amg::try_scalings", graph,
      KOKKOS_LAMBDA(Index row, const Subgroup& subgroup) {
        Wide<Scalar> plain{0};
        Wide<Scalar> scaled{0};
        double plain_size = 0;
        double scaled_size = 0;
        Index outsized = 0;
        graph.for_each_entry(row, subgroup, [&](Offset k) {
          const double factor = ::fabs(weights[graph.columns(k)]);
          if (factor == 0) return;
          const auto value = scalar_cast<Wide<Scalar>>(values[k]);
          const double size = magnitude_bound(value);
          plain += value;
          scaled += value * factor;
          plain_size += size;
          scaled_size += size * factor;
          outsized += size * factor * factor > 2 ? 1 : 0;
        });
        const double vote = magnitude_bound(subgroup.sum(plain)) / subgroup.sum(plain_size) -
                            2 * magnitude_bound(subgroup.sum(scaled)) / subgroup.sum(scaled_size);
        outsized = subgroup.sum(outsized);
        if (subgroup.leads()) verdicts(row) = Pair(is_finite(vote) ? vote : 0.0, 1.0 * outsized);
      });
  const auto total = sum_of<Pair>(rows.exec, "polychrome::amg::votes", rows.rows(), verdicts);
  double totals[] = {total.real(), total.imag()};
  rows.comm().reduce(Reduction::sum, totals, 2);
  if (totals[0] > 0) return Scaling::symmetric;
  return totals[1] > 0 ? Scaling::rows : Scaling::none;
}

/// Collective. The matrix with its rows, and maybe its columns, multiplied by `factors`, which this
/// writes. They have the level's extent.
template <class Scalar>
static LevelRows<Scalar> scaled(const MeasuredRows<Scalar>& rows, Scaling scaling,
                                const Array<Scalar>& factors) {
  const char* const label = "polychrome::amg::scale_matrix";
  const Graph graph = rows.graph;
  const auto diagonal = rows.diagonal;
  const auto given = rows.values;
  const bool is_symmetric = scaling == Scaling::symmetric;
  Array<Scalar> values;
  rows.comm().all_or_none([&] { values = allocate<Scalar>(label, graph.entries()); });
  for_each(
      rows.exec, label, rows.rows(), KOKKOS_LAMBDA(Index row) {
        factors(row) = is_symmetric ? scalar_cast<Scalar>(1 / ::sqrt(magnitude(diagonal(row))))
                                    : Scalar{1} / diagonal(row);
      });
  rows.extend(factors);
  for_each_row(
      rows.exec, label, graph, KOKKOS_LAMBDA(Index row, const Subgroup& subgroup) {
        graph.for_each_entry(row, subgroup, [&](Offset k) {
          const Scalar value = factors(row) * given(k);
          values(k) = is_symmetric ? value * factors(graph.columns(k)) : value;
        });
      });
  return {rows, values};
}

/// Each own row and column moves to its place among `positions`. The slots stay as they are, so the
/// global numbers no longer tell which rows are the same. Does not communicate.
template <class Scalar>
static LevelRows<Scalar> rearranged(const LevelRows<Scalar>& rows,
                                    const ConstArray<Index>& positions) {
  const char* const label = "polychrome::amg::rearrange";
  const Execution& exec = rows.exec;
  const Graph graph = rows.graph;
  const Index count = rows.rows();
  const auto order = places_in(exec, positions);
  const RowLengths lengths = graph.lengths();
  const auto offsets = offsets_of<Offset>(
      exec, label, count, KOKKOS_LAMBDA(Index place) { return lengths(order(place)); });
  const auto columns = allocate<Index>(label, graph.entries());
  const auto values = allocate<Scalar>(label, graph.entries());
  const auto given = rows.values;
  const Graph moved{offsets, columns};
  for_each_row(
      exec, label, moved, KOKKOS_LAMBDA(Index place, const Subgroup& subgroup) {
        const Offset shift = graph.offsets(order(place)) - offsets(place);
        moved.for_each_entry(place, subgroup, [&](Offset k) {
          const Index column = graph.columns(k + shift);
          columns(k) = column < count ? positions(column) : column;
          values(k) = given(k + shift);
        });
      });
  HaloPlan halo = rows.halo;
  halo.send_rows = gather(exec, label, positions, halo.send_rows);
  return {{exec, rows.partition, halo, moved}, values};
}

}  // namespace polychrome::amg
