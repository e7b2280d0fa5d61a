// Reading the caller's offsets and indices so that no contents lead outside the arrays.
#pragma once

#include <polychrome/backend/tuning.hpp>
#include <polychrome/parallel/loops.hpp>
#include <polychrome/primitives/arrays.hpp>

namespace polychrome::primitives {

template <class T>
KOKKOS_FORCEINLINE_FUNCTION constexpr T smaller(T a, T b) {
  return b < a ? b : a;
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION constexpr T larger(T a, T b) {
  return a < b ? b : a;
}

/// The low 32 bits of indices, which are all of a valid one. A GPU reads them with no branch on the
/// width, so that several loads go out together.
class LowBits {
 public:
  template <class Void>
  KOKKOS_FORCEINLINE_FUNCTION explicit LowBits(const IndexSpan<Void>& indices, Offset first = 0)
      : bytes_(static_cast<const char*>(indices.data())), stride_(indices.is_wide() ? 8 : 4) {
    advance(first);
  }

  KOKKOS_FORCEINLINE_FUNCTION void advance(Offset count) { bytes_ += count * stride_; }

  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t operator[](std::uint32_t k) const {
    const char* const at = bytes_ + std::uint64_t{k} * stride_;
    if (tuning::on_gpu || stride_ == 4) return *reinterpret_cast<const std::uint32_t*>(at);
    return static_cast<std::uint32_t>(*reinterpret_cast<const std::uint64_t*>(at));
  }

 private:
  const char* bytes_;
  std::uint32_t stride_;
};

template <class Void>
KOKKOS_FORCEINLINE_FUNCTION std::uint32_t low_bits(const IndexSpan<Void>& indices, Offset k) {
  return LowBits(indices, k)[0];
}

struct EntrySpan {
  Offset begin = 0;
  Offset end = 0;

  KOKKOS_FORCEINLINE_FUNCTION Offset size() const { return end - begin; }
};

/// Where each row's entries are, counted from 0 and held within the `entries` that exist.
struct RowSpans {
  ConstIndices offsets;
  Offset entries = 0;
  int base = 0;

  KOKKOS_FORCEINLINE_FUNCTION Offset start(Offset row) const {
    return static_cast<Offset>(
        smaller<std::uint64_t>(static_cast<std::uint64_t>(offsets[row]) - base, entries));
  }

  KOKKOS_FORCEINLINE_FUNCTION EntrySpan between(Offset first_row, Offset end_row) const {
    const Offset begin = start(first_row);
    return {begin, larger(begin, start(end_row))};
  }

  KOKKOS_FORCEINLINE_FUNCTION EntrySpan operator[](Offset row) const {
    return between(row, row + 1);
  }
};

/// Divides numbers below 2^31 by one that is known only at run time, with a product and a shift.
class Divisor {
 public:
  explicit Divisor(Offset divisor) {
    while (Offset{1} << shift_ < divisor) ++shift_;
    factor_ = static_cast<std::uint32_t>(divide_up(Offset{1} << (31 + shift_), divisor));
  }

  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t quotient(std::uint32_t number) const {
    return static_cast<std::uint32_t>(std::uint64_t{2 * number} * factor_ >> 32) >> shift_;
  }

 private:
  std::uint32_t factor_ = 0;
  int shift_ = 0;
};

}  // namespace polychrome::primitives
