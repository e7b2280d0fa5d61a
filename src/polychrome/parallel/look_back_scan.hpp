// A loop in which each thread counts something, learns the total of the threads before it, and
// goes on, all in one kernel. Merrill and Garland, "Single-pass parallel prefix scan with decoupled
// look-back", 2016.
//
// exclusive_scan() evaluates each size more than once, which here would be another pass over a
// matrix.
#pragma once

#include <cstdint>
#include <limits>
#include <thread>

#include <polychrome/backend/scratch.hpp>
#include <polychrome/backend/subgroup.hpp>
#include <polychrome/backend/sync_free_flag.hpp>
#include <polychrome/parallel/thread_loop.hpp>

namespace polychrome {

/// What the tiles of a kernel tell each other. Tiles take their numbers in the order that they
/// start, so each waits only for ones that are running.
class LookBackState {
 public:
  /// Kokkos adds to this type in one instruction, but to unsigned long long in a loop.
  using Word = std::uint64_t;
  /// Tiles would queue up to write to a shared sector of the cache.
  struct alignas(32) Slot {
    Word word;
  };

  /// One slot for each tile and one more, all zero; or null if there is only one tile.
  explicit LookBackState(Slot* slots) : slots_(slots) {}

  KOKKOS_FORCEINLINE_FUNCTION Index next_tile() const {
    return slots_ != nullptr ? static_cast<Index>(Kokkos::atomic_fetch_add(&slots_->word, Word{1}))
                             : 0;
  }

  /// Enters a tile's count, and returns the total of the tiles before it. A whole warp calls this.
  KOKKOS_FORCEINLINE_FUNCTION Offset enter(Index tile, Offset count) const {
    if (slots_ == nullptr) return 0;
    const Subgroup warp = Subgroup::warp();
    Slot* const entries = slots_ + 1;
    if (warp.leads()) publish(&entries[tile].word, static_cast<Word>(count) << 2 | own_count);

    Offset before = 0;
    for (Index other = tile - 1 - warp.member();;) {
      const Word entry = other >= 0 ? poll(&entries[other].word) : scan;
      const std::uint64_t totals = warp.votes((entry & scan) != 0);
      const bool is_needed = warp.member() <= lowest_bit(totals);
      if (warp.any(is_needed && entry == 0)) {
        pause();
        continue;
      }
      if (is_needed) before += static_cast<Offset>(entry >> 2);
      if (totals != 0) break;
      other -= warp.size();
    }
    before = warp.sum(before);
    if (warp.leads()) publish(&entries[tile].word, static_cast<Word>(before + count) << 2 | scan);
    return before;
  }

 private:
  /// The lowest two bits of a slot say what the rest holds.
  static constexpr Word own_count = 1;
  static constexpr Word scan = 2;

  KOKKOS_FORCEINLINE_FUNCTION void pause() const {
#if POLYCHROME_GPU
    doze(100);
#else
    std::this_thread::yield();
#endif
  }

  Slot* slots_;
};

/// A tile is a GPU team, or as many calls as a CPU thread makes on data that stays in its cache.
template <class Steps>
struct ScanKernel {
  static constexpr int tile_size = tuning::on_gpu ? tuning::team_size : 512;
  using Tally = typename Steps::Tally;

  Steps steps;
  Index threads;
  LookBackState look_back;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index /*launched*/) const {
#if defined(POLYCHROME_DEVICE_PASS)
    constexpr int warps = tile_size / tuning::warp_size;
    __shared__ Index tile;
    __shared__ Offset warp_counts[warps];
    __shared__ Offset before_tile;
    const Subgroup warp = Subgroup::warp();
    const int rank = rank_in_team();
    const int own_warp = rank / tuning::warp_size;
    if (rank == 0) tile = look_back.next_tile();
    team_meets();

    const Index thread = tile * tile_size + rank;
    Tally tally{};
    if (thread < threads) steps.count(thread, tally);
    const auto through_thread = warp.running_sum(tally.count);
    if (warp.member() == warp.size() - 1) warp_counts[own_warp] = through_thread;
    team_meets();

    Offset before = through_thread - tally.count;
    Offset tile_count = 0;
    for (int other = 0; other < warps; ++other) {
      if (other < own_warp) before += warp_counts[other];
      tile_count += warp_counts[other];
    }
    if (own_warp == 0) {
      const Offset total = look_back.enter(tile, tile_count);
      if (warp.leads()) before_tile = total;
    }
    team_meets();
    if (thread < threads) steps.finish(thread, tally, before_tile + before);
#elif !POLYCHROME_GPU
    const Index tile = look_back.next_tile();
    const Index first = tile * tile_size;
    const Index size = threads - first < tile_size ? threads - first : tile_size;
    Tally tallies[tile_size];
    Offset tile_count = 0;
    for (Index k = 0; k < size; ++k) {
      steps.count(first + k, tallies[k]);
      tile_count += tallies[k].count;
    }
    Offset before = look_back.enter(tile, tile_count);
    for (Index k = 0; k < size; ++k) {
      steps.finish(first + k, tallies[k], before);
      before += tallies[k].count;
    }
#endif
  }
};

/// Queues steps.count(thread, tally) and then steps.finish(thread, tally, before), for whole warps
/// of threads. The first sets a Steps::Tally, whose member `count` has a type that can hold a
/// warp's sum. `before` is the sum over all earlier threads.
template <int resident, class Steps>
void for_each_with_total(const Execution& exec, const char* label, Offset threads,
                         const Steps& steps) {
  using Kernel = ScanKernel<Steps>;
  const auto tiles = divide_up<Offset>(threads, Kernel::tile_size);
  if (tiles * Kernel::tile_size > std::numeric_limits<Index>::max())
    throw Error(message(label, " would need ", threads, " threads, past 2^31."));
  Scratch<LookBackState::Slot> slots;
  if (tiles > 1) {
    slots = {exec, tiles + 1};
    zero_bytes(exec, slots.data(), slots.size() * sizeof(LookBackState::Slot));
  }
  for_each_thread<resident>(
      exec, label, tuning::on_gpu ? tiles * Kernel::tile_size : tiles, 2,
      Kernel{steps, static_cast<Index>(threads), LookBackState(slots.data())});
}

}  // namespace polychrome
