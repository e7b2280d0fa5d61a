#include <limits>

#include <polychrome/core/error.hpp>
#include <polychrome/core/sort.hpp>
#include <polychrome/sparse/sliced_ell.hpp>

namespace polychrome {
namespace {

using tuning::slice_width;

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

/// Ranks the entries of a short row by counting smaller keys, which needs only registers.
KOKKOS_FORCEINLINE_FUNCTION void rank_short_row(const std::uint32_t* own_keys, Index entries,
                                                const Crew& crew, std::uint8_t* ranks) {
  constexpr int most = tuning::entries_per_member;
  // A GPU unrolls the loops to keep the arrays in registers, and skips the turns past the end.
  const int used = divide_up<int>(entries, crew.size());
  const int turns = tuning::on_gpu ? most : used;
  int counts[most];
  POLYCHROME_UNROLL
  for (int k = 0; k < turns; ++k) counts[k] = 0;
  POLYCHROME_UNROLL
  for (int j = 0; j < turns; ++j) {
    for (int member = 0; j < used && member < crew.size(); ++member) {
      const std::uint32_t other = crew.value_of(own_keys[j], member);
      POLYCHROME_UNROLL
      for (int k = 0; k < turns; ++k) {
        if (k >= used) break;
        const bool is_earlier = j < k || (j == k && member < crew.member());
        counts[k] += other < own_keys[k] + (is_earlier ? 1 : 0) ? 1 : 0;
      }
    }
  }
  POLYCHROME_UNROLL
  for (int k = 0; k < turns; ++k) {
    const int entry = k * crew.size() + crew.member();
    if (entry < entries) ranks[counts[k]] = static_cast<std::uint8_t>(entry);
  }
}

/// Counts each position's entries in L and U, and ranks those of the short rows.
void count_and_rank(const Execution& exec, const Graph& graph, const SortKeys& keys,
                    Index* lower_lengths, Index* upper_lengths, std::uint8_t* ranks) {
  const Offset* const offsets = graph.offsets.data();
  for_each_row(
      exec, "polychrome::split::count_and_rank", graph, KOKKOS_LAMBDA(Index row, const Crew& crew) {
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
          for (Offset k = crew.member(); k < entries; k += crew.size()) take_key(k);
        } else {
          std::uint32_t own_keys[most];
          const int turns = tuning::on_gpu ? most : static_cast<int>(entries);
          POLYCHROME_UNROLL
          for (int k = 0; k < turns; ++k) own_keys[k] = take_key(k * crew.size() + crew.member());
          rank_short_row(own_keys, static_cast<Index>(entries), crew, ranks + first);
        }
        below = crew.sum(below);
        above = crew.sum(above);
        if (!crew.leads()) return;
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

/// The offsets of L's slices and then of U's, for rows of these lengths.
Array<Offset> place_slices(const Execution& exec, const Graph& graph, const Ordering& ordering,
                           const ConstArray<Index>& lengths) {
  const Index positions = length(ordering.rows);
  const Index slices = 2 * (positions / slice_width);
  const Index* const rows = ordering.rows.data();
  const RowLengths whole = graph.lengths();
  const Offset wide_row = ordering.wide_row;
  const auto offsets = allocate<Offset>("polychrome::sliced_ell::slice_offsets", slices + 1);
  Kokkos::parallel_scan(
      "polychrome::sliced_ell::place_slices", Range(exec, 0, slices + 1),
      KOKKOS_LAMBDA(Index slice, Offset & total, bool is_final) {
        const Offset first = Offset{slice} * slice_width;
        const Index first_row = slice < slices ? rows[first % positions] : no_index;
        const bool is_wide = first_row != no_index && whole(first_row) > wide_row;
        if (is_final) offsets(slice) = total + (is_wide ? 1 : 0);
        if (slice == slices) return;
        Index longest = 0;
        for (Offset row = first; row < first + slice_width; ++row) {
          if (lengths(row) > longest) longest = lengths(row);
        }
        total += Offset{is_wide ? divide_up(longest, slice_width) : longest} * slice_width;
      });
  return offsets;
}

/// One row of L or U, as it is written.
template <class Scalar>
struct RowWriter {
  RowPlace place;
  Index size;
  Index* columns;
  Scalar* values;

  KOKKOS_FORCEINLINE_FUNCTION void put(Offset k, Index column, Scalar value) const {
    columns[place.entry(k, size)] = column;
    values[place.entry(k, size)] = value;
  }

  KOKKOS_FORCEINLINE_FUNCTION void pad(Index position, const Crew& crew, Index zero_column) const {
    if (place.is_wide && position % slice_width != 0) return;
    for (Offset k = size - place.room() + crew.member(); k < 0; k += crew.size())
      put(k, zero_column, Scalar{0});
  }
};

/// The length of the CSR row at each position.
struct LengthsByPosition {
  const Index* rows;
  RowLengths lengths;

  KOKKOS_FORCEINLINE_FUNCTION Offset operator()(Index position) const {
    return rows[position] == no_index ? 0 : lengths(rows[position]);
  }
};

}  // namespace

Offset count_entries(const Execution& exec, const Triangle& triangle) {
  return sum_of<Offset>(exec, "polychrome::split::count_entries", length(triangle.lengths),
                        triangle.lengths);
}

template <class Scalar>
void refill(const Execution& exec, const Csr<Scalar>& matrix, const SplitMatrix<Scalar>& split) {
  const Index size = split.positions();
  const LengthsByPosition lengths{split.ordering.rows.data(), matrix.graph().lengths()};
  const Index* const positions = split.ordering.positions.data();
  const Index* const columns = matrix.columns.data();
  const Scalar* const values = matrix.values.data();
  const Triangle lower_rows = split.lower;
  const Triangle upper_rows = split.upper;
  Index* const new_columns = split.columns.data();
  Scalar* const new_values = split.values.data();
  Scalar* const diagonal = split.diagonal.data();
  const EntryRanks ranks = split.ranks;
  for_each_row(
      exec, "polychrome::split::fill", size, matrix.graph().crew_size(), lengths,
      KOKKOS_LAMBDA(Index position, const Crew& crew) {
        const Index row = lengths.rows[position];
        const Offset entries = lengths(position);
        const Offset first = row == no_index ? 0 : lengths.lengths.offsets[row];
        const bool is_long = entries > EntryRanks::longest_short_row;
        const Offset long_start =
            is_long ? ranks.long_offsets(count_below(ranks.long_rows, row)) : 0;
        const auto writer = [&](const Triangle& triangle) {
          return RowWriter<Scalar>{{triangle.slice_offsets.data(), position},
                                   triangle.lengths(position),
                                   new_columns,
                                   new_values};
        };
        const auto lower = writer(lower_rows);
        const auto upper = writer(upper_rows);
        Scalar pivot{0};
        for (Offset rank = crew.member(); rank < entries; rank += crew.size()) {
          const Offset entry = first + (is_long ? ranks.of_long_rows(long_start + rank) - long_start
                                                : ranks.of_short_rows(first + rank));
          const Index column = columns[entry];
          const Scalar value = values[entry];
          if (column == row) {
            pivot += value;
          } else if (rank < lower.size) {
            lower.put(rank, positions[column], value);
          } else if (column != no_index) {
            upper.put(rank - lower.size, positions[column], value);
          }
        }
        lower.pad(position, crew, size);
        upper.pad(position, crew, size);
        pivot = crew.sum(pivot);
        if (crew.leads()) diagonal[position] = row == no_index ? Scalar{1} : pivot;
      });
}

template <class Scalar>
SplitMatrix<Scalar> split_matrix(const Execution& exec, const Csr<Scalar>& matrix,
                                 const Ordering& ordering) {
  const Index size = length(ordering.rows);
  const Graph graph = matrix.graph();
  const auto lengths = allocate_filled(exec, "polychrome::split::lengths", Offset{2} * size, 0);
  const SortKeys keys{graph.columns.data(), ordering.positions.data(),
                      static_cast<std::uint32_t>(size)};
  EntryRanks ranks;
  ranks.of_short_rows = allocate<std::uint8_t>("polychrome::split::ranks", graph.entries());
  count_and_rank(exec, graph, keys, lengths.data(), lengths.data() + size,
                 ranks.of_short_rows.data());
  if (ordering.longest_row > EntryRanks::longest_short_row)
    rank_long_rows(exec, graph, keys, ranks);
  const auto offsets = place_slices(exec, graph, ordering, lengths);
  const Index slices = size / slice_width;
  const Offset stored = read_element(exec, offsets, Offset{2} * slices);
  const auto values = allocate<Scalar>("polychrome::split::values", stored + size);
  SplitMatrix<Scalar> split{{part(offsets, 0, slices + 1), part(lengths, 0, size)},
                            {part(offsets, slices, slices + 1), part(lengths, size, size)},
                            allocate<Index>("polychrome::split::columns", stored),
                            part(values, 0, stored),
                            part(values, stored, size),
                            ordering,
                            ranks};
  refill(exec, matrix, split);
  return split;
}

#define POLYCHROME_INSTANTIATE(Scalar)                                                    \
  template void refill(const Execution&, const Csr<Scalar>&, const SplitMatrix<Scalar>&); \
  template SplitMatrix<Scalar> split_matrix(const Execution&, const Csr<Scalar>&, const Ordering&);
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
