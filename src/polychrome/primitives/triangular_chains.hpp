// The order in which a CPU's threads take the rows of a triangle: chains of neighbouring rows, by
// level. A thread takes whole chains, and so reads the arrays in long runs.
#pragma once

#include <algorithm>
#include <vector>

#include <polychrome/core/parallel.hpp>
#include <polychrome/primitives/triangular_pattern.hpp>

#if !POLYCHROME_GPU

namespace polychrome::primitives {

class ChainSchedule {
 public:
  ChainSchedule(const TriangularPattern& pattern, Triangle triangle);

  /// Calls body(row) for each row, after those that it needs. An entry takes `entry_cost` times as
  /// long as a solve's. Where threads would gain nothing, one takes the rows in their own order.
  template <class Body>
  void run(const char* label, Offset entry_cost, const Body& body) const {
    const auto run_chain = [rows = rows_, triangle = triangle_, body](const Chain& chain) {
      for (Index step = chain.first_step; step < chain.first_step + chain.rows; ++step)
        body(rows.row_at(step, triangle));
    };
    if (!gains_from_threads(entry_cost)) {
      run_chain({0, rows_.rows});
      return;
    }
    const Chain* chains = chains_.data();
    for (const Level& level : levels_) {
      if (threads_gain(level, entry_cost) > 0) {
        for_each(exec_, label, level.chains, [&](Index i) { run_chain(chains[i]); });
      } else {
        std::for_each(chains, chains + level.chains, run_chain);
      }
      chains += level.chains;
    }
  }

 private:
  struct Chain {
    Index first_step;
    Index rows;
  };
  struct Level {
    Index chains = 0;
    Offset entries = 0;
  };

  Offset threads_gain(const Level& level, Offset entry_cost) const;
  bool gains_from_threads(Offset entry_cost) const;

  Execution exec_;
  PatternRows rows_;
  Triangle triangle_;
  Index threads_;
  std::vector<Chain> chains_;
  std::vector<Level> levels_;
};

}  // namespace polychrome::primitives

#endif
