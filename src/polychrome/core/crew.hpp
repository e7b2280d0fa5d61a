// Threads that share a piece of work: part or all of a GPU warp, or a CPU thread alone.
#pragma once

#include <cstdint>
#include <cstring>

#include <polychrome/core/tuning.hpp>

namespace polychrome {

KOKKOS_FORCEINLINE_FUNCTION int count_bits(std::uint64_t bits) {
#ifdef POLYCHROME_DEVICE_PASS
  return static_cast<int>(__popcll(bits));
#else
  return __builtin_popcountll(bits);
#endif
}

/// The number of the lowest bit that is set, or 64.
KOKKOS_FORCEINLINE_FUNCTION int lowest_bit(std::uint64_t bits) {
  return count_bits(~bits & (bits - 1));
}

/// All members make the same calls together.
class Crew {
 public:
  /// This thread's aligned run of `size` lanes: a power of two, up to tuning::warp_size.
  KOKKOS_FORCEINLINE_FUNCTION explicit Crew([[maybe_unused]] int size)
#ifdef POLYCHROME_DEVICE_PASS
      : size_(size),
        member_(lane() & (size - 1))
#endif
  {
  }

  KOKKOS_FORCEINLINE_FUNCTION int size() const { return tuning::on_gpu ? size_ : 1; }
  KOKKOS_FORCEINLINE_FUNCTION int member() const { return tuning::on_gpu ? member_ : 0; }
  KOKKOS_FORCEINLINE_FUNCTION bool leads() const { return member() == 0; }

  /// The value that member `from` holds.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T value_of(T value, [[maybe_unused]] int from) const {
#ifdef POLYCHROME_DEVICE_PASS
    int words[sizeof(T) / sizeof(int)];
    memcpy(words, static_cast<const void*>(&value), sizeof value);
    for (int& word : words) {
#ifdef __CUDA_ARCH__
      word = __shfl_sync(lanes(), word, from, size_);
#else
      word = __shfl(word, from, size_);
#endif
    }
    memcpy(static_cast<void*>(&value), words, sizeof value);
#endif
    return value;
  }

  /// One bit for each member.
  KOKKOS_FORCEINLINE_FUNCTION std::uint64_t votes(bool vote) const {
#if defined(__CUDA_ARCH__)
    return (__ballot_sync(lanes(), vote) & lanes()) >> (lane() - member_);
#elif defined(__HIP_DEVICE_COMPILE__)
    return (__ballot(vote) & lanes()) >> (lane() - member_);
#else
    return vote ? 1 : 0;
#endif
  }

  /// How many members before this one are among `members`.
  KOKKOS_FORCEINLINE_FUNCTION int count_before(std::uint64_t members) const {
    return count_bits(members & ((std::uint64_t{1} << member()) - 1));
  }

  /// Gives every member the same result. `join` is commutative.
  template <class T, class Join>
  KOKKOS_FORCEINLINE_FUNCTION T combine(T value, const Join& join) const {
    for (int distance = size() / 2; distance > 0; distance /= 2) {
      value = join(value, value_of(value, member() ^ distance));
    }
    return value;
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T sum(T value) const {
    return combine(value, [](const T& a, const T& b) { return a + b; });
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T max(T value) const {
    return combine(value, [](T a, T b) { return a > b ? a : b; });
  }

  /// After this, each member sees what the others wrote before it.
  KOKKOS_FORCEINLINE_FUNCTION void meet() const {
#if defined(__CUDA_ARCH__)
    __syncwarp(lanes());
#elif defined(__HIP_DEVICE_COMPILE__)
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
#endif
  }

 private:
#ifdef POLYCHROME_DEVICE_PASS
  static __device__ int lane() {
#ifdef __CUDA_ARCH__
    int id;
    asm("mov.u32 %0, %%laneid;" : "=r"(id));
    return id;
#else
    return static_cast<int>(__lane_id());
#endif
  }

  using Lanes = std::conditional_t<(tuning::warp_size > 32), std::uint64_t, std::uint32_t>;
  __device__ Lanes lanes() const {
    return ~Lanes{0} >> (8 * sizeof(Lanes) - size_) << (lane() - member_);
  }
#endif

  int size_ = 1;
  int member_ = 0;
};

}  // namespace polychrome
