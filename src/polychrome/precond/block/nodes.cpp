#include <algorithm>
#include <numeric>
#include <vector>

#include <polychrome/precond/block/nodes.hpp>

namespace polychrome {
namespace {

constexpr Index samples = 256;

/// What a sampled row says of one size of node.
struct Evidence {
  /// Node by node: whether its node is here to be looked at, and whether all its rows have the same
  /// neighbours.
  double looked = 0;
  double alike = 0;
  /// Whether it also has an entry for each unknown of those.
  double full = 0;
  /// Field by field: its entries, and the nodes that they lie in.
  double entries = 0;
  double neighbours = 0;
};

/// A set of nodes, as a Bloom filter with one hash.
struct NodeSet {
  static constexpr int words = 16;
  std::uint64_t bits[words] = {};
  int entries = 0;
  int count = 0;
  std::uint64_t signature = 0;

  KOKKOS_INLINE_FUNCTION NodeSet(const RowSample& sample, Index row, const Nodes& nodes) {
    sample.for_each_column(row, [&](GlobalIndex column) {
      const auto bit =
          static_cast<unsigned>(scramble(nodes.node_of(column)) % (64 * std::uint64_t{words}));
      ++entries;
      if ((bits[bit / 64] >> bit % 64 & 1) != 0) return;
      bits[bit / 64] |= std::uint64_t{1} << bit % 64;
      ++count;
      signature += scramble(bit);
    });
  }
};

/// A thread for each size and sample.
struct WeighSize {
  RowSample sample;

  KOKKOS_INLINE_FUNCTION Evidence operator()(Index i) const {
    const int size = 2 + i / samples;
    const Index row = sample.draw(i % samples);
    if (row == no_index || sample.is_hub(row) || sample.global_rows() % size != 0) return {};
    const Nodes by_node{size, false, sample.global_rows() / size};
    const NodeSet by_field(sample, row, {size, true, by_node.count});
    Evidence evidence{0, 0, 0, 1.0 * by_field.entries, 1.0 * by_field.count};
    const Index first = row - by_node.field_of(sample.global(row));
    if (by_field.entries <= 1 || first < 0 ||
        sample.own(sample.global(first + size - 1)) == no_index)
      return evidence;
    evidence.looked = 1;
    const NodeSet own(sample, row, by_node);
    for (Index other = first; other < first + size; ++other) {
      if (other == row) continue;
      if (sample.is_hub(other) || NodeSet(sample, other, by_node).signature != own.signature)
        return evidence;
    }
    evidence.alike = 1;
    evidence.full = own.entries >= size * own.count ? 1 : 0;
    return evidence;
  }
};

/// For each field and sample: 1 less the sum of the field's entries over that of their magnitudes.
struct Balance {
  RowSample sample;
  Nodes nodes;

  KOKKOS_INLINE_FUNCTION double operator()(Index i) const {
    const Index row = sample.draw(i % samples);
    if (row == no_index || sample.is_hub(row)) return 0;
    Kokkos::complex<double> sum;
    double sizes = 0;
    sample.for_each_entry(row, [&](GlobalIndex column, const Kokkos::complex<double>& value) {
      if (nodes.field_of(column) != i / samples) return;
      sum += value;
      sizes += magnitude(value);
    });
    return sizes > 0 ? 1 - magnitude(sum) / sizes : 0;
  }
};

/// Collective. kernel(i), from the rank that has the row of sample i % samples.
template <class T, class Kernel>
std::vector<T> from_all_ranks(const Pattern& pattern, Index count, const Kernel& kernel) {
  std::vector<T> all;
  pattern.partition.comm().all_or_none([&] {
    all = to_host(pattern.exec, tabulate<T>(pattern.exec, "polychrome::nodes", count, kernel));
  });
  pattern.partition.comm().reduce(Reduction::sum, reinterpret_cast<double*>(all.data()),
                                  static_cast<int>(count * (sizeof(T) / 8)));
  return all;
}

}  // namespace

Nodes find_nodes(const Pattern& pattern, int size) {
  constexpr double least_alike = 0.6;
  constexpr double most_neighbours = 0.8;
  const GlobalIndex rows = pattern.partition.global_rows();
  if (size > 0 && rows % size != 0) {
    throw CollectiveError(
        message("The block size ", size, " does not divide the ", rows, " rows."));
  }
  if (size == 1 || rows == 0) return {1, false, rows};
  const auto all = from_all_ranks<Evidence>(pattern, samples * (most_node_size - 1),
                                            WeighSize{RowSample(pattern)});
  Evidence sums[most_node_size + 1];
  for (Index i = 0; i < std::ssize(all); ++i) {
    Evidence& sum = sums[2 + i / samples];
    sum = {sum.looked + all[i].looked, sum.alike + all[i].alike, sum.full + all[i].full,
           sum.entries + all[i].entries, sum.neighbours + all[i].neighbours};
  }
  const int least = size > 0 ? size : 2;
  const int most = size > 0 ? size : most_node_size;
  for (int tried = most; tried >= least; --tried) {
    const Evidence& sum = sums[tried];
    if (sum.alike > least_alike * sum.looked)
      return {tried, false, rows / tried, sum.full > least_alike * sum.looked};
  }
  // A multiple of the true size finds as few neighbours, so a larger one must do clearly better.
  Nodes found{std::max(size, 1), false, rows / std::max(size, 1)};
  double to_beat = most_neighbours;
  for (int tried = least; tried <= most; ++tried) {
    if (sums[tried].neighbours >= to_beat * sums[tried].entries) continue;
    to_beat = 0.9 * sums[tried].neighbours / sums[tried].entries;
    found = {tried, true, rows / tried};
  }
  return found;
}

EllipticFields find_elliptic_fields(const Pattern& pattern, const RowSample& sample,
                                    const Nodes& nodes) {
  constexpr double balanced = 0.99;
  constexpr double least_share = 0.6;
  const auto all = from_all_ranks<double>(pattern, samples * nodes.size, Balance{sample, nodes});
  EllipticFields fields;
  double best_total = 0;
  for (int field = 0; field < nodes.size; ++field) {
    const auto first = all.begin() + Offset{field} * samples;
    const auto count =
        std::count_if(first, first + samples, [](double balance) { return balance >= balanced; });
    fields.count += static_cast<double>(count) >= least_share * samples ? 1 : 0;
    const double total = std::accumulate(first, first + samples, 0.0);
    if (total <= best_total) continue;
    best_total = total;
    fields.best = field;
  }
  return fields;
}

Nodes find_displacements(const Pattern& pattern, const ValueReader& own_values,
                         const ValueReader& external_values, int size) {
  const Nodes nodes = find_nodes(pattern, size);
  const bool is_certain =
      nodes.size == 1 || nodes.has_full_blocks || (size > 0 && !nodes.is_by_field);
  if (is_certain ||
      find_elliptic_fields(pattern, RowSample(pattern, own_values, external_values), nodes).count ==
          nodes.size)
    return nodes;
  return {std::max(size, 1), false, pattern.partition.global_rows() / std::max(size, 1)};
}

}  // namespace polychrome
