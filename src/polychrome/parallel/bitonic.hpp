// Batcher's bitonic sorting network, for threads that share an array.
#pragma once

#include <polychrome/backend/kokkos.hpp>

namespace polychrome {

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

}  // namespace polychrome
