#include <polychrome/comm/row_exchange.hpp>
#include <polychrome/linalg/local_transpose.hpp>
#include <polychrome/linalg/pattern.hpp>
#include <polychrome/linalg/transposition.hpp>
#include <polychrome/parallel/sort.hpp>
#include <polychrome/sparse/entry_loops.hpp>

namespace polychrome {
namespace {

/// Plans the journey of the external entries, and returns the block that they arrive as.
ExternalPattern transpose_external(const Pattern& pattern, Transposition::Plan& plan) {
  const Execution& exec = pattern.exec;
  const Communicator& comm = pattern.partition.comm();
  const HaloPlan& halo = pattern.halo;
  Transposed by_slot;
  comm.all_or_none([&] { by_slot = transpose(exec, pattern.external, length(halo.slot_rows)); });
  plan.external_sources = by_slot.sources;
  plan.exchange = plan_row_exchange(exec, comm, by_slot.graph.offsets, {}, length(halo.slot_rows),
                                    halo.sources, halo.destinations);
  const auto block_rows = by_slot.graph.columns;
  const auto own_rows = pattern.external_rows;
  const GlobalIndex first_row = pattern.partition.first_row();
  const auto columns = send_entries<GlobalIndex>(
      plan.exchange, exec, comm,
      KOKKOS_LAMBDA(Offset k) { return first_row + own_rows(block_rows(k)); });

  ExternalPattern block;
  comm.all_or_none([&] {
    const auto offsets = plan.exchange.offsets;
    const auto asked_rows = halo.send_rows;
    const auto rows = tabulate<Index>(
        exec, "polychrome::transposition::rows", length(columns),
        KOKKOS_LAMBDA(Index k) { return asked_rows(row_of_entry(offsets, k)); });
    plan.arrivals = sorted_order<Index>(exec, rows);
    block =
        group_external(exec, gather(exec, "polychrome::transposition::rows", rows, plan.arrivals),
                       gather(exec, "polychrome::transposition::columns", columns, plan.arrivals));
  });
  return block;
}

}  // namespace

Transposition::Transposition(const Pattern& pattern) {
  const Communicator& comm = pattern.partition.comm();
  Transposed own;
  comm.all_or_none(
      [&] { own = transpose(pattern.exec, pattern.own, pattern.column_partition.own_rows()); });
  plan_.own_sources = own.sources;
  const auto external = comm.size() > 1 ? transpose_external(pattern, plan_) : ExternalPattern{};
  plan_.result = std::make_shared<Pattern>(pattern.exec, comm, own.graph, external,
                                           pattern.partition.own_rows());
}

template <class Scalar>
Matrix<Scalar> Transposition::operator()(const Matrix<Scalar>& matrix) const {
  const Execution& exec = matrix.exec();
  const auto own = matrix.own().values;
  const auto external = matrix.external().entries.values;
  const auto own_sources = plan_.own_sources;
  const auto external_sources = plan_.external_sources;
  const auto arrivals = plan_.arrivals;
  const auto arrived = send_entries<Scalar>(
      plan_.exchange, exec, matrix.comm(),
      KOKKOS_LAMBDA(Offset k) { return external(external_sources(k)); });
  Array<Scalar> values;
  matrix.comm().all_or_none([&] {
    values = tabulate<Scalar, Offset>(
        exec, "polychrome::transposition::values", plan_.result->entries(),
        KOKKOS_LAMBDA(Offset k) {
          const Offset past_own = k - length(own_sources);
          return conjugate(past_own < 0 ? own(own_sources(k)) : arrived(arrivals(past_own)));
        });
  });
  return {plan_.result, values};
}

#define POLYCHROME_INSTANTIATE(Scalar) \
  template Matrix<Scalar> Transposition::operator()(const Matrix<Scalar>&) const;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
