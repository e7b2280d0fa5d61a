// A row of an incomplete factorisation while it is eliminated: where it is stored, or a copy in a
// GPU's shared memory. Its entries off the diagonal are numbered by ascending column.
#pragma once

#include <polychrome/core/crew.hpp>
#include <polychrome/core/scalar.hpp>

namespace polychrome {

/// Where a row's part of L or U lies in the arrays, by ascending column.
template <bool strided>
struct EntryRun {
  Offset first = 0;
  Index size = 0;
  int stride = 1;

  KOKKOS_FORCEINLINE_FUNCTION Offset entry(Index k) const {
    return first + (strided ? Offset{k} * stride : k);
  }
};

/// For each wanted column, the first k below `size` whose column(k) is not less, or else the last.
/// The searches advance together, so that their loads overlap.
template <int count, class Column>
KOKKOS_FORCEINLINE_FUNCTION void bisect(Index size, const Column& column,
                                        const Index (&wanted)[count], Index (&found)[count]) {
  POLYCHROME_UNROLL
  for (int i = 0; i < count; ++i) found[i] = 0;
  for (; size > 1; size -= size / 2) {
    POLYCHROME_UNROLL
    for (int i = 0; i < count; ++i)
      found[i] += column(found[i] + size / 2 - 1) < wanted[i] ? size / 2 : 0;
  }
}

template <class Scalar, class Run>
struct StoredRow {
  const Index* columns;
  Scalar* values;
  Run lower;
  Run upper;

  KOKKOS_FORCEINLINE_FUNCTION Offset entry(Index k) const {
    return k < lower.size ? lower.entry(k) : upper.entry(k - lower.size);
  }
  KOKKOS_FORCEINLINE_FUNCTION Index size() const { return lower.size + upper.size; }
  KOKKOS_FORCEINLINE_FUNCTION Index column(Index k) const { return columns[entry(k)]; }
  KOKKOS_FORCEINLINE_FUNCTION Scalar& value(Index k) const { return values[entry(k)]; }
};

#ifdef POLYCHROME_DEVICE_PASS

/// Holds tuning::entries_per_member entries for each member of the crew.
template <class Scalar>
struct CachedRow {
  __device__ explicit CachedRow(const Crew& crew) {
    constexpr int capacity = tuning::team_size * tuning::entries_per_member;
    // One spare place for each crew keeps the crews of a warp in different banks.
    constexpr int places = capacity + tuning::team_size;
    __shared__ Index team_columns[places];
    // Shared memory takes no type that has a constructor.
    struct alignas(Scalar) Bytes {
      char bytes[sizeof(Scalar)];
    };
    __shared__ Bytes team_values[places];
    const int leader = static_cast<int>(threadIdx.y) - crew.member();
    const int first = leader * tuning::entries_per_member + leader;
    columns = team_columns + first;
    values = reinterpret_cast<Scalar*>(team_values) + first;
  }

  __device__ Index& column(Index k) const { return columns[k]; }
  __device__ Scalar& value(Index k) const { return values[k]; }

  Index* columns;
  Scalar* values;
};

#endif

}  // namespace polychrome
