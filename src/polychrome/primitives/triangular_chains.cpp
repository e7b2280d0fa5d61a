#include <polychrome/primitives/triangular_chains.hpp>

#if !POLYCHROME_GPU

namespace polychrome::primitives {
namespace {

/// In the time of a solve's entry: what it takes to wake the threads and meet again, to fetch the
/// first lines of a chain, and to start a row.
constexpr Offset barrier_cost = 3000;
constexpr Offset chain_cost = 20;
constexpr Offset row_cost = 3;
/// The entries at which a chain ends, so that the next can start beside it.
constexpr Offset longest_chain = 4096;

}  // namespace

ChainSchedule::ChainSchedule(const TriangularPattern& pattern, Triangle triangle)
    : exec_(pattern.exec()),
      rows_(pattern.rows()),
      triangle_(triangle),
      threads_(static_cast<Index>(pattern.exec().concurrency())) {
  if (threads_ == 1) return;
  const Scratch<Index> scratch(exec_, rows_.rows);
  Index* const level_of_step = scratch.data();
  std::vector<Chain> found;
  for (Index step = 0; step < rows_.rows;) {
    const Index first = step;
    Index level = 0;
    Offset entries = 0;
    for (; step < rows_.rows && entries < longest_chain; ++step) {
      const NeededSteps needs = rows_.needs_of(step, triangle, pattern.is_sorted());
      if (step > first && (needs.size == 0 || needs.at(0) != step - 1)) break;
      for (Index k = 0; k < needs.size; ++k) {
        if (needs.at(k) < first) level = std::max(level, level_of_step[needs.at(k)] + 1);
      }
      entries += needs.size + row_cost;
    }
    std::fill(level_of_step + first, level_of_step + step, level);
    found.push_back({first, step - first});
    if (levels_.size() == static_cast<std::size_t>(level)) levels_.emplace_back();
    levels_[level].chains += 1;
    levels_[level].entries += entries;
  }

  std::vector<Index> next{0};
  for (const Level& level : levels_) next.push_back(next.back() + level.chains);
  chains_.resize(found.size());
  for (const Chain& chain : found) chains_[next[level_of_step[chain.first_step]]++] = chain;
}

Offset ChainSchedule::threads_gain(const Level& level, Offset entry_cost) const {
  const Offset in_order = level.entries * entry_cost;
  const Offset one_chain = in_order / level.chains + chain_cost;
  return in_order - barrier_cost - one_chain * divide_up(level.chains, threads_);
}

bool ChainSchedule::gains_from_threads(Offset entry_cost) const {
  Offset gain = 0;
  for (const Level& level : levels_)
    gain += std::max(threads_gain(level, entry_cost), -level.chains * chain_cost);
  return gain > 0;
}

}  // namespace polychrome::primitives

#endif
