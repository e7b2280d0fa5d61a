// Work that one kernel leaves for the next. Only the device learns how much there is.
#pragma once

#include <polychrome/backend/scratch.hpp>
#include <polychrome/primitives/row_spans.hpp>

namespace polychrome::primitives {

template <class Item>
struct WorkList {
  Offset* added;
  Item* items;
  /// Enough for any valid input. What bad input adds beyond it is dropped.
  Offset capacity;

  /// Adds item(i) for each i below `count`.
  template <class MakeItem>
  KOKKOS_FORCEINLINE_FUNCTION void add(Offset count, const MakeItem& item) const {
    const Offset first = Kokkos::atomic_fetch_add(added, count);
    for (Offset i = 0; i < count && first + i < capacity; ++i) items[first + i] = item(i);
  }

  KOKKOS_FORCEINLINE_FUNCTION Offset size() const { return smaller(*added, capacity); }
};

/// The memory of a list that starts empty, with `counters` zeros of the caller's own.
template <class Item>
class WorkListMemory {
 public:
  WorkListMemory(const Execution& exec, Offset capacity, Offset counters = 0)
      : words_(exec, counters + 1 + divide_up<Offset>(capacity * sizeof(Item), sizeof(Offset))),
        capacity_(capacity),
        counters_(counters) {
    zero_bytes(exec, words_.data(), (counters + 1) * sizeof(Offset));
  }

  Offset* counters() const { return words_.data(); }

  WorkList<Item> list() const {
    Offset* const added = words_.data() + counters_;
    return {added, reinterpret_cast<Item*>(added + 1), capacity_};
  }

 private:
  Scratch<Offset> words_;
  Offset capacity_;
  Offset counters_;
};

/// How many workers share a list: `on_gpu` of them, or the threads of a CPU.
inline Offset workers_for(const Execution& exec, Offset capacity, Offset on_gpu) {
  return smaller<Offset>(capacity, tuning::on_gpu ? on_gpu : exec.concurrency());
}

}  // namespace polychrome::primitives
