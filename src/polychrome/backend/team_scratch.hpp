// A team's fast scratch memory, in a form that the compiler knows it by.
#pragma once

#include <cstddef>

#include <polychrome/backend/kokkos.hpp>

namespace polychrome {

/// The next `bytes` of it, which the policy must have asked for, with room to align them.
template <class T, class Team>
KOKKOS_FORCEINLINE_FUNCTION T* team_scratch(const Team& team, std::ptrdiff_t bytes) {
  auto* const first = static_cast<T*>(team.team_shmem().get_shmem_aligned(bytes, alignof(T)));
#ifdef __CUDA_ARCH__
  // Otherwise each access has to find out which memory it is in, and atomics are slow.
  __builtin_assume(__isShared(first));
#endif
  return first;
}

}  // namespace polychrome
