// Places rows in groups of whole slices, so that the rows of a slice have much the same length.
#pragma once

#include <functional>
#include <optional>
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
  /// For sweeps: a row with more entries than this has a slice to itself.
  Offset wide_row = 0;
};

/// Sorts each run of `window` rows of a group by descending length.
struct WindowSort {
  ConstArray<Index> lengths;
  Index window;
};

struct Grouping {
  /// Rows with equal keys make a group, and the groups go by ascending key.
  ConstArray<Index> keys;
  std::optional<Index> largest_key = std::nullopt;
  /// The order of the rows within a group, before the sorts. Natural if empty.
  ConstArray<Index> visit_order = {};
  std::vector<WindowSort> sorts = {};
  /// The positions that each row with this key takes up. The first is its own.
  std::function<Index(Index key)> positions_per_row = {};
};

Ordering group_rows(const Execution& exec, const Grouping& grouping);

}  // namespace polychrome
