// Passing a value between two threads of one GPU kernel, with the value as its own ready flag.
//
// An earlier kernel marks the slot as pending; the producer publishes into it; the consumer polls
// until it sees something else. One aligned store carries both the news and the data, so no fence
// is needed. The accesses are relaxed atomics, which is what volatile means on an AMD GPU.
#pragma once

#include <cstdint>
#include <cstring>

#include <polychrome/core/kokkos.hpp>

namespace polychrome {

/// The upper half of a signalling NaN. Arithmetic only yields quiet ones, so no result looks
/// pending.
inline constexpr std::uint32_t pending_mark = 0x7ff4c010;

KOKKOS_FORCEINLINE_FUNCTION void mark_pending(double* slot) {
  const std::uint64_t bits = std::uint64_t{pending_mark} << 32;
  double pending = 0;
  memcpy(&pending, &bits, sizeof bits);
  *slot = pending;
}

KOKKOS_FORCEINLINE_FUNCTION bool is_pending(double value) {
  std::uint64_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return static_cast<std::uint32_t>(bits >> 32) == pending_mark;
}

/// `value` must be the result of arithmetic, never a copy of input.
KOKKOS_FORCEINLINE_FUNCTION void publish(double* slot, double value) {
#ifdef __CUDA_ARCH__
  asm volatile("st.relaxed.gpu.global.f64 [%0], %1;" ::"l"(slot), "d"(value));
#else
  *static_cast<volatile double*>(slot) = value;
#endif
}

KOKKOS_FORCEINLINE_FUNCTION double poll(const double* slot) {
#ifdef __CUDA_ARCH__
  double value;
  asm volatile("ld.relaxed.gpu.global.f64 %0, [%1];" : "=d"(value) : "l"(slot));
  return value;
#else
  return *static_cast<const volatile double*>(slot);
#endif
}

/// A first look, through the multiprocessor's own cache. A slot changes once in a kernel, so a
/// stale copy can only look pending.
KOKKOS_FORCEINLINE_FUNCTION double peek(const double* slot) {
#ifdef __CUDA_ARCH__
  return __ldca(slot);
#else
  return poll(slot);
#endif
}

}  // namespace polychrome
