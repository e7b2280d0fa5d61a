// A loop over the threads of a kernel, for each column of a Block.
#pragma once

#include <algorithm>

#include <polychrome/parallel/thread_loop.hpp>

namespace polychrome {

template <class Body>
struct FirstColumn {
  Body body;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index thread) const { body(thread, 0); }
};

/// The columns take turns with each tile of threads.
template <class Body>
struct TiledColumns {
  static constexpr Index tile = tuning::team_size;

  Body body;
  Index threads;
  int columns;

  /// A GPU calls it for each thread of each turn, and a CPU for each turn.
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index task) const {
    const Index turn = tuning::on_gpu ? task / tile : task;
    const Index first = turn / columns * tile + (tuning::on_gpu ? task % tile : 0);
    const Index end = first + (tuning::on_gpu ? 1 : tile);
    for (Index thread = first; thread < end && thread < threads; ++thread)
      body(thread, turn % columns);
  }
};

/// As for_each_thread(), but queues body(thread, column). What a thread reads for all columns
/// alike comes from memory once, and then from the cache.
template <int resident = tuning::resident_teams, class Body>
void for_each_column_thread(const Execution& exec, const char* label, Offset threads, int columns,
                            const Body& body) {
  constexpr Offset least_threaded = 64;
  if (columns == 1) {
    return for_each_thread<resident>(exec, label, threads, least_threaded, FirstColumn<Body>{body});
  }
  constexpr Offset tile = TiledColumns<Body>::tile;
  const Offset turns = divide_up(threads, tile) * columns;
  for_each_thread<resident>(exec, label, tuning::on_gpu ? turns * tile : turns, least_threaded,
                            TiledColumns<Body>{body, static_cast<Index>(threads), columns});
}

}  // namespace polychrome
