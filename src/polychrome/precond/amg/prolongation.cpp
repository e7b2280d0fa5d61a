#include <limits>

#include <polychrome/comm/local_numbers.hpp>
#include <polychrome/comm/row_exchange.hpp>
#include <polychrome/precond/amg/adjoint.hpp>
#include <polychrome/precond/amg/classical_weights.hpp>
#include <polychrome/precond/amg/vector_weights.hpp>
#include <polychrome/sparse/entry_loops.hpp>

namespace polychrome::amg {
namespace {

template <class Value>
void weigh_constants(const ScaledRows<Value>& rows, const Coarsening& coarsening, int reach,
                     const EvenRows<Value>& result) {
  for_each(rows.exec, "polychrome::amg::weigh_constants", rows.rows(),
           ConstantWeights<Value>{{rows.graph.offsets.data(), coarsening.strong.data(),
                                   rows.values.data(), coarsening.aggregates.data()},
                                  rows.graph.columns.data(),
                                  coarsening.kinds.data(),

                                  reach,
                                  reinterpret_cast<EvenRun<Index>*>(result.columns.data()),
                                  reinterpret_cast<EvenRun<Value>*>(result.values.data())});
}

/// Collective.
template <class Value>
void weigh_vectors(const ScaledRows<Value>& rows, const Coarsening& coarsening, int count,
                   int reach, const Vectors<Value>& vectors, const Prolongation<Value>& result,
                   Vectors<Value>& coarse_vectors) {
  const VectorSet<Wide<Value>> fine{vectors.data(), rows.extent()};
  const auto inverses = factor_aggregates(rows, coarsening, result, count, fine, coarse_vectors);
  // Adding the weak entries to the diagonal would preserve constants alone, so all entries count.
  const VectorWeights<Value> kernel{
      {rows.graph.offsets.data(), rows.graph.columns.data(), rows.values.data(),
       coarsening.aggregates.data()},
      rows.weights.data(),
      count,
      fine,
      {inverses.data(), static_cast<Offset>(inverses.extent(0)) / count},

      reach,
      result.rows.columns.data(),
      result.rows.values.data()};
  for_each(
      rows.exec, "polychrome::amg::choose_aggregates", rows.rows(),
      KOKKOS_LAMBDA(Index row) { kernel.choose(row); });
  for_each(
      rows.exec, "polychrome::amg::weigh_vectors", rows.rows() * full_reach,
      KOKKOS_LAMBDA(Index i) { kernel.weigh(i / full_reach, i % full_reach); });
}

std::vector<Neighbour> times(std::vector<Neighbour> neighbours, int factor) {
  for (Neighbour& neighbour : neighbours) neighbour.count *= factor;
  return neighbours;
}

/// Collective. Fills in the rows for the fine level's slots.
template <class Value>
void fetch_rows(const LevelGraph& fine, Prolongation<Value>& result) {
  const Execution& exec = fine.exec;
  const int width = result.rows.width;
  const auto columns = result.rows.columns;
  const auto values = result.rows.values;
  const auto sent = fine.halo.send_rows;
  const auto to = times(fine.halo.destinations, width);
  const auto from = times(fine.halo.sources, width);
  const GlobalNumbers global(result.coarse, result.halo);
  const auto fetched_columns = exchange_values<GlobalIndex>(
      exec, fine.comm(), to, from, KOKKOS_LAMBDA(Index i) {
        const Index column = columns(sent(i / width) * width + i % width);
        return column == no_index ? GlobalIndex{no_index} : global(column);
      });
  const auto fetched_values = exchange_values<Value>(
      exec, fine.comm(), to, from,
      KOKKOS_LAMBDA(Index i) { return values(sent(i / width) * width + i % width); });
  fine.comm().all_or_none([&] {
    const auto known = result.halo.slot_rows;
    result.foreign = concatenate<GlobalIndex>(
        exec, "polychrome::amg::foreign", known,
        LocalNumbers(exec, result.coarse, known).unknown_among(exec, fetched_columns));
    const LocalNumbers local(exec, result.coarse, result.foreign);
    const Offset first = Offset{fine.rows()} * width;
    const Index count = length(fetched_values);
    Kokkos::deep_copy(exec, part(columns, first, count), local.of_each(exec, fetched_columns));
    Kokkos::deep_copy(exec, part(values, first, count), fetched_values);
  });
}

/// Collective. Renumbers the own rows' columns, which may be any of `foreign`, for a halo of those.
template <class Value>
void widen_halo(const LevelGraph& fine, Prolongation<Value>& result) {
  result.halo = plan_halo(fine.exec, result.coarse, result.foreign);
  Array<Index> slots;
  fine.comm().all_or_none([&] {
    slots = halo_slots(fine.exec, result.halo, result.foreign);
    result.arrivals = arrivals_by_row(fine.exec, result.halo, result.coarse.own_rows());
  });
  const Index own = result.coarse.own_rows();
  const auto columns = result.rows.columns;
  for_each(
      fine.exec, "polychrome::amg::widen_halo", fine.rows() * result.rows.width,
      KOKKOS_LAMBDA(Index k) {
        if (columns(k) >= own) columns(k) = own + slots(columns(k) - own);
      });
}

/// Collective.
template <class Value>
void weigh_classically(const ScaledRows<Value>& rows, const Coarsening& coarsening, int reach,
                       Prolongation<Value>& result) {
  const char* const label = "polychrome::amg::weigh_classically";
  const auto pass = [&](const EvenRows<Value>& first) {
    for_each(rows.exec, label, rows.rows(),
             ClassicalWeights<Value>{{rows.graph.offsets.data(), coarsening.strong.data(),
                                      rows.values.data(), coarsening.aggregates.data()},
                                     rows.graph.columns.data(),
                                     rows.weights.data(),
                                     reach,
                                     reinterpret_cast<const EvenRun<Index>*>(first.columns.data()),
                                     reinterpret_cast<const EvenRun<Value>*>(first.values.data()),
                                     reinterpret_cast<EvenRun<Index>*>(result.rows.columns.data()),
                                     reinterpret_cast<EvenRun<Value>*>(result.rows.values.data())});
  };
  pass({});
  if (rows.comm().size() > 1) fetch_rows(rows, result);
  const EvenRows<Value> first = result.rows;
  rows.comm().all_or_none([&] {
    result.rows.columns = allocate<Index>(label, length(first.columns));
    result.rows.values = allocate<Value>(label, length(first.values));
  });
  pass(first);
  if (rows.comm().size() > 1) widen_halo(rows, result);
}

template <class Value>
double largest_of(const Execution& exec, const Array<Value>& values) {
  return max_of(
      exec, "polychrome::amg::largest_weight", length(values), 1.0,
      KOKKOS_LAMBDA(Index k) { return double{magnitude_bound(values(k))}; });
}

}  // namespace

template <class Value>
Prolongation<Value> make_prolongation(const ScaledRows<Value>& rows, const CoarseningRule& rule,
                                      const Coarsening& coarsening, int reach,
                                      const Vectors<Value>& vectors,
                                      Vectors<Value>& coarse_vectors) {
  const char* const label = "polychrome::amg::prolongation";
  const Execution& exec = rows.exec;
  const int width = full_reach * std::max(rule.vectors, 1);
  Prolongation<Value> result{coarsening.coarse, coarsening.coarse_halo};
  rows.comm().all_or_none([&] {
    const Offset places = Offset{std::max(rows.extent(), length(rows.halo.send_rows))} * width;
    if (places >= std::numeric_limits<Index>::max())
      throw Error("A rank's prolongation would have 2^31 entries. Use more ranks.");
    result.rows = {width, allocate<Index>(label, Offset{rows.extent()} * width),
                   allocate<Value>(label, Offset{rows.extent()} * width)};
    result.arrivals = arrivals_by_row(exec, result.halo, result.coarse.own_rows());
  });
  if (rule.is_classical) {
    weigh_classically(rows, coarsening, reach, result);
  } else if (rule.vectors == 0) {
    weigh_constants(rows, coarsening, reach, result.rows);
  } else {
    weigh_vectors(rows, coarsening, rule.vectors, reach, vectors, result, coarse_vectors);
  }
  if (rows.comm().size() > 1) fetch_rows(rows, result);
  if (tuning::on_gpu) result.rows.largest = largest_of(exec, result.rows.values);
  return result;
}

template <class Value>
void add_adjoint(const LevelGraph& fine, Prolongation<Value>& prolongation) {
  fine.comm().all_or_none([&] {
    prolongation.adjoint =
        adjoint_of(fine.exec, prolongation.rows, fine.rows(),
                   prolongation.coarse.own_rows() + length(prolongation.halo.slot_rows));
  });
}

#define POLYCHROME_INSTANTIATE(Value)                                                             \
  template Prolongation<Value> make_prolongation(const ScaledRows<Value>&, const CoarseningRule&, \
                                                 const Coarsening&, int, const Vectors<Value>&,   \
                                                 Vectors<Value>&);                                \
  template void add_adjoint(const LevelGraph&, Prolongation<Value>&);
POLYCHROME_INSTANTIATE(float)
#ifndef POLYCHROME_REAL_ONLY
POLYCHROME_INSTANTIATE(Kokkos::complex<float>)
#endif

}  // namespace polychrome::amg
