// The inner loop of every sliced-ELL kernel: a work item's rows times a vector.
#pragma once

#include <polychrome/core/handoff.hpp>
#include <polychrome/core/intrinsics.hpp>
#include <polychrome/core/parallel.hpp>
#include <polychrome/sparse/sliced_ell.hpp>

namespace polychrome {

/// One value for each row of a work item.
template <class Scalar>
struct ItemValues {
  Scalar lanes[tuning::rows_per_item] = {};

  KOKKOS_FORCEINLINE_FUNCTION Scalar& operator[](int lane) { return lanes[lane]; }
  KOKKOS_FORCEINLINE_FUNCTION Scalar operator[](int lane) const { return lanes[lane]; }

  static KOKKOS_FORCEINLINE_FUNCTION ItemValues load(const Scalar* first) {
    ItemValues values;
    for (int lane = 0; lane < tuning::rows_per_item; ++lane) values[lane] = first[lane];
    return values;
  }
};

/// Whether a vector is complete, or is being handed over by other threads of the same kernel.
enum class Source { complete, handed_over };

/// The stored entries of one work item's rows.
template <class Scalar>
struct ItemRows {
  const Index* columns;
  const Scalar* values;
  Index width;

  template <Source source = Source::complete>
  KOKKOS_FORCEINLINE_FUNCTION ItemValues<Scalar> times(const Scalar* x) const {
    constexpr int step = tuning::entry_batch<Scalar> * tuning::slice_width;
    ItemValues<Scalar> sums;
    const Index* next_columns = columns;
    const Scalar* next_values = values;
    for (Index left = width; left > 0; left -= tuning::entry_batch<Scalar>) {
      prefetch_ahead(next_columns);
      prefetch_ahead(next_values);
      for (int lane = 0; lane < tuning::rows_per_item; ++lane) {
        add_batch<source>(next_columns + lane, next_values + lane, left, x, sums[lane]);
      }
      next_columns += step;
      next_values += step;
    }
    return sums;
  }

 private:
  /// Each loop issues all of its loads before anything waits for one.
  template <Source source>
  static KOKKOS_FORCEINLINE_FUNCTION void add_batch(const Index* row_columns,
                                                    const Scalar* row_values, Index left,
                                                    const Scalar* x, Scalar& sum) {
    constexpr int batch = tuning::entry_batch<Scalar>;
    Index column[batch];
    Scalar value[batch];
    Scalar factor[batch];
    POLYCHROME_UNROLL
    for (int k = 0; k < batch; ++k) {
      column[k] = k < left ? load_once(row_columns + k * tuning::slice_width) : 0;
    }
    POLYCHROME_UNROLL
    for (int k = 0; k < batch; ++k) {
      value[k] = k < left ? load_once(row_values + k * tuning::slice_width) : Scalar{0};
    }
    issue_loads();
    POLYCHROME_UNROLL
    for (int k = 0; k < batch; ++k) {
      const Scalar* slot = x + column[k];
      factor[k] = k >= left ? Scalar{0} : source == Source::handed_over ? peek(slot) : *slot;
    }
    while (source == Source::handed_over) {
      bool waiting = false;
      POLYCHROME_UNROLL
      for (const Scalar& seen : factor) waiting |= is_pending(seen);
      if (!waiting) break;
      POLYCHROME_UNROLL
      for (int k = 0; k < batch; ++k) {
        if (is_pending(factor[k])) factor[k] = poll(x + column[k]);
      }
    }
    POLYCHROME_UNROLL
    for (int k = 0; k < batch; ++k) sum += value[k] * factor[k];
  }
};

/// A SlicedEll as a kernel holds it: three pointers, which cost nothing to copy at a launch.
template <class Scalar>
class Slices {
 public:
  explicit Slices(const SlicedEll<Scalar>& matrix)
      : offsets_(matrix.slice_offsets.data()),
        columns_(matrix.columns.data()),
        values_(matrix.values.data()) {}

  /// The rows of the work item that begins at row `first`.
  KOKKOS_FORCEINLINE_FUNCTION ItemRows<Scalar> rows_from(Index first) const {
    const auto row = static_cast<std::uint32_t>(first);
    const Offset begin = offsets_[row / tuning::slice_width];
    const auto size = static_cast<std::uint64_t>(offsets_[row / tuning::slice_width + 1] - begin);
    const Offset entry = begin + row % tuning::slice_width;
    return {columns_ + entry, values_ + entry, static_cast<Index>(size / tuning::slice_width)};
  }

 private:
  const Offset* offsets_;
  const Index* columns_;
  const Scalar* values_;
};

using ItemBounds = Kokkos::LaunchBounds<tuning::team_size, tuning::resident_teams>;

/// Queues body(first row) for each work item of rows [begin, end), which are whole slices.
template <class Body>
void for_each_item(const Execution& exec, const char* label, Index begin, Index end,
                   const Body& body) {
  constexpr Index rows = tuning::rows_per_item;
#if !POLYCHROME_GPU
  if (end - begin < tuning::min_threaded_items * rows) {
    for (Index first = begin; first < end; first += rows) body(first);
    return;
  }
#endif
  using Policy = Kokkos::RangePolicy<Execution, Kokkos::IndexType<Index>, ItemBounds>;
  Kokkos::parallel_for(
      label, Policy(exec, begin / rows, end / rows),
      KOKKOS_LAMBDA(Index item) { body(item * rows); });
}

/// The product of a work item's rows of L + D + U with a vector.
template <class Scalar>
class WholeRows {
 public:
  explicit WholeRows(const SplitMatrix<Scalar>& matrix)
      : lower_(matrix.lower), upper_(matrix.upper), diagonal_(matrix.diagonal.data()) {}

  KOKKOS_FORCEINLINE_FUNCTION ItemValues<Scalar> times(Index first, const Scalar* x) const {
    const auto lower_rows = lower_.rows_from(first);
    const auto upper_rows = upper_.rows_from(first);
    const auto pivots = ItemValues<Scalar>::load(diagonal_ + first);
    auto sums = ItemValues<Scalar>::load(x + first);
    const auto below = lower_rows.times(x);
    const auto above = upper_rows.times(x);
    for (int lane = 0; lane < tuning::rows_per_item; ++lane) {
      sums[lane] = below[lane] + above[lane] + pivots[lane] * sums[lane];
    }
    return sums;
  }

 private:
  Slices<Scalar> lower_;
  Slices<Scalar> upper_;
  const Scalar* diagonal_;
};

}  // namespace polychrome
