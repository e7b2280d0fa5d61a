// The level of each row on a GPU: one more than the highest among the earlier rows that it needs.
//
// Each thread takes a row, in their natural order, and polls the levels that it needs. Unlike
// level_sets(), it sees one triangle alone, and so needs no transpose of an unsymmetric pattern.
#pragma once

#include <polychrome/backend/sync_free_flag.hpp>
#include <polychrome/parallel/row_loops.hpp>

#if POLYCHROME_GPU

namespace polychrome {

/// One thread's share of the search. `Needs` is a row's list: `size` rows at(0), at(1) and so on,
/// at best with the nearest first. Rows that are not earlier than its own, or negative, are
/// skipped.
template <class Needs>
class LevelSearch {
 public:
  KOKKOS_FORCEINLINE_FUNCTION LevelSearch(Index* levels, Index row, const Needs& needs)
      : levels_(levels), row_(row), needs_(needs), left_(needs.size) {
    const Subgroup warp = Subgroup::warp();
    const bool follows = !warp.leads() && left_ > 0 && needs.at(0) == row - 1;
    const std::uint64_t up_to_me = ~std::uint64_t{0} >> (63 - warp.member());
    chain_ = warp.member() - highest_bit(~warp.votes(follows) & up_to_me);
  }

  /// Publishes and returns the row's level, from 1. The levels start as 0. A whole warp calls it,
  /// and no thread blocks, since it may need a row of its own warp.
  KOKKOS_FORCEINLINE_FUNCTION Index run(bool has_row) {
    const Subgroup warp = Subgroup::warp();
    const std::uint64_t my_chain = (~std::uint64_t{0} >> (63 - chain_)) << (warp.member() - chain_);
    Index awaited[batch];
    POLYCHROME_UNROLL
    for (Index& other : awaited) other = no_index;
    Index level = has_row ? 0 : 1;
    bool is_waiting = false;
    for (int idle_rounds = 0; warp.any(level == 0); ++idle_rounds) {
      for (std::uint64_t rest = warp.votes(left_ > long_row); rest != 0; rest &= rest - 1)
        help(lowest_bit(rest));
      if (!is_waiting && left_ > 0 && left_ <= long_row) {
        const Index first = left_ > batch ? left_ - ((left_ - 1) % batch + 1) : 0;
        POLYCHROME_UNROLL
        for (int b = 0; b < batch; ++b)
          awaited[b] = first + b < left_ ? needed(needs_, first + b, row_ - chain_) : no_index;
        left_ = first;
        idle_rounds = 0;
      }
      is_waiting = !take(awaited, highest_);

      const std::uint64_t busy = warp.votes(is_waiting || left_ > 0);
      const bool is_ready = level == 0 && (busy & my_chain) == 0;
      if (!warp.any(is_ready)) {
        // A warp that is far from the front leaves the cache to those that are near it.
        if (!warp.any(idle_rounds < 4)) doze(200);
        continue;
      }
      // Rows that each need the one before would take a round apiece. A scan does them at once.
      Index best = highest_ - warp.member();
      for (int distance = 1; warp.any(is_ready && distance <= chain_); distance *= 2) {
        const Index before = warp.value_of(best, (warp.member() - distance) & (warp.size() - 1));
        if (distance <= chain_ && before > best) best = before;
      }
      if (is_ready) publish(levels_ + row_, level = best + warp.member() + 1);
      idle_rounds = 0;
    }
    return level;
  }

 private:
  static constexpr int batch = 8;
  /// A longer list is read by the whole warp.
  static constexpr Index long_row = 96;

  static KOKKOS_FORCEINLINE_FUNCTION Index needed(const Needs& needs, Index k, Index limit) {
    const Index other = needs.at(k);
    return other < limit ? other : no_index;
  }

  /// Strikes off the rows whose levels have arrived. True if none is left.
  KOKKOS_FORCEINLINE_FUNCTION bool take(Index (&awaited)[batch], Index& highest) const {
    Index seen[batch];
    POLYCHROME_UNROLL
    for (int b = 0; b < batch; ++b) seen[b] = awaited[b] >= 0 ? poll(levels_ + awaited[b]) : -1;
    bool is_done = true;
    POLYCHROME_UNROLL
    for (int b = 0; b < batch; ++b) {
      if (seen[b] > highest) highest = seen[b];
      if (seen[b] != 0) awaited[b] = no_index;
      is_done &= seen[b] != 0;
    }
    return is_done;
  }

  /// Reads member `owner`'s list as far as its levels have arrived.
  KOKKOS_FORCEINLINE_FUNCTION void help(int owner) {
    const Subgroup warp = Subgroup::warp();
    const Needs needs = warp.value_of(needs_, owner);
    const Index limit = warp.value_of(row_ - chain_, owner);
    Index left = warp.value_of(left_, owner);
    Index highest = 0;
    while (left > 0) {
      Index awaited[batch];
      POLYCHROME_UNROLL
      for (int b = 0; b < batch; ++b) {
        const Index k = left - 1 - b * warp.size() - warp.member();
        awaited[b] = k >= 0 ? needed(needs, k, limit) : no_index;
      }
      if (warp.any(!take(awaited, highest))) break;
      left = left > batch * warp.size() ? left - batch * warp.size() : 0;
    }
    highest = warp.max(highest);
    if (warp.member() != owner) return;
    left_ = left;
    if (highest > highest_) highest_ = highest;
  }

  Index* levels_;
  Index row_;
  Needs needs_;
  /// The start of the list that has not been looked at.
  Index left_;
  /// How many rows before this one, in its warp, it needs through a chain of neighbours.
  int chain_ = 0;
  Index highest_ = 0;
};

}  // namespace polychrome

#endif
