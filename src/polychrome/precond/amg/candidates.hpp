// Finds the aggregates that weigh most in a row.
#pragma once

#include <cstring>

#include <polychrome/backend/tuning.hpp>
#include <polychrome/core/scalar.hpp>

namespace polychrome::amg {

/// The aggregates that a row touches, with the sum of its entries in each. The first is its own.
/// Every index is a constant, so all of it stays in registers. Entries in more aggregates than
/// there is room for are not counted.
template <class Value, int room = 8>
struct Candidates {
  Index aggregates[room];
  Value sums[room];
  int count = 1;

  KOKKOS_FORCEINLINE_FUNCTION explicit Candidates(Index own) {
    POLYCHROME_UNROLL
    for (int i = 0; i < room; ++i) {
      aggregates[i] = i == 0 ? own : Index{no_index};
      sums[i] = Value{0};
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void add(Index aggregate, Value value) {
    int matches = 0;
    POLYCHROME_SIMD
    for (const Index known : aggregates) matches += known == aggregate ? 1 : 0;
    const int free = matches == 0 ? count : room;
    count += 1 - matches;
    POLYCHROME_SIMD
    for (int i = 0; i < room; ++i) {
      aggregates[i] = i == free ? aggregate : aggregates[i];
      sums[i] += aggregates[i] == aggregate ? value : Value{0};
    }
  }

  /// Calls visit(place, aggregate, sum) for places 1 to most - 1: the other aggregates with the
  /// largest sums. Where there are too few, the aggregate is the own, and the sum is zero.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_largest(int most, const Visit& visit) const {
    // Positive floats compare as their bits do, so a key is those bits with i in the lowest few.
    int keys[room];
    POLYCHROME_SIMD
    for (int i = 0; i < room; ++i) {
      const auto size = static_cast<float>(magnitude_bound(sums[i]));
      memcpy(keys + i, &size, sizeof size);
      keys[i] = i > 0 && i < count ? (keys[i] & -room) | i : 0;
    }
    POLYCHROME_UNROLL
    for (int place = 1; place < most; ++place) {
      int best = 0;
      POLYCHROME_SIMD
      for (const int key : keys) best = key > best ? key : best;
      POLYCHROME_SIMD
      for (int& key : keys) key = key == best ? 0 : key;
      visit(place, pick(aggregates, best % room), best > 0 ? pick(sums, best % room) : Value{0});
    }
  }

 private:
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static T pick(const T (&items)[room], int index) {
    if (!tuning::on_gpu) return items[index];
    T item = items[0];
    POLYCHROME_UNROLL
    for (int i = 1; i < room; ++i) item = i == index ? items[i] : item;
    return item;
  }
};

/// The entries of a scaled matrix, with the aggregates of their columns.
template <class Value>
struct AggregatedEntries {
  const Offset* offsets;
  const Index* columns;
  const Value* values;
  const Index* aggregates;

  /// Calls visit(entry, column, value, aggregate). A GPU asks for several entries at once.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(Index row, const Visit& visit) const {
    constexpr int batch = tuning::on_gpu ? 8 : 1;
    const Offset end = offsets[row + 1];
    for (Offset k = offsets[row]; k < end; k += batch) {
      Index column[batch];
      Value value[batch];
      Index aggregate[batch];
      POLYCHROME_UNROLL
      for (int j = 0; j < batch; ++j) {
        column[j] = k + j < end ? columns[k + j] : Index{no_index};
        value[j] = k + j < end ? values[k + j] : Value{0};
      }
      POLYCHROME_UNROLL
      for (int j = 0; j < batch; ++j)
        aggregate[j] = column[j] != no_index ? aggregates[column[j]] : Index{no_index};
      POLYCHROME_UNROLL
      for (int j = 0; j < batch; ++j) {
        if (k + j < end) visit(k + j, column[j], value[j], aggregate[j]);
      }
    }
  }
};

}  // namespace polychrome::amg
