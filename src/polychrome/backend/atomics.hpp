// A GPU's own atomic operations. Kokkos's first ask which memory they are in, which makes those on
// a team's own slow. A CPU's team is one thread, so there these are plain loads and stores.
#pragma once

#include <polychrome/backend/kokkos.hpp>
#include <polychrome/core/index.hpp>

namespace polychrome {

/// This and the next two are for memory that only one team uses.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T team_fetch_add(T* address, T value) {
#ifdef POLYCHROME_DEVICE_PASS
  return atomicAdd(address, value);
#else
  const T before = *address;
  *address = before + value;
  return before;
#endif
}

KOKKOS_FORCEINLINE_FUNCTION void team_set_bits(unsigned* address, unsigned bits) {
#ifdef POLYCHROME_DEVICE_PASS
  atomicOr(address, bits);
#else
  *address |= bits;
#endif
}

/// Puts `key` in the slot if that holds no_index. Returns what it held.
KOKKOS_FORCEINLINE_FUNCTION Index team_claim(Index* slot, Index key) {
#ifdef POLYCHROME_DEVICE_PASS
  return atomicCAS(slot, Index{no_index}, key);
#else
  const Index held = *slot;
  if (held == no_index) *slot = key;
  return held;
#endif
}

#if POLYCHROME_GPU

/// Numbers a kernel's `teams` from 0 in the order that they start, if one thread of each calls it.
/// The counter starts at zero, and the last call takes it back there.
KOKKOS_FORCEINLINE_FUNCTION unsigned draw_ticket([[maybe_unused]] Index* counter,
                                                 [[maybe_unused]] unsigned teams) {
#ifdef POLYCHROME_DEVICE_PASS
  return atomicInc(reinterpret_cast<unsigned*>(counter), teams - 1);
#else
  return 0;
#endif
}

#endif

}  // namespace polychrome
