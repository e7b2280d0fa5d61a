// Which rank owns which global rows: rank 0 the first run of them, rank 1 the next, and so on.
#pragma once

#include <numeric>
#include <vector>

#include <polychrome/comm/communicator.hpp>
#include <polychrome/core/index.hpp>

namespace polychrome {

class RowPartition {
 public:
  /// Collective.
  RowPartition(const Communicator& comm, Index own_rows)
      : comm_(comm), starts_(comm.all_gather(GlobalIndex{own_rows})) {
    starts_.insert(starts_.begin(), 0);
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  }

  const Communicator& comm() const { return comm_; }
  /// Each rank's first row, followed by global_rows().
  const std::vector<GlobalIndex>& starts() const { return starts_; }
  GlobalIndex first_row() const { return starts_[comm_.rank()]; }
  Index own_rows() const { return static_cast<Index>(starts_[comm_.rank() + 1] - first_row()); }
  GlobalIndex global_rows() const { return starts_.back(); }

 private:
  Communicator comm_;
  std::vector<GlobalIndex> starts_;
};

}  // namespace polychrome
