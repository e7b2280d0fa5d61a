// Passing a value between two threads of one GPU kernel, with the value as its own ready flag.
//
// An earlier kernel marks the slot as pending; the producer publishes into it; the consumer polls
// until it sees something else. One aligned store carries both the news and the data, so no fence
// is needed. The accesses are relaxed atomics, which is what volatile means on an AMD GPU. Each
// part of a complex value is a flag of its own.
#pragma once

#include <cstdint>
#include <cstring>

#include <polychrome/core/index.hpp>
#include <polychrome/core/scalar.hpp>

namespace polychrome {

/// The first 32 bits of a signalling NaN. Arithmetic only yields quiet ones, so no result looks
/// pending.
template <class Part>
inline constexpr std::uint32_t pending_mark = sizeof(Part) == 8 ? 0x7ff4c010 : 0x7fa4c010;

template <class Part>
using BitsOf = std::conditional_t<sizeof(Part) == 8, std::uint64_t, std::uint32_t>;

template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION void mark_pending(Scalar* slot) {
  using Part = Real<Scalar>;
  const auto bits = BitsOf<Part>{pending_mark<Part>} << (8 * sizeof(Part) - 32);
  Part pending = 0;
  memcpy(&pending, &bits, sizeof bits);
  *slot = from_parts<Scalar>(pending, pending);
}

template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION bool is_pending(Scalar value) {
  if constexpr (is_complex<Scalar>) {
    return is_pending(value.real()) || is_pending(value.imag());
  } else {
    BitsOf<Scalar> bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return static_cast<std::uint32_t>(bits >> (8 * sizeof bits - 32)) == pending_mark<Scalar>;
  }
}

/// A floating-point `value` must be the result of arithmetic, never a copy of input.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION void publish(T* slot, T value) {
  if constexpr (is_complex<T>) {
    publish(&slot->real(), value.real());
    publish(&slot->imag(), value.imag());
#ifdef __CUDA_ARCH__
  } else if constexpr (std::is_same_v<T, double>) {
    asm volatile("st.relaxed.gpu.global.f64 [%0], %1;" ::"l"(slot), "d"(value));
  } else if constexpr (std::is_same_v<T, float>) {
    asm volatile("st.relaxed.gpu.global.f32 [%0], %1;" ::"l"(slot), "f"(value));
  } else if constexpr (std::is_same_v<T, Index>) {
    asm volatile("st.relaxed.gpu.global.s32 [%0], %1;" ::"l"(slot), "r"(value));
#elif defined(__HIP_DEVICE_COMPILE__)
  } else if constexpr (std::is_arithmetic_v<T>) {
    __hip_atomic_store(slot, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
#endif
  } else {
    *static_cast<volatile T*>(slot) = value;
  }
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T poll(const T* slot) {
  T value;
  if constexpr (is_complex<T>) {
    const auto* const parts = reinterpret_cast<const Real<T>*>(slot);
    value = T(poll(parts), poll(parts + 1));
#ifdef __CUDA_ARCH__
  } else if constexpr (std::is_same_v<T, double>) {
    asm volatile("ld.relaxed.gpu.global.f64 %0, [%1];" : "=d"(value) : "l"(slot));
  } else if constexpr (std::is_same_v<T, float>) {
    asm volatile("ld.relaxed.gpu.global.f32 %0, [%1];" : "=f"(value) : "l"(slot));
  } else if constexpr (std::is_same_v<T, Index>) {
    asm volatile("ld.relaxed.gpu.global.s32 %0, [%1];" : "=r"(value) : "l"(slot));
#elif defined(__HIP_DEVICE_COMPILE__)
    // HIP waits after each volatile load, but lets these be in flight together.
  } else if constexpr (std::is_arithmetic_v<T>) {
    value = __hip_atomic_load(slot, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
#endif
  } else {
    value = *static_cast<const volatile T*>(slot);
  }
  return value;
}

/// The same two for a slot that may be in a team's shared memory.
template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION void publish_anywhere(Scalar* slot, Scalar value) {
  auto* const parts = reinterpret_cast<volatile Real<Scalar>*>(slot);
  parts[0] = real_part(value);
  if constexpr (is_complex<Scalar>) parts[1] = value.imag();
}

/// Zero if it is not wanted. Has no branch on CUDA, so that several such loads are in flight
/// together.
template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION Scalar poll_if(bool is_wanted, const Scalar* slot) {
  Scalar value{0};
  if constexpr (is_complex<Scalar>) {
    const auto* const parts = reinterpret_cast<const Real<Scalar>*>(slot);
    value = Scalar(poll_if(is_wanted, parts), poll_if(is_wanted, parts + 1));
#ifdef __CUDA_ARCH__
  } else if constexpr (std::is_same_v<Scalar, double>) {
    asm volatile("{.reg .pred p; setp.ne.s32 p, %2, 0; @p ld.relaxed.gpu.f64 %0, [%1];}"
                 : "+d"(value)
                 : "l"(slot), "r"(int{is_wanted}));
  } else if constexpr (std::is_same_v<Scalar, float>) {
    asm volatile("{.reg .pred p; setp.ne.s32 p, %2, 0; @p ld.relaxed.gpu.f32 %0, [%1];}"
                 : "+f"(value)
                 : "l"(slot), "r"(int{is_wanted}));
#endif
  } else if (is_wanted) {
    value = poll(slot);
  }
  return value;
}

/// Polls again for those of the values that are pending.
template <class Scalar, int count>
KOKKOS_FORCEINLINE_FUNCTION void poll_pending(const Scalar* (&slots)[count],
                                              Scalar (&values)[count]) {
  Scalar fresh[count];
  POLYCHROME_UNROLL
  for (int i = 0; i < count; ++i) fresh[i] = poll_if(is_pending(values[i]), slots[i]);
  POLYCHROME_UNROLL
  for (int i = 0; i < count; ++i) values[i] = is_pending(values[i]) ? fresh[i] : values[i];
}

/// Leaves the multiprocessor and the cache to other warps for about this long.
KOKKOS_FORCEINLINE_FUNCTION void doze([[maybe_unused]] int nanoseconds) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
  __nanosleep(nanoseconds);
#elif defined(__HIP_DEVICE_COMPILE__)
  // Each takes about 128 clocks.
  for (int slept = 0; slept < nanoseconds; slept += 80) __builtin_amdgcn_s_sleep(2);
#endif
}

/// A first look, through the multiprocessor's own cache. A slot changes once in a kernel, so a
/// stale copy can only look pending.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T peek(const T* slot) {
#ifdef __CUDA_ARCH__
  if constexpr (is_complex<T>) {
    const auto* const parts = reinterpret_cast<const Real<T>*>(slot);
    return {__ldca(parts), __ldca(parts + 1)};
  } else {
    return __ldca(slot);
  }
#else
  return poll(slot);
#endif
}

}  // namespace polychrome
