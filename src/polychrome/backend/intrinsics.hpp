// The few operations that Kokkos has no portable name for.
#pragma once

#include <cstdint>

#include <polychrome/backend/tuning.hpp>
#include <polychrome/core/scalar.hpp>

namespace polychrome {

/// Reads a value that will not be read again soon, so that it leaves the cache before vectors do.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T load_once(const T* address) {
#if defined(__CUDA_ARCH__)
  return __ldcs(address);
#elif defined(__HIP_DEVICE_COMPILE__)
  return __builtin_nontemporal_load(address);
#else
  return *address;
#endif
}

template <class Part>
KOKKOS_FORCEINLINE_FUNCTION Kokkos::complex<Part> load_once(const Kokkos::complex<Part>* address) {
#ifdef __CUDA_ARCH__
  if constexpr (alignof(Kokkos::complex<Part>) == 2 * sizeof(Part)) {
    using Pair = std::conditional_t<std::is_same_v<Part, float>, float2, double2>;
    const Pair pair = __ldcs(reinterpret_cast<const Pair*>(address));
    return {pair.x, pair.y};
  }
#endif
  return *address;
}

/// Keeps the compiler from delaying earlier loads to save registers, which would add their latency
/// to that of later ones. A whole warp must call it.
KOKKOS_FORCEINLINE_FUNCTION void issue_loads() {
#ifdef __CUDA_ARCH__
  __syncwarp();
#endif
}

/// Keeps the compiler from taking an address apart, and then adding its parts for each element.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T* opaque(T* address) {
#ifdef __CUDA_ARCH__
  asm volatile("" : "+l"(address));
  __builtin_assume(__isGlobal(address));
#endif
  return address;
}

/// On an NVIDIA GPU, asks for the line of `address` in the L2 cache.
KOKKOS_FORCEINLINE_FUNCTION void prefetch_to_outer_cache([[maybe_unused]] const void* address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

/// On a CPU, asks for the cache lines that a stream through `address` will reach shortly.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION void prefetch_ahead([[maybe_unused]] const T* address) {
#if !POLYCHROME_GPU
  // Computed as an integer, since the line may lie past the end of the array.
  const auto ahead = [&](int entries) {
    const auto place = reinterpret_cast<std::uintptr_t>(address) + entries * sizeof(T);
    return reinterpret_cast<const void*>(place);  // NOLINT(performance-no-int-to-ptr)
  };
  __builtin_prefetch(ahead(tuning::near_prefetch), 0, 3);
  __builtin_prefetch(ahead(tuning::far_prefetch), 0, 1);
#endif
}

/// On a CPU, asks for the cache lines of `count` elements that no stream leads to.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION void prefetch([[maybe_unused]] const T* first,
                                          [[maybe_unused]] Offset count = 1) {
#if !POLYCHROME_GPU
  constexpr Offset line = 64 / sizeof(T);
  for (Offset i = 0; i < count - 1; i += line) __builtin_prefetch(first + i);
  if (count > 0) __builtin_prefetch(first + count - 1);
#endif
}

/// Adds `term` over a group of tuning::items_per_partial_sum consecutive work items, all of which
/// must call it. The group's first item receives the sum.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T sum_across_items(T term) {
#ifdef POLYCHROME_DEVICE_PASS
  POLYCHROME_UNROLL
  for (int distance = tuning::items_per_partial_sum / 2; distance > 0; distance /= 2) {
    term += Kokkos::shfl_down(term, distance, tuning::items_per_partial_sum);
  }
#endif
  return term;
}

}  // namespace polychrome
