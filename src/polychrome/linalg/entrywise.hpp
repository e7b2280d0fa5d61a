// New matrices from the entries of others, one by one. Every call is collective.
#pragma once

#include <memory>

#include <polychrome/comm/halo.hpp>
#include <polychrome/graph/graph.hpp>
#include <polychrome/linalg/matrix_product.hpp>
#include <polychrome/linalg/pattern.hpp>
#include <polychrome/linalg/submatrix.hpp>

namespace polychrome {

/// A vector with an element for each own column, followed by one for each halo slot.
template <class T>
ConstArray<T> with_halo(const Pattern& pattern, const ConstArray<T>& own) {
  const Communicator& comm = pattern.partition.comm();
  if (comm.size() == 1) return own;
  const Index columns = pattern.column_partition.own_rows();
  Array<T> extended;
  HaloExchange<T> exchange;
  comm.all_or_none([&] {
    extended =
        allocate<T>("polychrome::with_halo", Offset{columns} + length(pattern.halo.slot_rows));
    Kokkos::deep_copy(pattern.exec, part(extended, 0, columns), part(own, 0, columns));
    exchange = {pattern.exec, comm, pattern.halo, {}};
  });
  exchange.extend(pattern.exec, extended);
  pattern.exec.fence();
  return extended;
}

/// The matrix of change(row, column, value). Columns count as those of joined_graph() do, and the
/// result has that graph too.
template <class Scalar, class Change>
static Matrix<Scalar> map_entries(const Matrix<Scalar>& matrix, const Change& change) {
  const char* const label = "polychrome::map_entries";
  auto pattern = matrix.pattern();
  if (pattern->is_split() || pattern->value_order.extent(0) > 0) {
    pattern =
        Submatrix(pattern, Field(pattern->partition), Field(pattern->column_partition)).pattern();
  }
  Graph graph;
  ConstArray<Scalar> given;
  Array<Scalar> values;
  matrix.comm().all_or_none([&] {
    graph = joined_graph(*matrix.pattern());
    given = joined_values(matrix);
    values = allocate<Scalar>(label, graph.entries());
  });
  for_each_row(
      matrix.exec(), label, graph, KOKKOS_LAMBDA(Index row, const Subgroup& subgroup) {
        graph.for_each_entry(
            row, subgroup, [&](Offset k) { values(k) = change(row, graph.columns(k), given(k)); });
      });
  return {pattern, values};
}

/// For map_entries(): factor * of_row(i) * value * of_column(j). A null array is left out.
template <class Scalar>
struct Scaled {
  Real<Scalar> factor;
  const Scalar* of_row;
  const Scalar* of_column = nullptr;

  KOKKOS_INLINE_FUNCTION Scalar operator()(Index row, Index column, Scalar value) const {
    if (of_row != nullptr) value *= of_row[row];
    if (of_column != nullptr) value *= of_column[column];
    return factor * value;
  }
};

/// A + B, as the entries of both.
template <class Scalar>
static Matrix<Scalar> sum_of_matrices(const Matrix<Scalar>& a, const Matrix<Scalar>& b) {
  const char* const label = "polychrome::sum_of_matrices";
  const Execution& exec = a.exec();
  Graph graphs[2];
  Array<Offset> offsets;
  Array<GlobalIndex> columns;
  Array<Scalar> values;
  ConstArray<Scalar> given[2];
  a.comm().all_or_none([&] {
    graphs[0] = joined_graph(*a.pattern());
    graphs[1] = joined_graph(*b.pattern());
    given[0] = joined_values(a);
    given[1] = joined_values(b);
    offsets = allocate<Offset>(label, a.rows() + 1);
    columns = allocate<GlobalIndex>(label, a.entries() + b.entries());
    values = allocate<Scalar>(label, a.entries() + b.entries());
  });
  const auto of_a = graphs[0].offsets;
  const auto of_b = graphs[1].offsets;
  for_each(
      exec, label, a.rows() + 1,
      KOKKOS_LAMBDA(Index row) { offsets(row) = of_a(row) + of_b(row); });
  for (int term = 0; term < 2; ++term) {
    const Graph graph = graphs[term];
    const auto source = given[term];
    const GlobalNumbers global(a.column_partition(), (term == 0 ? a : b).halo());
    for_each_row(
        exec, label, graph, KOKKOS_LAMBDA(Index row, const Subgroup& subgroup) {
          const Offset shift = term == 0 ? of_b(row) : of_a(row + 1);
          graph.for_each_entry(row, subgroup, [&](Offset k) {
            columns(k + shift) = global(graph.columns(k));
            values(k + shift) = source(k);
          });
        });
  }
  return {a.comm(), offsets, columns, values, exec, {0, a.columns()}};
}

}  // namespace polychrome
