#include <polychrome/graph/levels.hpp>
#include <polychrome/primitives/triangular_schedule.hpp>

namespace polychrome::primitives {
namespace {

/// The steps of the rows that one row's entries refer to, the nearest first.
struct NeededSteps {
  const Index* nearest;
  Index size;
  /// 1 for the lower triangle and -1 for the upper.
  Index sign;
  Index first_row;

  KOKKOS_FORCEINLINE_FUNCTION Index at(Index k) const {
    return sign * (nearest[-sign * k] - first_row);
  }
};

KOKKOS_FORCEINLINE_FUNCTION NeededSteps needs_of(const PatternRows& rows, Index step,
                                                 Triangle triangle, bool is_sorted) {
  const Run run = rows.run_of(rows.row_at(step, triangle), triangle, is_sorted);
  const bool is_lower = triangle == Triangle::lower;
  return {rows.columns + run.entry(is_lower && run.size > 0 ? run.size - 1 : 0), run.size,
          is_lower ? 1 : -1, rows.row_at(0, triangle)};
}

#if POLYCHROME_GPU

/// The workspace. Levels count from 1.
struct Tally {
  Tally(void* workspace, Index rows)
      : levels(static_cast<Index*>(workspace)),
        sizes(levels + rows + 1),
        ranks(sizes + rows + 1),
        first_rows(ranks + rows + 1) {}

  /// By step.
  Index* levels;
  /// By level. They then become the levels' first places.
  Index* sizes;
  /// By step: the row's place in its level.
  Index* ranks;
  /// By level.
  Index* first_rows;
};

/// The rows of a warp that share a level take their places with one atomic operation.
KOKKOS_FORCEINLINE_FUNCTION Index take_place(Index* sizes, Index level, bool has_row) {
  const Crew warp = Crew::warp();
  std::uint64_t alike = 0;
  for (std::uint64_t rest = warp.votes(has_row); rest != 0;) {
    const bool matches = warp.value_of(level, lowest_bit(rest)) == level && has_row;
    const std::uint64_t matching = warp.votes(matches);
    if (matches) alike = matching;
    rest &= ~matching;
  }
  const Index before = warp.count_before(alike);
  const Index first =
      has_row && before == 0 ? Kokkos::atomic_fetch_add(sizes + level, count_bits(alike)) : 0;
  return warp.value_of(first, has_row ? lowest_bit(alike) : 0) + before;
}

#ifndef LEVEL_TEAMS
#define LEVEL_TEAMS 10
#endif
void find_levels(const Execution& exec, const PatternRows& rows, Triangle triangle,
                 const Tally& tally) {
  zero_bytes(exec, tally.levels, (tally.ranks - tally.levels) * sizeof(Index));
  const int patience = knob2("PATIENCE", 4), nap = knob2("LNAP", 200);
  for_each_in_turn<Kokkos::LaunchBounds<tuning::team_size, LEVEL_TEAMS>>(
      exec, "polychrome::triangular::levels", static_cast<Index>(threads_for(rows.rows, 1)),
      &rows.findings->ticket, KOKKOS_LAMBDA(Index step) {
        if (rows.findings->is_bad()) return;
        const bool has_row = step < rows.rows;
        const bool is_sorted = !rows.findings->unsorted.exists();
        const NeededSteps needs =
            has_row ? needs_of(rows, step, triangle, is_sorted) : NeededSteps{};
        const Index level = LevelSearch(tally.levels, step, needs).run(has_row, patience, nap);
        const Index rank = take_place(tally.sizes, level, has_row);
        if (!has_row) return;
        tally.ranks[step] = rank;
        if (rank > 0) return;
        tally.first_rows[level] = rows.row_at(step, triangle);
        Kokkos::atomic_fetch_max(rows.findings->levels + static_cast<int>(triangle), level);
      });
}

void place_rows(const Execution& exec, const PatternRows& rows, Triangle triangle, bool is_sorted,
                Index levels, const Tally& tally, Index group_size, Task* tasks, Index* gates) {
  Kokkos::parallel_scan(
      "polychrome::triangular::level_starts", Range(exec, 1, levels + 1),
      KOKKOS_LAMBDA(Index level, Index & start, bool is_final) {
        const Index size = divide_up(tally.sizes[level], group_size) * group_size;
        if (is_final) tally.sizes[level] = start;
        start += size;
      });
  const Index lead = knob2("LEAD", tuning::gate_levels);
  for_each(
      exec, "polychrome::triangular::place_rows", rows.rows, KOKKOS_LAMBDA(Index step) {
        const Index row = rows.row_at(step, triangle);
        const Run run = rows.run_of(row, triangle, is_sorted);
        const Index level = tally.levels[step];
        const Index place = tally.sizes[level] + tally.ranks[step];
        tasks[place] = {run.first, run.size, row + 1};
        if (gates != nullptr && place % group_size == 0 && level > lead)
          gates[place / group_size] = tally.first_rows[level - lead] + 1;
      });
}

#else

/// In the time of a solve's entry: what it takes to wake the threads and meet again, to fetch the
/// first lines of a chain, and to start a row.
constexpr Offset barrier_cost = 3000;
constexpr Offset chain_cost = 20;
constexpr Offset row_cost = 3;
/// The entries at which a chain ends, so that the next can start beside it.
constexpr Offset longest_chain = 4096;

#endif

}  // namespace

#if POLYCHROME_GPU

Schedule::Schedule(TriangularPattern& pattern, Triangle triangle, void* workspace)
    : exec_(pattern.exec()), ticket_(&pattern.rows().findings->ticket) {
  const PatternRows& rows = pattern.rows();
  const Tally tally(workspace, rows.rows);
  find_levels(exec_, rows, triangle, tally);
  pattern.collect();
  const Index levels = pattern.findings().levels[static_cast<int>(triangle)];
  if (levels == 0) return;

  // Narrow levels leave threads to spare, and a smaller group less than doubles the tasks.
  const Index width = rows.rows / levels;
  while (group_size_ < tuning::warp_size && 2 * group_size_ * knob2("SPREAD", 1) <= width)
    group_size_ *= 2;
  const auto groups =
      divide_up<Offset>(rows.rows + Offset{levels} * (group_size_ - 1), group_size_);
  tasks_ = {exec_, groups * group_size_};
  zero_bytes(exec_, tasks_.data(), tasks_.size() * sizeof(Task));
  if (levels > 2 * tuning::gate_levels && width < knob2("GATEW", 16384)) {
    gates_ = {exec_, groups};
    zero_bytes(exec_, gates_.data(), groups * sizeof(Index));
  }
  place_rows(exec_, rows, triangle, pattern.is_sorted(), levels, tally, group_size_, tasks_.data(),
             gates_.data());
}

#else

Schedule::Schedule(TriangularPattern& pattern, Triangle triangle, void* workspace)
    : exec_(pattern.exec()),
      rows_(pattern.rows()),
      triangle_(triangle),
      threads_(static_cast<Index>(pattern.exec().concurrency())) {
  pattern.collect();
  is_sorted_ = pattern.is_sorted();
  if (threads_ == 1) return;

  auto* const level_of_step = static_cast<Index*>(workspace);
  Index* const level_of_chain = level_of_step + rows_.rows;
  std::vector<Chain> found;
  for (Index step = 0; step < rows_.rows;) {
    const Index first = step;
    Index level = 0;
    Offset entries = 0;
    for (; step < rows_.rows && entries < longest_chain; ++step) {
      const NeededSteps needs = needs_of(rows_, step, triangle, is_sorted_);
      if (step > first && (needs.size == 0 || needs.at(0) != step - 1)) break;
      for (Index k = 0; k < needs.size; ++k) {
        if (needs.at(k) < first) level = std::max(level, level_of_step[needs.at(k)] + 1);
      }
      entries += needs.size + row_cost;
    }
    std::fill(level_of_step + first, level_of_step + step, level);
    level_of_chain[found.size()] = level;
    found.push_back({first, step - first});
    if (levels_.size() == static_cast<std::size_t>(level)) levels_.emplace_back();
    levels_[level].chains += 1;
    levels_[level].entries += entries;
  }

  std::vector<Index> next{0};
  for (const Level& level : levels_) next.push_back(next.back() + level.chains);
  chains_.resize(found.size());
  for (std::size_t i = 0; i < found.size(); ++i) chains_[next[level_of_chain[i]]++] = found[i];
}

Offset Schedule::threaded_time(const Level& level, const Effort& effort) const {
  const Offset work = level.entries * effort.entry_cost + level.chains * chain_cost;
  return barrier_cost + work / level.chains * divide_up(level.chains, threads_);
}

bool Schedule::gains_from_threads(const Effort& effort) const {
  Offset gain = 0;
  for (const Level& level : levels_) {
    const Offset in_order = level.entries * effort.entry_cost;
    const Offset threaded = threaded_time(level, effort);
    gain += threaded < in_order ? in_order - threaded : -level.chains * chain_cost;
  }
  return gain > 0;
}

#endif

}  // namespace polychrome::primitives
