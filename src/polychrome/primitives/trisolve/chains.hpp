// The order in which a CPU's threads take the rows of a triangle: chains of neighbouring rows, by
// level. A thread takes whole chains, and so reads the arrays in long runs.
#pragma once

#include <algorithm>
#include <vector>

#include <polychrome/parallel/loops.hpp>
#include <polychrome/primitives/trisolve/pattern.hpp>

#if !POLYCHROME_GPU

namespace polychrome::primitives {

class ChainSchedule {
 public:
  /// A row of ILU0 takes far longer than one of a solve, so it is worth more barriers.
  enum class Work { solve, ilu0 };

  ChainSchedule(const TriangularPattern& pattern, Triangle triangle, Work work);

  /// Calls body(row) for each row, after those that it needs.
  template <class Body>
  void run(const char* label, const Body& body) const {
    const auto run_chain = [rows = rows_, triangle = triangle_, body](const Chain& chain) {
      for (Index step = chain.first_step; step < chain.first_step + chain.rows; ++step)
        body(rows.row_at(step, triangle));
    };
    const Chain* chains = chains_.data();
    for (const Level& level : levels_) {
      if (level.is_threaded) {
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
    Offset cost = 0;
    bool is_threaded = false;
  };

  Execution exec_;
  PatternRows rows_;
  Triangle triangle_;
  /// Where threads would gain nothing, one chain has all the rows.
  std::vector<Chain> chains_;
  std::vector<Level> levels_{Level{1}};
};

}  // namespace polychrome::primitives

#endif
