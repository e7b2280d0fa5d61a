#include <polychrome/core/parallel.hpp>
#include <polychrome/sparse/sliced_ell.hpp>

namespace polychrome {
namespace {

using tuning::slice_width;

/// Room for rows of the given lengths, with nothing written yet.
template <class Scalar>
SlicedEll<Scalar> allocate_slices(const Execution& exec, const ConstArray<Index>& row_lengths) {
  const Index slices = length(row_lengths) / slice_width;
  const auto offsets = offsets_of<Offset>(
      exec, "polychrome::sliced_ell::slice_offsets", slices, KOKKOS_LAMBDA(Index slice) {
        Index longest = 0;
        for (Index row = slice * slice_width; row < (slice + 1) * slice_width; ++row) {
          if (row_lengths(row) > longest) longest = row_lengths(row);
        }
        return Offset{longest} * slice_width;
      });
  const auto entries = sum_of<Offset>(
      exec, "polychrome::sliced_ell::count_entries", length(row_lengths),
      KOKKOS_LAMBDA(Index row) { return row_lengths(row); });
  const Offset stored = read_element(exec, offsets, slices);
  return {offsets, allocate<Index>("polychrome::sliced_ell::columns", stored),
          allocate<Scalar>("polychrome::sliced_ell::values", stored), entries};
}

template <class Scalar>
class RowWriter {
 public:
  KOKKOS_INLINE_FUNCTION RowWriter(const SlicedEll<Scalar>& matrix, Index row)
      : columns_(matrix.columns.data()),
        values_(matrix.values.data()),
        next_(matrix.slice_offsets(row / slice_width) + row % slice_width),
        end_(matrix.slice_offsets(row / slice_width + 1)) {}

  /// Writes the entry that is `ahead` places after the next one.
  KOKKOS_INLINE_FUNCTION void put(int ahead, Index column, Scalar value) const {
    columns_[next_ + ahead * slice_width] = column;
    values_[next_ + ahead * slice_width] = value;
  }

  KOKKOS_INLINE_FUNCTION void advance(int entries) { next_ += entries * slice_width; }

  KOKKOS_INLINE_FUNCTION void append(Index column, Scalar value) {
    put(0, column, value);
    advance(1);
  }

  KOKKOS_INLINE_FUNCTION void pad(Index zero_column) {
    while (next_ < end_) append(zero_column, Scalar{0});
  }

 private:
  Index* columns_;
  Scalar* values_;
  Offset next_;
  Offset end_;
};

/// One row on its way into L, D and U. L ascends and U descends, so that the entry which a sweep
/// has to wait longest for comes last.
template <class Scalar>
struct RowSplitter {
  /// Entries are sorted this many at a time, by counting smaller ones, which needs only registers.
  static constexpr int chunk = 32;

  Index position;
  RowWriter<Scalar> lower;
  RowWriter<Scalar> upper;
  Scalar pivot;

  KOKKOS_FORCEINLINE_FUNCTION void add_chunk(const Index* columns, const Scalar* values, int size,
                                             const Index* positions) {
    constexpr Index after_all = 0x7fffffff;
    Index sorted_by[chunk];
    POLYCHROME_UNROLL
    for (int k = 0; k < chunk; ++k) {
      sorted_by[k] = k < size && columns[k] != no_index ? positions[columns[k]] : after_all;
    }
    int present = 0;
    POLYCHROME_UNROLL
    for (const Index column : sorted_by) present += column != after_all ? 1 : 0;
    int below = 0;
    int above = 0;
    POLYCHROME_UNROLL
    for (int k = 0; k < chunk; ++k) {
      const Index column = sorted_by[k];
      if (column == after_all) continue;
      int rank = 0;
      POLYCHROME_UNROLL
      for (int j = 0; j < chunk; ++j) rank += sorted_by[j] < column + (j < k ? 1 : 0) ? 1 : 0;
      if (column < position) {
        lower.put(rank, column, values[k]);
        ++below;
      } else if (column > position) {
        upper.put(present - 1 - rank, column, values[k]);
        ++above;
      } else {
        pivot += values[k];
      }
    }
    lower.advance(below);
    upper.advance(above);
  }
};

}  // namespace

template <class Scalar>
SlicedEll<Scalar> to_sliced_ell(const Execution& exec, const Csr<Scalar>& matrix,
                                Index column_count) {
  const Index rows = matrix.rows();
  const auto lengths = tabulate<Index>(
      exec, "polychrome::sliced_ell::row_lengths", divide_up(rows, slice_width) * slice_width,
      KOKKOS_LAMBDA(Index row) {
        return row < rows ? static_cast<Index>(matrix.offsets(row + 1) - matrix.offsets(row)) : 0;
      });
  auto sliced = allocate_slices<Scalar>(exec, lengths);
  for_each(
      exec, "polychrome::sliced_ell::fill", length(lengths), KOKKOS_LAMBDA(Index row) {
        RowWriter<Scalar> writer(sliced, row);
        for (Index i = 0; i < lengths(row); ++i) {
          const Offset entry = matrix.offsets(row) + i;
          writer.append(matrix.columns(entry), matrix.values(entry));
        }
        writer.pad(column_count);
      });
  return sliced;
}

template <class Scalar>
SplitMatrix<Scalar> split_matrix(const Execution& exec, const Csr<Scalar>& matrix,
                                 const Ordering& ordering) {
  const ConstArray<Index> positions = ordering.positions;
  const ConstArray<Index> rows = ordering.rows;
  const Index size = length(rows);
  const Graph graph = matrix.graph();

  const auto lower_lengths = allocate_filled(exec, "polychrome::split::lower_lengths", size, 0);
  const auto upper_lengths = allocate_filled(exec, "polychrome::split::upper_lengths", size, 0);
  for_each(
      exec, "polychrome::split::count", matrix.rows(), KOKKOS_LAMBDA(Index row) {
        const Index position = positions(row);
        Index below = 0;
        Index above = 0;
        graph.for_each_neighbour(
            row, [&](Index column) { ++(positions(column) < position ? below : above); });
        lower_lengths(position) = below;
        upper_lengths(position) = above;
      });

  const auto lower = allocate_slices<Scalar>(exec, lower_lengths);
  const auto upper = allocate_slices<Scalar>(exec, upper_lengths);
  const auto diagonal = allocate<Scalar>("polychrome::split::diagonal", size);
  for_each(
      exec, "polychrome::split::fill", size, KOKKOS_LAMBDA(Index position) {
        constexpr int chunk = RowSplitter<Scalar>::chunk;
        const Index row = rows(position);
        RowSplitter<Scalar> splitter{position, {lower, position}, {upper, position}, Scalar{0}};
        const Offset end = row == no_index ? 0 : matrix.offsets(row + 1);
        for (Offset first = row == no_index ? 0 : matrix.offsets(row); first < end;
             first += chunk) {
          splitter.add_chunk(&matrix.columns(first), &matrix.values(first),
                             end - first < chunk ? static_cast<int>(end - first) : chunk,
                             positions.data());
        }
        splitter.lower.pad(size);
        splitter.upper.pad(size);
        diagonal(position) = row == no_index ? Scalar{1} : splitter.pivot;
      });
  return {lower, diagonal, upper, ordering.group_starts};
}

#define POLYCHROME_INSTANTIATE(Scalar)                                                   \
  template SlicedEll<Scalar> to_sliced_ell(const Execution&, const Csr<Scalar>&, Index); \
  template SplitMatrix<Scalar> split_matrix(const Execution&, const Csr<Scalar>&, const Ordering&);
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
