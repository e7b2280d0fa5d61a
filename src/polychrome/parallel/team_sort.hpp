// Sorts inside a kernel, by threads that share a short array.
#pragma once

#include <algorithm>

#include <polychrome/backend/subgroup.hpp>

namespace polychrome {

/// Batcher's bitonic network.
///
/// Calls order(low, high), which must put those two elements in order, for this thread's share of
/// each round, and meet() before each round. Each merge begins with a fold, so that every exchange
/// ascends and the count need not be a power of two. Threads that meet have the same `most`, which
/// is no less than their counts.
template <class Meet, class Order>
KOKKOS_FORCEINLINE_FUNCTION void bitonic_sort(int count, int most, int thread, int threads,
                                              const Meet& meet, const Order& order) {
  for (int half = 1; half < most; half *= 2) {
    for (int distance = half; distance > 0; distance /= 2) {
      const int flipped = distance == half ? 2 * half - 1 : distance;
      meet();
      for (int pair = thread;; pair += threads) {
        const int low = 2 * pair - (pair & (distance - 1));
        const int high = low ^ flipped;
        if (low >= most) break;
        if (high < count) order(low, high);
      }
    }
  }
  meet();
}

/// Sorts in place. Subgroups that are in step have the same `most`, which is no less than their
/// counts.
template <class Key>
KOKKOS_FORCEINLINE_FUNCTION void sort_in_place([[maybe_unused]] const Subgroup& subgroup, Key* keys,
                                               int count, [[maybe_unused]] int most) {
#ifdef POLYCHROME_DEVICE_PASS
  bitonic_sort(
      count, most, subgroup.member(), subgroup.size(), [&] { subgroup.meet(); },
      [&](int low, int high) {
        const Key a = keys[low];
        const Key b = keys[high];
        if (a < b) return;
        keys[low] = b;
        keys[high] = a;
      });
#else
  std::sort(keys, keys + count);
#endif
}

template <class Key>
KOKKOS_FORCEINLINE_FUNCTION int count_smaller(const Key* keys, int count, Key key) {
  int below = 0;
  for (int i = 0; i < count; ++i) below += keys[i] < key ? 1 : 0;
  return below;
}

/// Writes a member's share of distinct keys to their places in `sorted`. It takes count^2 steps,
/// but has no barrier and no branch to mispredict, so it is the quicker for a few keys a member.
template <class Key>
KOKKOS_FORCEINLINE_FUNCTION void sort_by_counting(const Subgroup& subgroup, const Key* keys,
                                                  int count, Key* sorted) {
  for (int i = subgroup.member(); i < count; i += subgroup.size()) {
    const Key key = keys[i];
    sorted[count_smaller(keys, count, key)] = key;
  }
}

}  // namespace polychrome
