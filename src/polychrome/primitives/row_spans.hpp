// Reading the caller's offsets and indices so that no contents lead outside the arrays.
#pragma once

#include <polychrome/core/row_loops.hpp>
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

/// The low 32 bits of an index, which are all of a valid one. A GPU reads them with no branch on
/// the width, so that several loads go out together.
template <class Void>
KOKKOS_FORCEINLINE_FUNCTION std::uint32_t low_bits(const IndexSpan<Void>& indices, Offset k) {
#ifdef POLYCHROME_DEVICE_PASS
  return indices.template as<std::uint32_t>()[k << (indices.is_wide() ? 1 : 0)];
#else
  return static_cast<std::uint32_t>(indices[k]);
#endif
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
    return smaller(larger<Offset>(offsets[row], base) - base, entries);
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

/// Queues body(thread) for at least `threads` threads, in whole warps.
template <class Body>
void for_each_thread(const Execution& exec, const char* label, Offset threads, const Body& body) {
  using Policy = Kokkos::RangePolicy<Execution, Kokkos::IndexType<Offset>,
                                     Kokkos::LaunchBounds<tuning::team_size, 1>>;
  const Offset warps = divide_up<Offset>(threads, tuning::warp_size);
  if (warps > 0) Kokkos::parallel_for(label, Policy(exec, 0, warps * tuning::warp_size), body);
}

/// Queues the count + 1 running totals of size(i), starting from `base`.
template <class Size>
static void write_offsets(const Execution& exec, const char* label, Offset count, const Size& size,
                          const Indices& offsets, int base, Offset* sum = nullptr) {
  Kokkos::parallel_scan(
      label, Kokkos::RangePolicy<Execution, Kokkos::IndexType<Offset>>(exec, 0, count + 1),
      KOKKOS_LAMBDA(Offset i, Offset & total, bool is_final) {
        if (is_final) offsets.set(i, total + base);
        if (is_final && i == count && sum != nullptr) *sum = total;
        if (i < count) total += size(i);
      });
}

}  // namespace polychrome::primitives
