// The levels of a triangle on a GPU. The rows of one level do not need each other.
#pragma once

#include <polychrome/primitives/trisolve/pattern.hpp>

#if POLYCHROME_GPU

namespace polychrome::primitives {

class Levels {
 public:
  /// Also collects the pattern's findings.
  Levels(TriangularPattern& pattern, Triangle triangle);

  Index count() const { return count_; }
  /// They count from 1.
  ConstArray<Index> of_steps() const { return part(memory_.view(), 0, rows_.rows); }

  /// The rows by level, with no_index to make each level whole groups of `group_size` places.
  Scratch<Index> padded_order(Index group_size) const;

 private:
  Execution exec_;
  PatternRows rows_;
  Triangle triangle_;
  Index count_ = 0;
  /// Each step's level, and then each level's size.
  Scratch<Index> memory_;
};

}  // namespace polychrome::primitives

#endif
