#include <polychrome/primitives/trisolve/chains.hpp>

#if !POLYCHROME_GPU

namespace polychrome::primitives {
namespace {

/// The costs of a barrier, of a chain's first cache misses and of starting a row, in units of the
/// time that a solve takes for one entry.
constexpr Offset barrier_cost = 3000;
constexpr Offset chain_cost = 20;
constexpr Offset row_cost = 3;
/// A chain ends here, so that the next can start beside it.
constexpr Offset longest_chain = 4096;

/// An entry of L brings a row of U, which is taken to be as long as this row's.
Offset cost_of_elimination(const RowSpan& span) {
  return 8 * row_cost + span.left * (Offset{4} + span.left + span.right);
}

}  // namespace

ChainSchedule::ChainSchedule(const TriangularPattern& pattern, Triangle triangle, Work work)
    : exec_(pattern.exec()), rows_(pattern.rows()), triangle_(triangle), chains_{{0, rows_.rows}} {
  const auto threads = static_cast<Index>(exec_.concurrency());
  if (threads == 1) return;
  const Scratch<Index> scratch(exec_, rows_.rows);
  Index* const level_of_step = scratch.data();
  std::vector<Chain> found;
  std::vector<Level> levels;
  for (Index step = 0; step < rows_.rows;) {
    const Index first = step;
    Index level = 0;
    Offset cost = 0;
    for (; step < rows_.rows && cost < longest_chain; ++step) {
      const NeededSteps needs = rows_.needs_of(step, triangle, pattern.is_sorted());
      if (step > first && (needs.size == 0 || needs.at(0) != step - 1)) break;
      for (Index k = 0; k < needs.size; ++k) {
        if (needs.at(k) < first) level = std::max(level, level_of_step[needs.at(k)] + 1);
      }
      cost += work == Work::solve ? row_cost + needs.size
                                  : cost_of_elimination(rows_.spans[rows_.row_at(step, triangle)]);
    }
    std::fill(level_of_step + first, level_of_step + step, level);
    found.push_back({first, step - first});
    if (levels.size() == static_cast<std::size_t>(level)) levels.emplace_back();
    levels[level].chains += 1;
    levels[level].cost += cost;
  }

  Offset gain = 0;
  std::vector<Index> next{0};
  for (Level& level : levels) {
    const Offset one_chain = level.cost / level.chains + chain_cost;
    const Offset threaded = barrier_cost + one_chain * divide_up(level.chains, threads);
    const Offset alone = one_chain * level.chains;
    level.is_threaded = threaded < alone;
    gain += level.cost - std::min(threaded, alone);
    next.push_back(next.back() + level.chains);
  }
  if (gain <= 0) return;
  levels_ = std::move(levels);
  chains_.resize(found.size());
  for (const Chain& chain : found) chains_[next[level_of_step[chain.first_step]]++] = chain;
}

}  // namespace polychrome::primitives

#endif
