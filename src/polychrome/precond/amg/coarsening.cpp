#include <algorithm>
#include <limits>

#include <polychrome/comm/local_numbers.hpp>
#include <polychrome/graph/pmis.hpp>
#include <polychrome/precond/amg/coarsening.hpp>

namespace polychrome::amg {
namespace {

/// Ranks pool their coarse rows until they have this many: fewer take less time than a message.
constexpr GlobalIndex least_rank_rows = tuning::on_gpu ? 4096 : 64;

/// Marks the entries that are no smaller than a share of their row's largest, once the columns are
/// weighted.
template <class Value>
struct Strength {
  Graph graph;
  const Value* values;
  const double* weights;
  const std::uint8_t* kinds;
  CoarseningRule rule;
  bool is_scalar;
  int first_unknown;
  Index own_rows;
  /// A longer row depends on nothing, since it would fill the coarse matrix.
  Offset hub_length;
  Index* strong_columns;
  std::uint8_t* takes_part;

  KOKKOS_INLINE_FUNCTION void operator()(Index row, const Subgroup& subgroup) const {
    if (is_scalar) {
      // For a constant near-nullspace, only entries that oppose the diagonal tie rows together.
      mark(
          row, subgroup, [&](Index column) { return column != row; },
          [](Value value) { return -real_part(value); });
    } else if (kinds != nullptr) {
      mark(
          row, subgroup, [&](Index column) { return column != row && kinds[column] == kinds[row]; },
          [](Value value) { return magnitude_bound(value); });
    } else {
      const Index begin = row - (first_unknown + row) % rule.block_size;
      const Index end = begin + rule.block_size < own_rows ? begin + rule.block_size : own_rows;
      mark(
          row, subgroup, [&](Index column) { return column < begin || column >= end; },
          [](Value value) { return magnitude_bound(value); });
    }
  }

  template <class MayTie, class Size>
  KOKKOS_FORCEINLINE_FUNCTION void mark(Index row, const Subgroup& subgroup, const MayTie& may_tie,
                                        const Size& size) const {
    const auto tie = [&](Offset k) {
      const double weight = weights[graph.columns(k)];
      return may_tie(graph.columns(k)) && weight > 0 ? size(values[k]) * weight : 0.0;
    };
    double most = 0;
    if (weights[row] > 0) {
      graph.for_each_entry(row, subgroup, [&](Offset k) { most = tie(k) > most ? tie(k) : most; });
    }
    most = subgroup.max(most);
    if (subgroup.leads()) takes_part[row] = most > 0 ? 1 : 0;
    const bool is_hub = graph.offsets(row + 1) - graph.offsets(row) > hub_length;
    const double least = is_hub ? 2 * most : (rule.strength_threshold + 1e-30) * most;
    graph.for_each_entry(row, subgroup, [&](Offset k) {
      const Index column = graph.columns(k);
      // A row that is left to the smoother is a boundary, which the prolongation falls away
      // towards.
      const bool stays = tie(k) >= least || (weights[column] <= 0 && may_tie(column));
      strong_columns[k] = most > 0 && stays ? column : Index{no_index};
    });
  }
};

/// The aggregates that this rank owns: those of a run of ranks, if it is the first with any.
GlobalIndex pooled_share(const RowPartition& roots, GlobalIndex least) {
  const auto& starts = roots.starts();
  const int ranks = roots.comm().size();
  const int rank = roots.comm().rank();
  for (int first = 0, end = 0; first <= rank; first = end) {
    ++end;
    if (starts[end] == starts[first]) continue;
    while (end < ranks && starts[end] - starts[first] < least) ++end;
    if (starts[ranks] - starts[end] < least) end = ranks;
    if (first == rank) return starts[end] - starts[first];
  }
  return 0;
}

Array<std::uint8_t> kinds_of_unknown(const LevelGraph& level, int count) {
  if (count == 1) return {};
  const GlobalNumbers global(level.partition, level.halo);
  return tabulate<std::uint8_t>(
      level.exec, "polychrome::amg::kinds", level.extent(),
      KOKKOS_LAMBDA(Index i) { return static_cast<std::uint8_t>(global(i) % count); });
}

/// Collective. Gives `result`, which has its partition, the local numbers of the global `firsts`,
/// which have an element for each slot to work in.
void number_locally(const LevelGraph& level, const Array<GlobalIndex>& firsts, int width,
                    Coarsening& result) {
  const Execution& exec = level.exec;
  level.extend(firsts);
  Array<GlobalIndex> others;
  level.comm().all_or_none([&] {
    const auto met = LocalNumbers(exec, result.coarse).unknown_among(exec, firsts);
    others = tabulate<GlobalIndex>(
        exec, "polychrome::amg::coarse_numbers", length(met) * width,
        KOKKOS_LAMBDA(Index i) { return met(i / width) + i % width; });
    result.aggregates = LocalNumbers(exec, result.coarse, others).of_each(exec, firsts);
  });
  result.coarse_halo = plan_halo(exec, result.coarse, others);
}

Array<GlobalIndex> global_aggregates(const LevelGraph& level, const Coarsening& coarsening) {
  const GlobalNumbers global(coarsening.coarse, coarsening.coarse_halo);
  const auto local = coarsening.aggregates;
  const Index rows = level.rows();
  return tabulate<GlobalIndex>(
      level.exec, "polychrome::amg::coarse_numbers", level.extent(), KOKKOS_LAMBDA(Index i) {
        return i < rows && local(i) != no_index ? global(local(i)) : GlobalIndex{no_index};
      });
}

/// Collective. Completes `result` with the aggregates, each of which has `width` coarse rows.
void number_coarse_rows(const LevelGraph& level, const Aggregates& aggregates,
                        const std::uint8_t* takes_part, int width, Coarsening& result) {
  const Execution& exec = level.exec;
  const Communicator& comm = level.comm();
  const char* const label = "polychrome::amg::coarse_numbers";
  const GlobalIndex own = width * pooled_share(aggregates.roots, least_rank_rows / width);
  const auto firsts = aggregates.of_row;
  comm.all_or_none([&] {
    if (own >= std::numeric_limits<Index>::max() / 2)
      throw Error("A rank would have 2^30 coarse rows. Use more ranks.");
    for_each(
        exec, label, level.rows(), KOKKOS_LAMBDA(Index row) {
          firsts(row) = takes_part[row] != 0 && firsts(row) != no_index ? firsts(row) * width
                                                                        : GlobalIndex{no_index};
        });
  });
  result.coarse = {comm, static_cast<Index>(own)};
  number_locally(level, firsts, width, result);
}

/// Collective. Gives `result` its strong entries and kinds. Returns whether each row takes part.
template <class Value>
Array<std::uint8_t> find_strong(const ScaledRows<Value>& rows, const CoarseningRule& rule,
                                Coarsening& result) {
  constexpr GlobalIndex hub_factor = 16;
  const RowPartition& partition = rows.partition;
  const GlobalIndex usual_length = divide_up(rows.global_entries(), partition.global_rows());
  Array<std::uint8_t> takes_part;
  rows.comm().all_or_none([&] {
    result.strong = allocate<Index>("polychrome::amg::strong_columns", rows.graph.entries());
    result.kinds = kinds_of_unknown(rows, rule.separate_unknowns());
    takes_part = allocate<std::uint8_t>("polychrome::amg::takes_part", rows.rows());
    for_each_row(
        rows.exec, "polychrome::amg::strength", rows.graph,
        Strength<Value>{rows.graph, rows.values.data(), rows.weights.data(), result.kinds.data(),
                        rule, rule.is_scalar(),
                        static_cast<int>(partition.first_row() % rule.block_size), rows.rows(),
                        hub_factor * usual_length, result.strong.data(), takes_part.data()});
  });
  return takes_part;
}

}  // namespace

template <class Value>
Coarsening coarsen(const ScaledRows<Value>& rows, const CoarseningRule& rule,
                   const ConstArray<Index>& visit_order) {
  Coarsening result{{}, {}, {}, rows.partition, {}};
  const auto takes_part = find_strong(rows, rule, result);
  const Graph strong{rows.graph.offsets, result.strong};
  const Aggregates aggregates =
      rule.is_classical
          ? pick_coarse_points(rows.exec, rows.partition, rows.halo, strong, takes_part)
          : aggregate(rows.exec, rows.partition, rows.halo,
                      {strong, takes_part, rule.block_size, visit_order});
  number_coarse_rows(rows, aggregates, takes_part.data(), rule.coarse_block_size(), result);
  return result;
}

template <class Value>
Coarsening coarsen_like(const Coarsening& chosen, const ScaledRows<Value>& rows,
                        const CoarseningRule& rule) {
  Coarsening result{{}, {}, {}, chosen.coarse, {}};
  find_strong(rows, rule, result);
  Array<GlobalIndex> firsts;
  rows.comm().all_or_none([&] { firsts = global_aggregates(rows, chosen); });
  number_locally(rows, firsts, rule.coarse_block_size(), result);
  return result;
}

#define POLYCHROME_INSTANTIATE(Value)                                           \
  template Coarsening coarsen(const ScaledRows<Value>&, const CoarseningRule&,  \
                              const ConstArray<Index>&);                        \
  template Coarsening coarsen_like(const Coarsening&, const ScaledRows<Value>&, \
                                   const CoarseningRule&);
POLYCHROME_INSTANTIATE(float)
#ifndef POLYCHROME_REAL_ONLY
POLYCHROME_INSTANTIATE(Kokkos::complex<float>)
#endif

}  // namespace polychrome::amg
