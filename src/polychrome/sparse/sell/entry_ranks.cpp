#include <limits>

#include <polychrome/core/error.hpp>
#include <polychrome/parallel/sort.hpp>
#include <polychrome/sparse/sell/entry_ranks.hpp>

namespace polychrome {
namespace {

/// Keys by which a row's entries sort as EntryRanks says. Those of L are below `size`.
struct SortKeys {
  const Index* columns;
  const Index* positions;
  std::uint32_t size;

  /// Of the diagonal, and of entries that are not part of the matrix.
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t last() const { return 2 * size; }

  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t operator()(Offset entry, Index own_position) const {
    const Index column = columns[entry];
    const Index position = column == no_index ? own_position : positions[column];
    if (position == own_position) return last();
    return position < own_position ? position : last() - position;
  }
};

/// The keys that are ranked together, in registers: all of a GPU thread's, or a CPU's vector.
constexpr int key_run = tuning::on_gpu ? tuning::entries_per_member : 8;

/// Ranks one run of a short row's entries by counting smaller keys.
KOKKOS_FORCEINLINE_FUNCTION void rank_run(const std::uint32_t* own_keys, int first, Index entries,
                                          const Subgroup& subgroup, std::uint8_t* ranks) {
  // A GPU unrolls the loops to keep the arrays in registers, and skips the turns past the end.
  const int used = divide_up<int>(entries, subgroup.size());
  const int turns = tuning::on_gpu ? key_run : used;
  int counts[key_run] = {};
  POLYCHROME_UNROLL
  for (int j = 0; j < turns; ++j) {
    for (int member = 0; j < used && member < subgroup.size(); ++member) {
      const std::uint32_t other = subgroup.value_of(own_keys[j], member);
      POLYCHROME_SIMD
      for (int i = 0; i < key_run; ++i) {
#if POLYCHROME_GPU
        if (i >= used) break;
#endif
        const int k = first + i;
        const bool is_earlier = j < k + (member < subgroup.member() ? 1 : 0);
        counts[i] += other < own_keys[k] + (is_earlier ? 1 : 0) ? 1 : 0;
      }
    }
  }
  POLYCHROME_UNROLL
  for (int i = 0; i < key_run; ++i) {
    const int entry = (first + i) * subgroup.size() + subgroup.member();
    if (entry < entries) ranks[counts[i]] = static_cast<std::uint8_t>(entry);
  }
}

/// Counts each position's entries in L and U, and ranks those of the short rows.
void count_and_rank(const Execution& exec, const Graph& graph, const SortKeys& keys,
                    Index* lower_lengths, Index* upper_lengths, std::uint8_t* ranks) {
  const Offset* const offsets = graph.offsets.data();
  for_each_row(
      exec, "polychrome::split::count_and_rank", graph,
      KOKKOS_LAMBDA(Index row, const Subgroup& subgroup) {
        constexpr int most = tuning::entries_per_member;
        const Index position = keys.positions[row];
        const Offset first = offsets[row];
        const Offset entries = offsets[row + 1] - first;
        Index below = 0;
        Index above = 0;
        const auto take_key = [&](Offset k) {
          const std::uint32_t key = k < entries ? keys(first + k, position) : keys.last();
          below += key < keys.size ? 1 : 0;
          above += key >= keys.size && key < keys.last() ? 1 : 0;
          return key;
        };
        if (entries > EntryRanks::longest_short_row) {
          for (Offset k = subgroup.member(); k < entries; k += subgroup.size()) take_key(k);
        } else {
          std::uint32_t own_keys[most];
          const int turns =
              tuning::on_gpu ? most : divide_up(static_cast<int>(entries), key_run) * key_run;
          POLYCHROME_UNROLL
          for (int k = 0; k < turns; ++k)
            own_keys[k] = take_key(k * subgroup.size() + subgroup.member());
          for (int k = 0; k < turns; k += key_run)
            rank_run(own_keys, k, static_cast<Index>(entries), subgroup, ranks + first);
        }
        below = subgroup.sum(below);
        above = subgroup.sum(above);
        if (!subgroup.leads()) return;
        lower_lengths[position] = below;
        upper_lengths[position] = above;
      });
}

/// One sort does all the long rows, by row and then by key.
void rank_long_rows(const Execution& exec, const Graph& graph, const SortKeys& keys,
                    EntryRanks& ranks) {
  const RowLengths lengths = graph.lengths();
  const auto rows = indices_where(
      exec, "polychrome::split::long_rows", graph.rows(),
      KOKKOS_LAMBDA(Index row) { return lengths(row) > EntryRanks::longest_short_row; });

  const auto starts = offsets_of<Offset>(
      exec, "polychrome::split::long_offsets", length(rows),
      KOKKOS_LAMBDA(Index i) { return lengths(rows(i)); });
  const Offset entries = read_element(exec, starts, length(rows));
  if (entries >= std::numeric_limits<Index>::max()) {
    throw Error(message("A rank has ", entries, " entries in rows longer than ",
                        EntryRanks::longest_short_row, "; the limit is 2^31 - 2. Use more ranks."));
  }
  const GlobalIndex keys_per_row = GlobalIndex{keys.last()} + 1;
  const auto all_keys = tabulate<GlobalIndex>(
      exec, "polychrome::split::long_keys", static_cast<Index>(entries), KOKKOS_LAMBDA(Index k) {
        const Index i = count_below(starts, Offset{k} + 1) - 1;
        return i * keys_per_row +
               keys(lengths.offsets[rows(i)] + (k - starts(i)), keys.positions[rows(i)]);
      });
  const auto order = sorted_order<GlobalIndex>(exec, all_keys, length(rows) * keys_per_row);
  ranks.long_rows = rows;
  ranks.long_offsets = starts;
  ranks.of_long_rows = order;
}

}  // namespace

EntryRanks rank_entries(const Execution& exec, const Graph& graph, const Ordering& ordering,
                        Index* lower_lengths, Index* upper_lengths) {
  const SortKeys keys{graph.columns.data(), ordering.positions.data(),
                      static_cast<std::uint32_t>(length(ordering.rows))};
  EntryRanks ranks;
  ranks.of_short_rows = allocate<std::uint8_t>("polychrome::split::ranks", graph.entries());
  count_and_rank(exec, graph, keys, lower_lengths, upper_lengths, ranks.of_short_rows.data());
  if (ordering.longest_row > EntryRanks::longest_short_row)
    rank_long_rows(exec, graph, keys, ranks);
  return ranks;
}

}  // namespace polychrome
