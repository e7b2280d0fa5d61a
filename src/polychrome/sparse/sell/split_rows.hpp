// The rows of L and U as a kernel reads them.
#pragma once

#include <polychrome/backend/intrinsics.hpp>
#include <polychrome/sparse/sell/row_products.hpp>
#include <polychrome/sparse/sell/sell_matrix.hpp>
#include <polychrome/sparse/sell/split_matrix.hpp>

namespace polychrome {

/// Single precision leaves registers for more teams, which hide the waits that fewer bytes lay
/// bare.
template <class Stored>
using SplitBounds =
    Kokkos::LaunchBounds<tuning::team_size,
                         tuning::resident_teams + (std::is_same_v<Stored, float> ? 2 : 0)>;

KOKKOS_FORCEINLINE_FUNCTION int lane_of(Index row) {
  return static_cast<int>(static_cast<std::uint32_t>(row) % tuning::slice_width);
}

KOKKOS_FORCEINLINE_FUNCTION LaneMask up_to(LaneMask starts, int lane) {
  return starts & ~(~LaneMask{1} << lane);
}

/// The shared columns of a work item's rows, less the place of its first row in that row's run.
struct RunColumns {
  static constexpr bool has_gaps = false;
  /// Of the first row's run.
  const Index* next;
  /// For the other rows: how much further on their runs' columns are, and what they add to those.
  ItemValues<Index> distance = {};
  ItemValues<Index> shift = {};

  KOKKOS_FORCEINLINE_FUNCTION Index at(int step, int /*stride*/, int lane) const {
    return load_once(next + step + distance[lane]) + shift[lane];
  }
  KOKKOS_FORCEINLINE_FUNCTION Index run_start() const {
    return distance[tuning::rows_per_item - 1] == 0 ? *next : no_index;
  }
  KOKKOS_FORCEINLINE_FUNCTION void advance(int steps, int /*stride*/) { next += steps; }
};

/// One work item's rows of L or U.
template <class Scalar, class Stored>
struct SliceRows {
  template <class Columns>
  using Rows = ItemRows<Scalar, Columns, tuning::entry_batch<Scalar>, Stored>;

  /// Those of the first row, of its run, or the slice's codes.
  const Index* columns;
  const Stored* values;
  Index width;
  Index first;
  /// As in NarrowColumns.
  LaneMask starts;
  bool is_wide;
  Real<Scalar> unit;

  /// With `steps`, it may leave out all entries after so many.
  template <Source source = Source::complete>
  KOKKOS_FORCEINLINE_FUNCTION ItemValues<Scalar> times(const Scalar* x,
                                                       Index steps = no_index) const {
    if (steps == no_index || is_wide) steps = width;
    ItemValues<Scalar> sums;
    if (starts == 0) {
      const int stride = is_wide ? tuning::lockstep_rows : tuning::slice_width;
      sums = Rows<ListedColumns<false>>{{columns}, values, steps, stride}.template times<source>(x);
      if (is_wide) sums.fold(first, tuning::lockstep_rows);
    } else if (starts == NarrowColumns::compressed) {
      sums = Rows<CompressedColumns<false>>{{columns, width, lane_of(first)}, values, steps}
                 .template times<source>(x);
    } else {
      const int lane = lane_of(first);
      const int place = lane - highest_bit(up_to(starts, lane));
      // Filled in place: a copy would stall on the stores just before it.
      Rows<RunColumns> rows{{columns}, values, steps};
      RunColumns& runs = rows.columns;
      for (int next = 1; next < tuning::rows_per_item; ++next) {
        const bool begins = (starts >> (lane + next) & 1) != 0;
        runs.distance[next] = runs.distance[next - 1] + (begins ? width : 0);
        runs.shift[next] = begins ? -place : runs.shift[next - 1] + 1;
      }
      prefetch_ahead(columns);
      sums = rows.template times<source>(opaque(x + place));
    }
    if constexpr (!std::is_same_v<Scalar, Stored>) {
      for (int lane = 0; lane < tuning::rows_per_item; ++lane) sums[lane] *= unit;
    }
    return sums;
  }
};

/// L or U as a kernel holds it: a few pointers, which cost nothing to copy at a launch.
template <class Scalar, class Stored = Scalar>
class Slices {
 public:
  /// `values` stand for the matrix's own, in multiples of `unit`.
  Slices(const SplitMatrix<Scalar>& matrix, const Triangle& triangle, const Stored* values,
         Real<Scalar> unit = 1)
      : offsets_(triangle.slice_offsets.data()),
        columns_(matrix.columns.data()),
        values_(values),
        unit_(unit) {
    if (length(matrix.narrow.starts) == 0) return;
    const auto first_slice = offsets_ - matrix.lower.slice_offsets.data();
    run_starts_ = matrix.narrow.starts.data() + first_slice;
    run_offsets_ = matrix.narrow.offsets.data() + first_slice;
    run_columns_ = matrix.narrow.columns.data();
  }

  /// The rows of the work item that begins at row `first`. The first lanes of a wide slice, which
  /// advance in step, share its one row.
  KOKKOS_FORCEINLINE_FUNCTION SliceRows<Scalar, Stored> rows_from(Index first) const {
    const auto slice = static_cast<std::uint32_t>(first) / tuning::slice_width;
    const bool has_runs = run_starts_ != nullptr;
    const auto starts = has_runs ? static_cast<LaneMask>(run_starts_[slice]) : 0;
    const Offset first_shared = has_runs ? run_offsets_[slice] : 0;
    const RowPlace place(offsets_, first);
    const int stride = place.is_wide ? tuning::lockstep_rows : tuning::slice_width;
    const auto width = static_cast<Index>(static_cast<std::uint64_t>(place.slice_entries) / stride);
    const Offset run =
        starts == NarrowColumns::compressed ? 0 : count_bits(up_to(starts, lane_of(first))) - 1;
    return {starts != 0 ? run_columns_ + first_shared + run * width : columns_ + place.first,
            values_ + place.first,
            lane_of(first) < stride ? width : 0,
            first,
            starts,
            place.is_wide,
            unit_};
  }

  /// For a kernel that walks the entries of single rows.
  KOKKOS_FORCEINLINE_FUNCTION RowPlace place_of(Index row) const { return {offsets_, row}; }
  KOKKOS_FORCEINLINE_FUNCTION Index column(Offset entry) const { return columns_[entry]; }
  KOKKOS_FORCEINLINE_FUNCTION Scalar value(Offset entry) const {
    return scalar_cast<Scalar>(values_[entry]) * unit_;
  }

 private:
  const Offset* offsets_;
  const Index* columns_;
  const Stored* values_;
  const std::uint64_t* run_starts_ = nullptr;
  const Offset* run_offsets_ = nullptr;
  const Index* run_columns_ = nullptr;
  Real<Scalar> unit_;
};

/// L, D and U as a kernel holds them.
template <class Scalar, class Stored = Scalar>
struct WholeRows {
  WholeRows(const SplitMatrix<Scalar>& matrix, const Stored* values, Real<Scalar> unit = 1)
      : lower(matrix, matrix.lower, values, unit),
        upper(matrix, matrix.upper, values, unit),
        diagonal(matrix.diagonal.data()) {}

  /// A work item's rows times x. `known` is null, or holds U x.
  KOKKOS_FORCEINLINE_FUNCTION ItemValues<Scalar> times(Index first, const Scalar* x,
                                                       const Scalar* known = nullptr) const {
    const auto pivots = ItemValues<Scalar>::load(diagonal + first);
    auto sums = ItemValues<Scalar>::load(x + first);
    ItemValues<Scalar> above;
    if (known != nullptr) above = ItemValues<Scalar>::load(known + first);
    const auto lower_rows = lower.rows_from(first);
    const auto upper_rows = upper.rows_from(first);
    const auto below = lower_rows.times(x);
    if (known == nullptr) above = upper_rows.times(x);
    for (int lane = 0; lane < tuning::rows_per_item; ++lane) {
      sums[lane] = below[lane] + above[lane] + pivots[lane] * sums[lane];
    }
    return sums;
  }

  Slices<Scalar, Stored> lower;
  Slices<Scalar, Stored> upper;
  const Scalar* diagonal;
};

}  // namespace polychrome
