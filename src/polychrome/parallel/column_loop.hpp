// A loop whose threads each take all the columns of a Block.
#pragma once

#include <polychrome/backend/intrinsics.hpp>
#include <polychrome/core/block.hpp>
#include <polychrome/parallel/thread_loop.hpp>

namespace polychrome {

/// The columns that a kernel was compiled for, of which the first `count` are there.
template <int most>
struct ColumnRange {
  static constexpr int width = most;
  int count;

  /// Calls visit(j) for each, with j as a constant, so that arrays stay in registers.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(const Visit& visit) const {
    POLYCHROME_UNROLL
    for (int j = 0; j < width; ++j) {
      if (j == 0 || j < count) visit(j);
    }
  }
};

template <int width, class Body>
struct WithColumns {
  Body body;
  ColumnRange<width> columns;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index thread) const { body(thread, columns); }
};

/// As for_each_thread(), but queues body(thread, a ColumnRange). `resident` is for one column.
template <int resident, class Body>
void for_each_column_thread(const Execution& exec, const char* label, Offset threads, int columns,
                            const Body& body) {
  constexpr Offset least_threaded = 64;
  if (columns == 1) {
    for_each_thread<resident>(exec, label, threads, least_threaded,
                              WithColumns<1, Body>{body, {1}});
  } else {
    for_each_thread<resident / 2>(exec, label, threads, least_threaded,
                                  WithColumns<block_width, Body>{body, {columns}});
  }
}

}  // namespace polychrome
