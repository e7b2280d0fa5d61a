// Open addressing with linear probing. Keys are spread by Fibonacci hashing: the high bits of their
// product with 2^32 or 2^64 over the golden ratio.
#pragma once

#include <cstdint>

#include <polychrome/backend/atomics.hpp>

namespace polychrome {

inline constexpr std::uint32_t golden_multiplier = 0x9e3779b1U;

/// The slot, out of 2^bits, at which the search for a key starts.
KOKKOS_FORCEINLINE_FUNCTION Index hash_slot(GlobalIndex key, int bits) {
  return static_cast<Index>(static_cast<std::uint64_t>(key) * 0x9e3779b97f4a7c15U >> (64 - bits));
}

/// A set of columns in 2^bits slots, which the threads of one team fill together. An empty slot
/// holds no_index.
struct ColumnSet {
  Index* slots;
  int bits;

  /// Whether it was this call that added `key`. The set must have room.
  KOKKOS_FORCEINLINE_FUNCTION bool insert(Index key) const {
    for (std::uint32_t slot = home(key);; slot = after(slot)) {
      const Index held = team_claim(slots + slot, key);
      if (held == no_index || held == key) return held == no_index;
    }
  }

  /// For keys that are mostly there already, so it reads a slot before it claims it. Skips
  /// no_index, and counts a new key in `added`. False if `probes` slots had no room.
  KOKKOS_FORCEINLINE_FUNCTION bool try_insert(Index key, Index probes, Index& added) const {
    std::uint32_t slot = home(key);
    if (key == no_index || slots[slot] == key) return true;
    for (Index probe = 0; probe < probes; ++probe, slot = after(slot)) {
      Index held = slots[slot];
      if (held == no_index) {
        held = team_claim(slots + slot, key);
        added += held == no_index ? 1 : 0;
      }
      if (held == no_index || held == key) return true;
    }
    return false;
  }

  /// The key must be in the set.
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t slot_of(Index key) const {
    std::uint32_t slot = home(key);
    while (slots[slot] != key) slot = after(slot);
    return slot;
  }

  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t home(Index key) const {
    return static_cast<std::uint32_t>(key) * golden_multiplier >> (32 - bits);
  }

  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t after(std::uint32_t slot) const {
    return (slot + 1) & ((1U << bits) - 1);
  }
};

}  // namespace polychrome
