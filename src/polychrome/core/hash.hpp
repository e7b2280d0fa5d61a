// Pseudo-random numbers computed from a counter, so that no result depends on the thread count.
#pragma once

#include <cstdint>

#include <polychrome/backend/kokkos.hpp>

namespace polychrome {

/// Scrambles 64 bits one to one, with the constants of the SplitMix64 generator.
KOKKOS_INLINE_FUNCTION std::uint64_t scramble(std::uint64_t bits) {
  bits += 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31);
}

/// A number in [0, 1) that depends on both arguments.
KOKKOS_INLINE_FUNCTION double uniform_random(std::uint64_t seed, std::uint64_t counter) {
  return static_cast<double>(scramble(scramble(seed) + counter) >> 11) * 0x1p-53;
}

}  // namespace polychrome
