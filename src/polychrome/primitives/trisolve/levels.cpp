#include <polychrome/graph/level_search.hpp>
#include <polychrome/primitives/trisolve/levels.hpp>

#if POLYCHROME_GPU

namespace polychrome::primitives {
namespace {

/// Counts a row in its level, and returns the count before it. The rows of a warp that share a
/// level need one atomic operation.
KOKKOS_FORCEINLINE_FUNCTION Index count_in(Index* counts, Index level, bool has_row) {
  const Subgroup warp = Subgroup::warp();
  std::uint64_t alike = 0;
  for (std::uint64_t rest = warp.votes(has_row); rest != 0;) {
    const bool matches = warp.value_of(level, lowest_bit(rest)) == level && has_row;
    const std::uint64_t matching = warp.votes(matches);
    if (matches) alike = matching;
    rest &= ~matching;
  }
  const Index before = warp.count_before(alike);
  const Index first =
      has_row && before == 0 ? Kokkos::atomic_fetch_add(counts + level, count_bits(alike)) : 0;
  return warp.value_of(first, has_row ? lowest_bit(alike) : 0) + before;
}

void find_levels(const Execution& exec, const PatternRows& rows, Triangle triangle, Index* levels,
                 Index* sizes) {
  // The more rows are in flight, the more levels are found side by side.
  constexpr int resident_teams = 10;
  for_each_in_turn<Kokkos::LaunchBounds<tuning::team_size, resident_teams>>(
      exec, "polychrome::triangular::levels", static_cast<Index>(threads_for(rows.rows, 1)),
      &rows.findings->ticket, KOKKOS_LAMBDA(Index step) {
        if (rows.findings->is_bad()) return;
        const bool has_row = step < rows.rows;
        const bool is_sorted = !rows.findings->unsorted.exists();
        const auto needs = has_row ? rows.needs_of(step, triangle, is_sorted) : NeededSteps{};
        const Index level = LevelSearch(levels, step, needs).run(has_row);
        if (count_in(sizes, level, has_row) == 0 && has_row)
          Kokkos::atomic_fetch_max(rows.findings->levels + static_cast<int>(triangle), level);
      });
}

}  // namespace

Levels::Levels(TriangularPattern& pattern, Triangle triangle)
    : exec_(pattern.exec()),
      rows_(pattern.rows()),
      triangle_(triangle),
      memory_(exec_, 2 * Offset{rows_.rows} + 1) {
  zero_bytes(exec_, memory_.data(), bytes_of(memory_.view()));
  find_levels(exec_, rows_, triangle, memory_.data(), memory_.data() + rows_.rows);
  pattern.collect();
  count_ = pattern.findings().levels[static_cast<int>(triangle)];
}

Scratch<Index> Levels::padded_order(Index group_size) const {
  const Index groups = divide_up(rows_.rows + count_ * (group_size - 1), group_size);
  const Scratch<Index> result(exec_, groups * group_size);
  const Scratch<Index> cursors(exec_, count_ + 1);
  Kokkos::deep_copy(exec_, result.view(), no_index);
  Index* const order = result.data();
  Index* const next = cursors.data();
  const Index* const levels = memory_.data();
  const PatternRows rows = rows_;
  const Triangle triangle = triangle_;
  // Levels count from 1.
  const Index* const sizes = levels + rows.rows + 1;
  exclusive_scan<Index>(
      exec_, "polychrome::triangular::level_starts", count_,
      KOKKOS_LAMBDA(Index i) { return divide_up(sizes[i], group_size) * group_size; },
      StoreSums<Index>{next + 1});
  for_each(
      exec_, "polychrome::triangular::place_rows", static_cast<Index>(threads_for(rows.rows, 1)),
      KOKKOS_LAMBDA(Index step) {
        const bool has_row = step < rows.rows;
        const Index place = count_in(next, has_row ? levels[step] : 0, has_row);
        if (has_row) order[place] = rows.row_at(step, triangle);
      });
  return result;
}

}  // namespace polychrome::primitives

#endif
