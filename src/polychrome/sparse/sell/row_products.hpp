// The inner loop of every sliced-ELL kernel: a work item's rows times a vector.
#pragma once

#include <polychrome/backend/intrinsics.hpp>
#include <polychrome/backend/launch.hpp>
#include <polychrome/backend/sync_free_flag.hpp>
#include <polychrome/core/block.hpp>
#include <polychrome/parallel/row_loops.hpp>
#include <polychrome/sparse/sell/column_compression.hpp>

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

  /// Adds up each run of `run` lanes into its first, and zeroes the rest. The item's first lane is
  /// `first`. All the rows that advance in step must call it.
  KOKKOS_FORCEINLINE_FUNCTION void fold([[maybe_unused]] Index first, int run) {
    if constexpr (tuning::on_gpu) {
      const Scalar sum = Subgroup(run).sum(lanes[0]);
      lanes[0] = (first & (run - 1)) == 0 ? sum : Scalar{0};
    } else {
      ItemValues sums;
      for (int lane = 0; lane < tuning::rows_per_item; ++lane) sums[lane & -run] += lanes[lane];
      *this = sums;
    }
  }
};

/// array[index], or `other` for no_index, with no branch that a CPU could mispredict.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T& element_or(T* array, Index index, T& other) {
  const auto first = reinterpret_cast<std::uintptr_t>(array);
  const std::uintptr_t to_other = reinterpret_cast<std::uintptr_t>(&other) - first + sizeof(T);
  const std::intptr_t wide = index;
  const std::uintptr_t place = first + wide * sizeof(T) + (to_other & (wide >> 63));
  return *reinterpret_cast<T*>(place);  // NOLINT(performance-no-int-to-ptr)
}

/// Whether a vector is complete, or is being handed over by other threads of the same kernel.
enum class Source { complete, handed_over };

/// Zero, taken from the last 32 bits of a pending value. Added to the index that a loop polls, it
/// keeps the compiler from computing the address beforehand, which would take two more registers.
template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION Index hidden_zero([[maybe_unused]] Scalar pending) {
  std::uint64_t bits = 0;
  if constexpr (std::is_same_v<Scalar, double>) memcpy(&bits, &pending, sizeof bits);
  return static_cast<Index>(bits);
}

/// Columns that are stored one for each entry. With gaps, padding has the column no_index.
template <bool gaps>
struct ListedColumns {
  static constexpr bool has_gaps = gaps;
  const Index* next;

  KOKKOS_FORCEINLINE_FUNCTION Index at(int step, int stride, int lane) const {
    return load_once(next + step * stride + lane);
  }
  /// Where the item's columns at the next step begin, if they are known to be consecutive.
  KOKKOS_FORCEINLINE_FUNCTION Index run_start() const { return no_index; }
  KOKKOS_FORCEINLINE_FUNCTION void advance(int steps, int stride) {
    prefetch_ahead(next);
    next += steps * stride;
  }
};

/// What columns.at() gave, as a column.
template <class Columns>
KOKKOS_FORCEINLINE_FUNCTION Index decoded(const Columns& /*columns*/, Index column) {
  return column;
}
template <bool gaps>
KOKKOS_FORCEINLINE_FUNCTION Index decoded(const CompressedColumns<gaps>& columns, Index code) {
  return columns.decoded(code);
}

/// The stored entries of one work item's rows: `width` steps, each `stride` entries on.
/// The values may be stored in a narrower type than that of the arithmetic.
template <class Scalar, class Columns, int batch, class Stored = Scalar>
struct ItemRows {
  Columns columns;
  const Stored* values;
  Index width;
  int stride = tuning::slice_width;

  template <Source source = Source::complete>
  KOKKOS_FORCEINLINE_FUNCTION ItemValues<Scalar> times(const Scalar* x) const {
    ItemValues<Scalar> sums;
    ItemRows rest = *this;
    // The short batch goes first, so that the last holds all the entries that a sweep waits for.
    int steps = (width - 1) % batch + 1;
    for (; rest.width > 0; rest.width -= steps, steps = batch) {
      prefetch_ahead(rest.values);
      if constexpr (tuning::on_gpu) {
        rest.template add_batch<source>(steps, x, sums[0]);
      } else {
        rest.add_step(x, sums);
      }
      rest.columns.advance(steps, stride);
      rest.values += steps * stride;
    }
    return sums;
  }

  /// On a GPU: adds the products with each of the first `count` vectors to its sum.
  KOKKOS_FORCEINLINE_FUNCTION void add_products(const Scalar* const* x, int count,
                                                ItemValues<Scalar>* sums) const {
    ItemRows rest = *this;
    for (; rest.width > 0; rest.width -= batch) {
      const int steps = rest.width < batch ? rest.width : batch;
      Index column[batch];
      Stored value[batch];
      rest.load_batch(steps, column, value);
      Scalar factor[batch][block_width];
      POLYCHROME_UNROLL
      for (int k = 0; k < batch; ++k) {
        POLYCHROME_UNROLL
        for (int j = 0; j < block_width; ++j)
          factor[k][j] = column[k] != no_index && j < count ? x[j][column[k]] : Scalar{0};
      }
      POLYCHROME_UNROLL
      for (int k = 0; k < batch; ++k) {
        POLYCHROME_UNROLL
        for (int j = 0; j < block_width; ++j)
          sums[j][0] += scalar_cast<Scalar>(value[k]) * factor[k][j];
      }
      rest.columns.advance(steps, stride);
      rest.values += steps * stride;
    }
  }

 private:
  /// A CPU's turn: one entry of each row. With no branch for a lane, the sums stay in vector
  /// registers.
  KOKKOS_FORCEINLINE_FUNCTION void add_step(const Scalar* x, ItemValues<Scalar>& sums) const {
    constexpr int lanes = tuning::rows_per_item;
    ItemValues<Scalar> factors;
    if (const Index start = columns.run_start(); start != no_index) {
      factors = ItemValues<Scalar>::load(x + start);
    } else {
      const Scalar zero{0};
      for (int lane = 0; lane < lanes; ++lane) {
        const Index column = decoded(columns, columns.at(0, stride, lane));
        factors[lane] = Columns::has_gaps ? element_or(x, column, zero) : x[column];
      }
    }
    for (int lane = 0; lane < tuning::rows_per_item; ++lane)
      sums[lane] += scalar_cast<Scalar>(values[lane]) * factors[lane];
  }

  /// Each loop issues all of its loads before anything waits for one.
  KOKKOS_FORCEINLINE_FUNCTION void load_batch(int steps, Index (&column)[batch],
                                              Stored (&value)[batch]) const {
    POLYCHROME_UNROLL
    for (int k = 0; k < batch; ++k) column[k] = k < steps ? columns.at(k, stride, 0) : no_index;
    POLYCHROME_UNROLL
    for (int k = 0; k < batch; ++k) {
      value[k] = k < steps ? load_once(values + k * stride) : Stored{0};
    }
    issue_loads();
    POLYCHROME_UNROLL
    for (int k = 0; k < batch; ++k) {
      const Index found = decoded(columns, column[k]);
      column[k] = k < steps ? found : column[k];
    }
  }

  /// A GPU's turn: several entries of one row.
  template <Source source>
  KOKKOS_FORCEINLINE_FUNCTION void add_batch(int steps, const Scalar* x, Scalar& sum) const {
    Index column[batch];
    Stored value[batch];
    Scalar factor[batch];
    load_batch(steps, column, value);
    POLYCHROME_UNROLL
    for (int k = 0; k < batch; ++k) {
      factor[k] = Scalar{0};
      if (Columns::has_gaps ? column[k] == no_index : k >= steps) continue;
      factor[k] = source == Source::handed_over ? peek(x + column[k]) : x[column[k]];
    }
    while (source == Source::handed_over) {
      bool waiting = false;
      POLYCHROME_UNROLL
      for (const Scalar& seen : factor) waiting |= is_pending(seen);
      if (!waiting) break;
      POLYCHROME_UNROLL
      for (int k = 0; k < batch; ++k) {
        if (!is_pending(factor[k])) continue;
        // Only narrow values are short of registers, and it makes each poll longer.
        const Index zero = std::is_same_v<Stored, Scalar> ? 0 : hidden_zero(factor[k]);
        factor[k] = poll(x + (column[k] + zero));
      }
    }
    POLYCHROME_UNROLL
    for (int k = 0; k < batch; ++k) sum += scalar_cast<Scalar>(value[k]) * factor[k];
  }
};

using ItemBounds = Kokkos::LaunchBounds<tuning::team_size, tuning::resident_teams>;

/// Queues body(first row) for each work item of rows [begin, end), which are whole slices.
template <class Bounds = ItemBounds, class Body>
void for_each_item(const Execution& exec, const char* label, Index begin, Index end,
                   const Body& body, [[maybe_unused]] int largest_team = tuning::team_size) {
  if (begin == end) return;
#if POLYCHROME_GPU
  launch<Bounds>(exec, label, begin, end, body, largest_team);
#else
  constexpr Index rows = tuning::rows_per_item;
  const Index items = (end - begin) / rows;
  if (items < tuning::min_threaded_items || exec.concurrency() == 1) {
    for (Index first = begin; first < end; first += rows) body(first);
    return;
  }
  for_each(exec, label, items, [=](Index item) { body(begin + item * rows); });
#endif
}

}  // namespace polychrome
