// Threads that share a piece of work: part or all of a GPU warp, or a CPU thread alone.
#pragma once

#include <cstdint>
#include <cstring>

#include <polychrome/backend/tuning.hpp>

namespace polychrome {

template <class Bits>
KOKKOS_FORCEINLINE_FUNCTION int count_bits(Bits bits) {
#ifdef POLYCHROME_DEVICE_PASS
  return static_cast<int>(sizeof bits > 4 ? __popcll(bits) : __popc(static_cast<unsigned>(bits)));
#else
  return __builtin_popcountll(static_cast<std::make_unsigned_t<Bits>>(bits));
#endif
}

/// The number of the lowest bit that is set, or of the bits in the type.
template <class Bits>
KOKKOS_FORCEINLINE_FUNCTION int lowest_bit(Bits bits) {
  return count_bits(~bits & (bits - 1));
}

/// The number of the highest bit that is set, of one or more.
KOKKOS_FORCEINLINE_FUNCTION int highest_bit(std::uint64_t bits) {
#ifdef POLYCHROME_DEVICE_PASS
  return 63 - __clzll(static_cast<long long>(bits));
#else
  return 63 - __builtin_clzll(bits);
#endif
}

/// All members make the same calls together.
class Subgroup {
 public:
  /// The narrowest type with a bit for each member.
  using Lanes = std::conditional_t<(tuning::warp_size > 32), std::uint64_t, std::uint32_t>;

  /// This thread's aligned run of `size` lanes: a power of two, up to tuning::warp_size.
  KOKKOS_FORCEINLINE_FUNCTION explicit Subgroup([[maybe_unused]] int size)
#ifdef POLYCHROME_DEVICE_PASS
      : size_(size),
        member_(lane() & (size - 1))
#endif
  {
  }

  /// The same, where all the subgroups of a warp make their calls together, which is cheaper.
  static KOKKOS_FORCEINLINE_FUNCTION Subgroup in_step(int size) {
    Subgroup subgroup(size);
    subgroup.is_in_step_ = true;
    return subgroup;
  }

  static KOKKOS_FORCEINLINE_FUNCTION Subgroup warp() { return in_step(tuning::warp_size); }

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
      word = __shfl_sync(callers(), word, from, size_);
#else
      word = __shfl(word, from & (size_ - 1), size_);
#endif
    }
    memcpy(static_cast<void*>(&value), words, sizeof value);
#endif
    return value;
  }

  /// One bit for each member.
  KOKKOS_FORCEINLINE_FUNCTION std::uint64_t votes(bool vote) const {
#if defined(__CUDA_ARCH__)
    return __ballot_sync(callers(), vote) >> first_lane() & members();
#elif defined(__HIP_DEVICE_COMPILE__)
    return __ballot(vote) >> first_lane() & members();
#else
    return vote ? 1 : 0;
#endif
  }

  KOKKOS_FORCEINLINE_FUNCTION bool any(bool vote) const { return votes(vote) != 0; }

  /// How many members before this one are among `chosen`.
  KOKKOS_FORCEINLINE_FUNCTION int count_before(std::uint64_t chosen) const {
    return count_bits(static_cast<Lanes>(chosen) & ((Lanes{1} << member()) - 1));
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

  /// The sum over this member and those before it.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T running_sum(T value) const {
    for (int distance = 1; distance < size(); distance *= 2) {
      const T before = value_of(value, (member() - distance) & (size() - 1));
      if (distance <= member()) value += before;
    }
    return value;
  }

  /// After this, each member sees what the others wrote before it.
  KOKKOS_FORCEINLINE_FUNCTION void meet() const {
#if defined(__CUDA_ARCH__)
    __syncwarp(callers());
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

  __device__ int first_lane() const { return lane() & (tuning::warp_size - size_); }
  __device__ Lanes members() const { return ~Lanes{0} >> (8 * sizeof(Lanes) - size_); }
  __device__ Lanes callers() const { return is_in_step_ ? ~Lanes{0} : members() << first_lane(); }
#endif

  int size_ = 1;
  int member_ = 0;
  [[maybe_unused]] bool is_in_step_ = false;
};

}  // namespace polychrome
