// Places rows in groups of whole slices, so that the rows of a slice have much the same length.
#pragma once

#include <functional>
#include <vector>

#include <polychrome/core/array.hpp>

namespace polychrome {

/// Each group is padded to whole slices, so some positions hold no row.
struct Ordering {
  /// Each row's position.
  Array<Index> positions;
  /// The row at each position, or no_index.
  Array<Index> rows;
  /// Each group's first position, followed by the number of positions.
  std::vector<Index> group_starts;
  /// The entries of the longest row. One with more than `wide_row` has a slice to itself.
  Offset longest_row = 0;
  Offset wide_row = 0;
  /// Whether each group needs the one before it, as levels do.
  bool is_chain = false;
  /// Whether the rows are in natural order, in groups of tuning::lockstep_rows positions. Only then
  /// may a row need others of its own group.
  bool is_serial = false;
};

/// Sorts each run of `window` rows of a group by descending length.
struct WindowSort {
  ConstArray<Index> lengths;
  Index window;
};

struct Grouping {
  /// Rows with equal keys make a group, and the groups go by ascending key.
  ConstArray<Index> keys;
  /// A bound on the keys. Time and memory grow with it.
  Index largest_key = 0;
  /// The order of the rows within a group, before the sorts. Natural if empty.
  ConstArray<Index> visit_order = {};
  std::vector<WindowSort> sorts = {};
  /// The positions that each row with this key takes up. The first is its own.
  std::function<Index(Index key)> positions_per_row = {};
};

Ordering group_rows(const Execution& exec, const Grouping& grouping);

}  // namespace polychrome
