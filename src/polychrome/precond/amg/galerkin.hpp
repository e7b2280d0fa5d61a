// The coarse matrix R A P across ranks. Each rank multiplies its own fine rows, and sends what
// falls in other ranks' coarse rows to them.
#pragma once

#include <polychrome/comm/local_numbers.hpp>
#include <polychrome/comm/row_exchange.hpp>
#include <polychrome/precond/amg/prolongation.hpp>
#include <polychrome/sparse/entry_loops.hpp>

namespace polychrome::amg {

/// The matrix of ones that adds to each own row the rows that arrive for it, which follow the own.
template <class Value>
static Csr<Value> merging_matrix(const Execution& exec, const Prolongation<Value>& prolongation) {
  const char* const label = "polychrome::amg::merging";
  const Index rows = prolongation.coarse.own_rows();
  const auto arrivals = prolongation.arrivals;
  const auto targets = gather(exec, label, prolongation.halo.send_rows, arrivals);
  const auto offsets = tabulate<Offset>(
      exec, label, rows + 1,
      KOKKOS_LAMBDA(Index row) { return Offset{row} + count_below(targets, row); });
  const auto columns = allocate<Index>(label, Offset{rows} + length(arrivals));
  for_each(
      exec, label, rows, KOKKOS_LAMBDA(Index row) {
        columns(offsets(row)) = row;
        for (Offset k = offsets(row) + 1; k < offsets(row + 1); ++k)
          columns(k) = rows + arrivals(k - row - 1);
      });
  return {offsets, columns, allocate_filled(exec, label, length(columns), Value{1})};
}

/// The own rows of `partial`, followed by those that arrived. `others` receives the other ranks'
/// rows among their columns, which are numbered after the own.
template <class Value>
static Graph stacked_rows(const Execution& exec, const Prolongation<Value>& prolongation,
                          const Graph& partial, const ConstArray<Offset>& arrived_offsets,
                          const ConstArray<GlobalIndex>& arrived_columns,
                          Array<GlobalIndex>& others) {
  const char* const label = "polychrome::amg::stack";
  const Index rows = prolongation.coarse.own_rows();
  const Offset kept = read_element(exec, partial.offsets, rows);
  const auto foreign = prolongation.foreign;
  const auto used = allocate_filled(exec, label, length(foreign), GlobalIndex{no_index});
  for_each<Offset>(
      exec, label, kept, KOKKOS_LAMBDA(Offset k) {
        const Index other = partial.columns(k) - rows;
        if (other >= 0) used(other) = foreign(other);
      });
  others = LocalNumbers(exec, prolongation.coarse)
               .unknown_among(exec, concatenate<GlobalIndex>(exec, label, used, arrived_columns));
  const LocalNumbers number(exec, prolongation.coarse, others);
  const auto renumbered = number.of_each(exec, used);
  return {tabulate<Offset>(
              exec, label, rows + length(arrived_offsets),
              KOKKOS_LAMBDA(Index row) {
                return row < rows ? partial.offsets(row) : kept + arrived_offsets(row - rows);
              }),
          tabulate<Index, Offset>(
              exec, label, kept + length(arrived_columns), KOKKOS_LAMBDA(Offset k) {
                if (k >= kept) return number(arrived_columns(k - kept));
                const Index column = partial.columns(k);
                return column < rows ? column : renumbered(column - rows);
              })};
}

/// Collective. The same patterns always give the same pattern and halo.
template <class Scalar>
static LevelRows<Scalar> galerkin_product(const LevelRows<Scalar>& fine,
                                          const TransferPair<Single<Scalar>>& transfer) {
  const auto& prolongation = transfer.right;
  const Execution& exec = fine.exec;
  const Communicator& comm = fine.comm();
  const Index rows = prolongation.coarse.own_rows();
  Csr<Scalar> product;
  comm.all_or_none([&] {
    product = TripleProduct<Scalar>{transfer.left.adjoint, fine.csr(), fine.extent(),
                                    prolongation.rows, rows + length(prolongation.foreign)}
                  .compute(exec);
  });
  if (comm.size() == 1) return {{exec, prolongation.coarse, {}, product.graph()}, product.values};

  const HaloPlan& halo = transfer.left.halo;
  const Index slots = length(halo.slot_rows);
  const RowExchange exchange = plan_row_exchange(exec, comm, part(product.offsets, rows, slots + 1),
                                                 {}, slots, halo.sources, halo.destinations);
  GlobalNumbers global(prolongation.coarse, halo);
  global.slots = prolongation.foreign.data();
  const Index* const given_columns = product.columns.data();
  const auto columns = send_entries<GlobalIndex>(
      exchange, exec, comm, KOKKOS_LAMBDA(Offset k) { return global(given_columns[k]); });
  const auto values = send_entries<Scalar>(exchange, exec, comm, product.values);
  Array<GlobalIndex> others;
  comm.all_or_none([&] {
    const Graph stack =
        stacked_rows(exec, prolongation, product.graph(), exchange.offsets, columns, others);
    const auto stacked_values =
        concatenate<Scalar>(exec, "polychrome::amg::stack",
                            part(product.values, 0, stack.entries() - length(values)), values);
    product = {};
    product = TripleProduct<Scalar>{merging_matrix(exec, transfer.left),
                                    {stack.offsets, stack.columns, stacked_values},
                                    rows + length(others)}
                  .compute(exec);
  });
  return {
      {exec, prolongation.coarse, plan_halo(exec, prolongation.coarse, others), product.graph()},
      product.values};
}

}  // namespace polychrome::amg
