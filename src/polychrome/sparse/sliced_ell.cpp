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

  KOKKOS_INLINE_FUNCTION void append(Index column, Scalar value) {
    columns_[next_] = column;
    values_[next_] = value;
    next_ += slice_width;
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

/// Up to `capacity` consecutive entries of a row, sorted by the positions of their columns.
class SortedEntries {
 public:
  static constexpr int capacity = 32;

  KOKKOS_INLINE_FUNCTION SortedEntries(const ConstArray<Index>& columns,
                                       const ConstArray<Index>& positions, Offset first, Offset end)
      : first_(first), size_(end - first < capacity ? static_cast<int>(end - first) : capacity) {
    for (int i = 0; i < size_; ++i) {
      const auto key = static_cast<std::uint64_t>(positions(columns(first + i))) * capacity + i;
      int place = i;
      for (; place > 0 && keys_[place - 1] > key; --place) keys_[place] = keys_[place - 1];
      keys_[place] = key;
    }
  }

  KOKKOS_INLINE_FUNCTION int size() const { return size_; }
  KOKKOS_INLINE_FUNCTION Index position(int i) const {
    return static_cast<Index>(keys_[i] / capacity);
  }
  KOKKOS_INLINE_FUNCTION Offset entry(int i) const {
    return first_ + static_cast<Offset>(keys_[i] % capacity);
  }

 private:
  Offset first_;
  int size_;
  std::uint64_t keys_[capacity];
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
  // L ascends and U descends, so the entry that a sweep has to wait longest for comes last.
  for_each(
      exec, "polychrome::split::fill", size, KOKKOS_LAMBDA(Index position) {
        const Index row = rows(position);
        RowWriter<Scalar> lower_row(lower, position);
        RowWriter<Scalar> upper_row(upper, position);
        Scalar pivot = row == no_index ? 1 : 0;
        const Offset end = row == no_index ? 0 : matrix.offsets(row + 1);
        for (Offset first = row == no_index ? 0 : matrix.offsets(row); first < end;
             first += SortedEntries::capacity) {
          const SortedEntries sorted(matrix.columns, positions, first, end);
          int low = 0;
          int high = sorted.size() - 1;
          for (; low <= high && sorted.position(low) < position; ++low) {
            lower_row.append(sorted.position(low), matrix.values(sorted.entry(low)));
          }
          for (; low <= high && sorted.position(high) > position; --high) {
            upper_row.append(sorted.position(high), matrix.values(sorted.entry(high)));
          }
          for (; low <= high; ++low) pivot += matrix.values(sorted.entry(low));
        }
        lower_row.pad(size);
        upper_row.pad(size);
        diagonal(position) = pivot;
      });
  return {lower, diagonal, upper, ordering.group_starts};
}

#define POLYCHROME_INSTANTIATE(Scalar)                                                   \
  template SlicedEll<Scalar> to_sliced_ell(const Execution&, const Csr<Scalar>&, Index); \
  template SplitMatrix<Scalar> split_matrix(const Execution&, const Csr<Scalar>&, const Ordering&);
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
