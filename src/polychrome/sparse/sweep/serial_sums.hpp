// A sweep's work item in a serial ordering, where rows that advance in step need each other.
#pragma once

#include <polychrome/sparse/sell/split_rows.hpp>
#include <polychrome/sparse/sweep/sweep_schedule.hpp>

namespace polychrome {

/// The item's rows times x, whose element for each of those rows is result(lane, that row's sum).
/// The slice is not wide.
template <Direction direction, class Scalar, class Stored, class Result>
KOKKOS_FORCEINLINE_FUNCTION ItemValues<Scalar> serial_sums(const Slices<Scalar, Stored>& rows,
                                                           Index first, Scalar* x,
                                                           const Result& result) {
  constexpr int last_turn = tuning::lockstep_rows - 1;
  constexpr bool is_forward = direction == Direction::forward;
  const RowPlace place = rows.place_of(first);
  const Offset end = place.first + place.slice_entries;
  ItemValues<Scalar> sums;
  if constexpr (tuning::on_gpu) {
    // A row's nearest entries come last. It polls for those of other warps. Then the members of
    // its own, which are in the order of the sweep, pass their results on in turn.
    const Index warp_first = first - first % tuning::lockstep_rows;
    Offset entry = place.first;
    Index column = no_index;
    Scalar value{0};
    const auto load_next = [&] {
      column = entry < end ? rows.column(entry) : Index{no_index};
      if (entry < end) value = rows.value(entry);
      entry += tuning::slice_width;
    };
    for (load_next();
         column != no_index && (column < warp_first || column > warp_first + last_turn);
         load_next()) {
      Scalar factor = poll(x + column);
      while (is_pending(factor)) factor = poll(x + column);
      sums[0] += value * factor;
    }
    const Subgroup warp = Subgroup::warp();
    for (int turn = 0; turn < last_turn; ++turn) {
      const Scalar factor = warp.value_of(result(0, sums[0]), turn);
      // NOLINTNEXTLINE(bugprone-infinite-loop): load_next() changes the column
      while (column == warp_first + (is_forward ? turn : last_turn - turn)) {
        sums[0] += value * factor;
        load_next();
      }
    }
  } else {
    for (int turn = 0; turn <= last_turn; ++turn) {
      const int lane = is_forward ? turn : last_turn - turn;
      Scalar sum{0};
      for (Offset entry = place.first + lane; entry < end; entry += tuning::slice_width)
        sum += rows.value(entry) * x[rows.column(entry)];
      sums[lane] = sum;
      x[first + lane] = result(lane, sum);
    }
  }
  return sums;
}

}  // namespace polychrome
