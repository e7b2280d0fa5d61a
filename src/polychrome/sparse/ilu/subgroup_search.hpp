// Binary searches on a GPU that advance several at a time, so that their loads overlap.
#pragma once

#include <polychrome/backend/kokkos.hpp>
#include <polychrome/core/index.hpp>

#ifdef POLYCHROME_DEVICE_PASS

namespace polychrome {

/// For each search i, the first k below its size whose number(i, k) is not less than the wanted
/// one, or else the last.
template <int count, class Number>
__device__ __forceinline__ void bisect(Index (&size)[count], const Number& number,
                                       const Index (&wanted)[count], Index (&found)[count]) {
  Index longest = 0;
  POLYCHROME_UNROLL
  for (int i = 0; i < count; ++i) {
    found[i] = 0;
    longest = max(size[i], longest);
  }
  for (; longest > 1; longest -= longest >> 1) {
    Index seen[count];
    POLYCHROME_UNROLL
    for (int i = 0; i < count; ++i)
      seen[i] = size[i] > 1 ? number(i, found[i] + (size[i] >> 1) - 1) : 0;
    POLYCHROME_UNROLL
    for (int i = 0; i < count; ++i) {
      found[i] += seen[i] < wanted[i] ? size[i] >> 1 : 0;
      size[i] -= size[i] >> 1;
    }
  }
}

/// The same in one table in shared memory, with no loop. Its size is a power of
/// two, up to `largest`.
template <int largest, int count>
__device__ __forceinline__ void descend(const Index* table, int size, const Index (&wanted)[count],
                                        int (&found)[count]) {
  POLYCHROME_UNROLL
  for (int i = 0; i < count; ++i) found[i] = 0;
  POLYCHROME_UNROLL
  for (int half = largest / 2; half > 0; half /= 2) {
    if (half >= size) continue;
    POLYCHROME_UNROLL
    for (int i = 0; i < count; ++i) {
      if (table[found[i] + half - 1] < wanted[i]) found[i] += half;
    }
  }
}

}  // namespace polychrome

#endif
