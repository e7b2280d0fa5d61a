#include <polychrome/backend/intrinsics.hpp>
#include <polychrome/sparse/sell/narrow_columns.hpp>
#include <polychrome/sparse/sell/split_matrix.hpp>
#include <polychrome/sparse/sell/value_memory.hpp>

namespace polychrome {
namespace {

using tuning::slice_width;

/// The offsets of L's slices and then of U's, for rows of these lengths.
Array<Offset> place_slices(const Execution& exec, const Graph& graph, const Ordering& ordering,
                           const ConstArray<Index>& lengths) {
  const Index positions = length(ordering.rows);
  const Index slices = 2 * (positions / slice_width);
  const Index* const rows = ordering.rows.data();
  const RowLengths whole = graph.lengths();
  const Offset wide_row = ordering.wide_row;
  const auto offsets = allocate<Offset>("polychrome::split::slice_offsets", slices + 1);
  Kokkos::parallel_scan(
      "polychrome::split::place_slices", Range(exec, 0, slices + 1),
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

  KOKKOS_FORCEINLINE_FUNCTION void pad(Index position, const Subgroup& subgroup,
                                       Index zero_column) const {
    if (place.is_wide && position % slice_width != 0) return;
    for (Offset k = size - place.room() + subgroup.member(); k < 0; k += subgroup.size())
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

Offset column_bytes(const Execution& exec, const Triangle& triangle, Index first_slice,
                    const NarrowColumns& narrow) {
  if (length(narrow.starts) == 0) return count_entries(exec, triangle) * Offset{sizeof(Index)};
  const Offset* const listed = triangle.slice_offsets.data();
  const std::uint64_t* const starts = narrow.starts.data() + first_slice;
  const Offset* const narrowed = narrow.offsets.data() + first_slice;
  return sum_of<Offset>(
      exec, "polychrome::split::column_bytes", length(triangle.slice_offsets) - 1,
      KOKKOS_LAMBDA(Index slice) {
        const Offset* const offsets = starts[slice] != 0 ? narrowed : listed;
        return (offsets[slice + 1] - offsets[slice]) * sizeof(Index) + sizeof *starts +
               sizeof *narrowed;
      });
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
      exec, "polychrome::split::fill", size, subgroup_size_for(matrix.graph()), lengths,
      KOKKOS_LAMBDA(Index position, const Subgroup& subgroup) {
        // Neighbouring positions have rows from all over, which no hardware foresees.
        constexpr Index lead = 8;
        if (!tuning::on_gpu && position < size - 2 * lead) {
          if (const Index far = lengths.rows[position + 2 * lead]; far != no_index)
            prefetch(lengths.lengths.offsets + far);
          const Offset count = lengths(position + lead);
          const Offset next =
              count > 0 ? lengths.lengths.offsets[lengths.rows[position + lead]] : 0;
          prefetch(columns + next, count);
          prefetch(values + next, count);
          prefetch(ranks.of_short_rows.data() + next, count);
        }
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
        for (Offset rank = subgroup.member(); rank < entries; rank += subgroup.size()) {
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
        lower.pad(position, subgroup, size);
        upper.pad(position, subgroup, size);
        pivot = subgroup.sum(pivot);
        if (subgroup.leads()) diagonal[position] = row == no_index ? Scalar{1} : pivot;
      });
}

template <class Scalar>
SplitMatrix<Scalar> split_matrix(const Execution& exec, const Csr<Scalar>& matrix,
                                 const Ordering& ordering, const SweepSettings& settings) {
  const Index size = length(ordering.rows);
  const Graph graph = matrix.graph();
  const auto lengths = allocate_filled(exec, "polychrome::split::lengths", Offset{2} * size, 0);
  const EntryRanks ranks =
      rank_entries(exec, graph, ordering, lengths.data(), lengths.data() + size);
  const auto offsets = place_slices(exec, graph, ordering, lengths);
  const Index slices = size / slice_width;
  const Offset stored = read_element(exec, offsets, Offset{2} * slices);
  std::shared_ptr<void> memory;
  const auto values = allocate_values<Scalar>("polychrome::split::values", stored + size,
                                              settings.is_compressible, memory);
  SplitMatrix<Scalar> split{{part(offsets, 0, slices + 1), part(lengths, 0, size)},
                            {part(offsets, slices, slices + 1), part(lengths, size, size)},
                            allocate<Index>("polychrome::split::columns", stored),
                            part(values, 0, stored),
                            part(values, stored, size),
                            ordering,
                            ranks,
                            settings,
                            {},
                            memory};
  refill(exec, matrix, split);
  const bool is_asked = settings.columns == ColumnStorage::narrow;
  if (is_asked ||
      (settings.columns == ColumnStorage::automatic && stored >= least_narrowed_entries)) {
    split.narrow = narrow_columns(exec, offsets, split.columns.data(), size,
                                  is_asked || compression_saves_time);
  }
  return split;
}

#define POLYCHROME_INSTANTIATE(Scalar)                                                             \
  template void refill(const Execution&, const Csr<Scalar>&, const SplitMatrix<Scalar>&);          \
  template SplitMatrix<Scalar> split_matrix(const Execution&, const Csr<Scalar>&, const Ordering&, \
                                            const SweepSettings&);
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
