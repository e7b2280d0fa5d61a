// The lowest of the rows that the threads of a kernel note.
#pragma once

#include <polychrome/backend/kokkos.hpp>
#include <polychrome/core/index.hpp>

namespace polychrome {

/// It is kept as its distance from the end, so zeroed memory has none.
struct FirstRow {
  Index from_end;

  KOKKOS_FORCEINLINE_FUNCTION void note(Index row) {
    const Index distance = last - row;
    if (*static_cast<volatile Index*>(&from_end) < distance)
      Kokkos::atomic_fetch_max(&from_end, distance);
  }
  KOKKOS_FORCEINLINE_FUNCTION bool exists() const { return from_end > 0; }
  KOKKOS_FORCEINLINE_FUNCTION Index row() const { return exists() ? last - from_end : no_index; }

  static constexpr Index last = 0x7fffffff;
};

}  // namespace polychrome
