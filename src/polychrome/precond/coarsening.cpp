#include <algorithm>
#include <limits>

#include <polychrome/core/hash.hpp>
#include <polychrome/core/scratch.hpp>
#include <polychrome/graph/aggregation.hpp>
#include <polychrome/graph/locality.hpp>
#include <polychrome/precond/coarsening.hpp>
#include <polychrome/sparse/entry_loops.hpp>

namespace polychrome::amg {
namespace {

using Complex = Kokkos::complex<double>;

/// Ranks pool their coarse rows until they have this many: fewer take less time than a message.
constexpr GlobalIndex least_rank_rows = tuning::on_gpu ? 4096 : 512;

/// Within a factor of 1.5 of the magnitude, and exact for real values.
KOKKOS_FORCEINLINE_FUNCTION double size_of(const Complex& value) {
  return ::fabs(value.real()) + ::fabs(value.imag());
}

/// Collective. One over the root of the diagonal, for the own rows and the halo's. It is zero where
/// the rest of the row comes to no more than `dominance` times the diagonal.
Scratch<double> coupled_weights(const LevelRows& rows, double dominance) {
  const Pattern& pattern = *rows.pattern;
  const Communicator& comm = pattern.partition.comm();
  const Graph graph = rows.graph;
  const ValueReader values = rows.values;
  const ValueReader diagonal = rows.diagonal;
  Scratch<double> weights;
  HaloExchange<double> exchange;
  comm.all_or_none([&] {
    weights = {pattern.exec, Offset{graph.rows()} + length(pattern.halo.slot_rows)};
    exchange = {pattern.exec, comm, pattern.halo, {}};
  });
  double* const weight = weights.data();
  sum_rows<double>(
      pattern.exec, "polychrome::amg::weights", graph,
      KOKKOS_LAMBDA(Index row, Offset k) {
        return graph.columns(k) != row ? size_of(values(k)) : 0.0;
      },
      KOKKOS_LAMBDA(Index row, double rest) {
        const double own = size_of(diagonal(row));
        weight[row] = own > 0 && rest > dominance * own ? 1 / ::sqrt(own) : 0;
      });
  exchange.extend(pattern.exec, weights.view());
  return weights;
}

/// Collective.
bool has_even_diagonal(const LevelRows& rows) {
  constexpr double harmless_ratio = 4;
  const Execution& exec = rows.pattern->exec;
  const ValueReader diagonal = rows.diagonal;
  const char* const label = "polychrome::amg::diagonal_range";
  double most[] = {max_of(
                       exec, label, rows.graph.rows(), 0.0,
                       KOKKOS_LAMBDA(Index row) { return size_of(diagonal(row)); }),
                   max_of(
                       exec, label, rows.graph.rows(), 0.0,
                       KOKKOS_LAMBDA(Index row) { return 1 / size_of(diagonal(row)); })};
  rows.pattern->partition.comm().reduce(Reduction::max, most, 2);
  return most[0] * most[1] <= harmless_ratio;
}

/// Marks the entries that are no smaller than a share of their row's largest, once rows and columns
/// are weighted.
struct Strength {
  Graph graph;
  ValueReader values;
  ValueReader diagonal;
  const double* weights;
  double threshold;
  /// For a constant near-nullspace, only entries that oppose the diagonal tie two rows together.
  bool is_scalar;
  int block_size;
  int first_unknown;
  Unknowns unknowns;
  /// A longer row depends on nothing, since it would fill the coarse matrix.
  Offset hub_length;
  Index* strong_columns;
  std::uint8_t* takes_part;

  KOKKOS_INLINE_FUNCTION void operator()(Index row, const Crew& crew) const {
    const Complex own = diagonal(row);
    const Complex direction = own * (weights[row] * weights[row]);
    const Index node_begin = block_size > 1 ? row - (first_unknown + row) % block_size : row;
    const int unknown = unknowns(row);
    const auto strength = [&](Offset k) {
      const Index column = graph.columns(k);
      const bool is_in_node = column >= node_begin && column < node_begin + block_size &&
                              column < unknowns.global.own_count;
      if (is_in_node || unknowns(column) != unknown) return 0.0;
      const Complex value = values(k);
      const double opposed = -value.real() * direction.real() - value.imag() * direction.imag();
      return (is_scalar ? opposed : size_of(value)) * weights[column];
    };
    double most = 0;
    if (weights[row] > 0) {
      graph.for_each_entry(row, crew, [&](Offset k) { most = ::fmax(most, strength(k)); });
    }
    most = crew.max(most);
    const bool is_hub = graph.offsets(row + 1) - graph.offsets(row) > hub_length;
    graph.for_each_entry(row, crew, [&](Offset k) {
      const Index column = graph.columns(k);
      const double tie = strength(k);
      // A row with no weight is a boundary, which the prolongation must fall away towards.
      const bool stays = column == row || (!is_hub && tie > 0 && tie >= threshold * most) ||
                         (weights[column] == 0 && unknowns(column) == unknown);
      strong_columns[k] = most > 0 && stays ? column : Index{no_index};
    });
    if (crew.leads()) takes_part[row] = most > 0 ? 1 : 0;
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

template <class Column>
IndexArray tentative_columns(const Pattern& fine, const CoarseningRule& rule,
                             const ConstArray<GlobalIndex>& aggregate_of,
                             const ConstArray<Offset>& offsets) {
  const Index rows = length(aggregate_of);
  const auto columns = allocate<Column>("polychrome::amg::tentative_columns",
                                        read_element(fine.exec, offsets, rows));
  const int width = rule.coarse_block_size();
  const bool has_one_entry = rule.vectors == 0;
  const GlobalIndex first_row = fine.partition.first_row();
  for_each(
      fine.exec, "polychrome::amg::tentative_columns", rows, KOKKOS_LAMBDA(Index row) {
        GlobalIndex column = aggregate_of(row) * width;
        if (has_one_entry && width > 1) column += (first_row + row) % width;
        for (Offset k = offsets(row); k < offsets(row + 1); ++k)
          columns(k) = static_cast<Column>(column++);
      });
  return columns;
}

/// Collective.
std::shared_ptr<const Pattern> tentative_pattern(const Pattern& fine, const CoarseningRule& rule,
                                                 const Aggregates& aggregates,
                                                 const std::uint8_t* takes_part) {
  constexpr GlobalIndex index_limit = std::numeric_limits<Index>::max();
  const Communicator& comm = fine.partition.comm();
  const int width = rule.coarse_block_size();
  const int row_length = std::max(rule.vectors, 1);
  const GlobalIndex own = width * pooled_share(aggregates.roots, least_rank_rows / width);
  Array<Offset> offsets;
  IndexArray columns;
  comm.all_or_none([&] {
    if (own >= index_limit) throw Error("A rank would have 2^31 coarse rows. Use more ranks.");
    offsets = offsets_of<Offset>(
        fine.exec, "polychrome::amg::tentative_offsets", fine.partition.own_rows(),
        KOKKOS_LAMBDA(Index row) { return takes_part[row] * row_length; });
    columns = width * aggregates.roots.global_rows() < index_limit
                  ? tentative_columns<Index>(fine, rule, aggregates.of_row, offsets)
                  : tentative_columns<GlobalIndex>(fine, rule, aggregates.of_row, offsets);
  });
  return std::make_shared<Pattern>(fine.exec, comm, offsets, columns, std::nullopt,
                                   MatrixForm{0, static_cast<Index>(own)});
}

}  // namespace

Scaling suggested_scaling(const LevelRows& rows) {
  if (has_even_diagonal(rows)) return Scaling::none;
  const Execution& exec = rows.pattern->exec;
  const Communicator& comm = rows.pattern->partition.comm();
  const Graph graph = rows.graph;
  const ValueReader values = rows.values;
  const auto weights = coupled_weights(rows, 0);
  Scratch<Complex> verdicts;
  comm.all_or_none([&] { verdicts = {exec, graph.rows()}; });
  const double* const weight = weights.data();
  Complex* const verdict = verdicts.data();
  // The real part is a row's vote for symmetric scaling, and the other counts outsized entries.
  for_each_row(
      exec, "polychrome::amg::try_scalings", graph, KOKKOS_LAMBDA(Index row, const Crew& crew) {
        Complex plain;
        Complex scaled;
        Complex sizes;
        Index outsized = 0;
        graph.for_each_entry(row, crew, [&](Offset k) {
          const double factor = weight[graph.columns(k)];
          if (factor == 0) return;
          const Complex value = values(k);
          plain += value;
          scaled += value * factor;
          sizes += Complex(1.0, factor) * size_of(value);
          outsized += size_of(value) * factor * factor > 2 ? 1 : 0;
        });
        sizes = crew.sum(sizes);
        const double vote =
            size_of(crew.sum(plain)) / sizes.real() - 2 * size_of(crew.sum(scaled)) / sizes.imag();
        outsized = crew.sum(outsized);
        if (crew.leads()) verdict[row] = Complex(is_finite(vote) ? vote : 0.0, 1.0 * outsized);
      });
  const auto total =
      sum_of<Complex>(exec, "polychrome::amg::judge_scalings", graph.rows(), verdicts.view());
  double totals[] = {total.real(), total.imag()};
  comm.reduce(Reduction::sum, totals, 2);
  if (totals[0] > 0) return Scaling::symmetric;
  return totals[1] > 0 ? Scaling::rows : Scaling::none;
}

std::shared_ptr<const Pattern> rearranged_pattern(const LevelRows& rows,
                                                  const ConstArray<Index>& positions) {
  const Pattern& given = *rows.pattern;
  const Execution& exec = given.exec;
  const Communicator& comm = given.partition.comm();
  const Graph graph = rows.graph;
  const IndexMap position(positions);
  Scratch<GlobalIndex> numbers;
  Array<Offset> offsets;
  Array<GlobalIndex> columns;
  HaloExchange<GlobalIndex> exchange;
  comm.all_or_none([&] {
    const auto order = places_in(exec, positions);
    const IndexMap row_at(order);
    const RowLengths lengths = graph.lengths();
    offsets = offsets_of<Offset>(
        exec, "polychrome::amg::rearranged_offsets", graph.rows(),
        KOKKOS_LAMBDA(Index place) { return lengths(row_at(place)); });
    numbers = {exec, Offset{graph.rows()} + length(given.halo.slot_rows)};
    columns = allocate<GlobalIndex>("polychrome::amg::rearranged_columns", graph.entries());
    exchange = {exec, comm, given.halo, {}};
  });
  GlobalIndex* const number = numbers.data();
  const GlobalIndex first = given.partition.first_row();
  for_each(
      exec, "polychrome::amg::renumber", graph.rows(),
      KOKKOS_LAMBDA(Index row) { number[row] = first + position(row); });
  exchange.extend(exec, numbers.view());
  for_each_row(
      exec, "polychrome::amg::rearrange", graph, KOKKOS_LAMBDA(Index row, const Crew& crew) {
        const Offset shift = offsets(position(row)) - graph.offsets(row);
        graph.for_each_entry(row, crew,
                             [&](Offset k) { columns(k + shift) = number[graph.columns(k)]; });
      });
  return std::make_shared<Pattern>(exec, comm, offsets, columns, std::nullopt, MatrixForm{});
}

int find_block_size(const Pattern& pattern, const Graph& joined) {
  constexpr Index most_samples = 1024;
  constexpr Offset longest = 512;
  const RowPartition& partition = pattern.partition;
  const Index rows = joined.rows();
  // For each sampled row: itself if it differs from the one before, 0 if not, or no_index.
  std::vector<Index> breaks;
  partition.comm().all_or_none([&] {
    const Index samples = std::clamp(rows - 1, 0, most_samples);
    const auto found = allocate<Index>("polychrome::amg::block_breaks", samples);
    for_each_row(
        pattern.exec, "polychrome::amg::find_blocks", samples, tuning::warp_size,
        KOKKOS_LAMBDA(Index) { return Offset{1}; },
        KOKKOS_LAMBDA(Index i, const Crew& crew) {
          const Index row =
              1 + (samples < rows - 1 ? static_cast<Index>(scramble(i) % (rows - 1)) : i);
          const Offset above = joined.offsets(row) - joined.offsets(row - 1);
          const Offset here = joined.offsets(row + 1) - joined.offsets(row);
          // The row of a fixed unknown may have lost its other entries.
          const bool tells = above > 1 && here > 1 && above <= longest && here <= longest;
          std::uint64_t difference = 0;
          if (tells) {
            joined.for_each_entry(row - 1, crew,
                                  [&](Offset k) { difference += scramble(joined.columns(k)); });
            joined.for_each_entry(row, crew,
                                  [&](Offset k) { difference -= scramble(joined.columns(k)); });
          }
          difference = crew.sum(difference);
          if (crew.leads()) found(i) = !tells ? Index{no_index} : (difference != 0 ? row : 0);
        });
    breaks = to_host(pattern.exec, found);
  });
  // Element 0 counts the rows that are alike, 1 those that differ, and b those that rule b out.
  GlobalIndex counts[most_block_size + 1] = {};
  for (const Index row : breaks) {
    if (row != no_index) ++counts[row > 0 ? 1 : 0];
    for (int size = 2; row > 0 && size <= most_block_size; ++size)
      counts[size] += (partition.first_row() + row) % size != 0 ? 1 : 0;
  }
  partition.comm().reduce(Reduction::sum, counts, most_block_size + 1);
  for (int size = most_block_size; size > 1 && counts[0] > 0 && counts[1] > 0; --size) {
    if (counts[size] == 0 && partition.global_rows() % size == 0) return size;
  }
  return 1;
}

Coarsening coarsen(const LevelRows& rows, const CoarseningRule& rule,
                   const ConstArray<Index>& visit_order) {
  // The smoother alone deals with a row that is this dominant. The unknowns of a system may have
  // different units, which makes dominance say little.
  constexpr double scalar_dominance = 0.2;
  constexpr double system_dominance = 1e-10;
  constexpr GlobalIndex hub_factor = 16;
  const Pattern& pattern = *rows.pattern;
  const Execution& exec = pattern.exec;
  const RowPartition& partition = pattern.partition;
  const Communicator& comm = partition.comm();
  const bool is_scalar = rule.block_size == 1 && rule.vectors == 0;
  const GlobalIndex entries = comm.reduce(Reduction::sum, GlobalIndex{rows.graph.entries()});

  Array<Index> strong;
  Scratch<std::uint8_t> takes_part;
  {
    const auto weights = coupled_weights(rows, is_scalar ? scalar_dominance : system_dominance);
    comm.all_or_none([&] {
      strong = allocate<Index>("polychrome::amg::strong_columns", rows.graph.entries());
      takes_part = {exec, rows.graph.rows()};
      for_each_row(exec, "polychrome::amg::strength", rows.graph,
                   Strength{rows.graph,
                            rows.values,
                            rows.diagonal,
                            weights.data(),
                            rule.strength_threshold,
                            is_scalar,
                            rule.block_size,
                            static_cast<int>(partition.first_row() % rule.block_size),
                            {pattern, rule.separate_unknowns()},
                            hub_factor * divide_up(entries, partition.global_rows()),
                            strong.data(),
                            takes_part.data()});
    });
  }
  const Graph strong_graph{rows.graph.offsets, strong};
  const Aggregates aggregates =
      aggregate(exec, partition, pattern.halo,
                {strong_graph, takes_part.view(), rule.block_size, visit_order});
  // Adding the weak entries to the diagonal preserves constants, but no other vectors.
  return {rule.vectors == 0 ? strong_graph : rows.graph,
          tentative_pattern(pattern, rule, aggregates, takes_part.data())};
}

}  // namespace polychrome::amg
