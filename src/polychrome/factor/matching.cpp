#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <utility>

#include <polychrome/factor/matching.hpp>

namespace polychrome::factor {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// Finds the cheapest assignment, at a cost of -log |a| for each entry, by shortest augmenting
/// paths. The logs of the scales are its dual variables.
class Assignment {
 public:
  explicit Assignment(io::HostCsr<double> magnitudes)
      : costs_(std::move(magnitudes)),
        size_(costs_.rows),
        found_{std::vector<Index>(size_, no_index), no_index, std::vector<double>(size_),
               std::vector<double>(size_)},
        column_of_(size_, no_index),
        reached_from_(size_),
        distances_(size_, infinity),
        is_closed_(size_, false) {
    for (double& value : costs_.values) value = -std::log(value);
  }

  Matching solve() {
    match_greedily();
    for (Index row = 0; row < size_; ++row) {
      if (column_of_[row] == no_index) augment(row);
    }
    Index spare = 0;
    for (Index row = 0; row < size_; ++row) {
      if (column_of_[row] != no_index) continue;
      if (found_.unmatched_row == no_index) found_.unmatched_row = row;
      while (!is_free(spare)) ++spare;
      match(row, spare);
    }
    return std::move(found_);
  }

 private:
  bool is_free(Index column) const { return found_.rows[column] == no_index; }

  void match(Index row, Index column) {
    found_.rows[column] = row;
    column_of_[row] = column;
  }

  /// Never negative, and zero for a matched entry.
  double slack(Index row, Offset entry) const {
    return std::max(0.0, costs_.values[entry] - found_.row_logs[row] -
                             found_.column_logs[costs_.columns[entry]]);
  }

  /// Gives each row one of its largest entries where it can, the diagonal first.
  void match_greedily() {
    for (Index row = 0; row < size_; ++row) {
      double least = infinity;
      for (Offset entry = costs_.offsets[row]; entry < costs_.offsets[row + 1]; ++entry) {
        least = std::min(least, costs_.values[entry]);
      }
      found_.row_logs[row] = least < infinity ? least : 0;
      if (costs_.find(row, row) == found_.row_logs[row]) match(row, row);
    }
    for (Index row = 0; row < size_; ++row) {
      for (Offset entry = costs_.offsets[row];
           column_of_[row] == no_index && entry < costs_.offsets[row + 1]; ++entry) {
        const Index column = costs_.columns[entry];
        if (is_free(column) && slack(row, entry) == 0) match(row, column);
      }
    }
  }

  /// Offers the paths that go on from `row`, if they could beat the best so far to a free column.
  void reach_from(Index row, double distance) {
    for (Offset entry = costs_.offsets[row]; entry < costs_.offsets[row + 1]; ++entry) {
      const Index column = costs_.columns[entry];
      const double through = distance + slack(row, entry);
      if (is_closed_[column] || through >= std::min(distances_[column], shortest_)) continue;
      if (distances_[column] == infinity) reached_.push_back(column);
      distances_[column] = through;
      reached_from_[column] = row;
      if (is_free(column)) {
        shortest_ = through;
        end_ = column;
      } else {
        queue_.emplace_back(through, column);
        std::push_heap(queue_.begin(), queue_.end(), std::greater<>());
      }
    }
  }

  /// Dijkstra's search from `start` to the nearest free column.
  void search(Index start) {
    reached_.clear();
    queue_.clear();
    shortest_ = infinity;
    end_ = no_index;
    reach_from(start, 0);
    while (!queue_.empty() && queue_.front().first < shortest_) {
      const auto [distance, column] = queue_.front();
      std::pop_heap(queue_.begin(), queue_.end(), std::greater<>());
      queue_.pop_back();
      if (is_closed_[column]) continue;
      is_closed_[column] = true;
      reach_from(found_.rows[column], distance);
    }
  }

  void augment(Index start) {
    search(start);
    // No later path can get out of the columns that a failed search saw, so they stay closed.
    if (end_ == no_index) return;
    found_.row_logs[start] += shortest_;
    for (const Index column : reached_) {
      if (is_closed_[column]) {
        found_.row_logs[found_.rows[column]] += shortest_ - distances_[column];
        found_.column_logs[column] -= shortest_ - distances_[column];
      }
      is_closed_[column] = false;
      distances_[column] = infinity;
    }
    for (Index column = end_; column != no_index;) {
      const Index row = reached_from_[column];
      const Index released = column_of_[row];
      match(row, column);
      column = released;
    }
  }

  io::HostCsr<double> costs_;
  Index size_;
  Matching found_;
  std::vector<Index> column_of_;

  std::vector<Index> reached_from_;
  std::vector<double> distances_;
  std::vector<bool> is_closed_;
  std::vector<Index> reached_;
  std::vector<std::pair<double, Index>> queue_;
  double shortest_ = infinity;
  Index end_ = no_index;
};

}  // namespace

Matching match_largest_product(io::HostCsr<double> magnitudes) {
  return Assignment(std::move(magnitudes)).solve();
}

}  // namespace polychrome::factor
