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

/// Throws on a rank whose shares of two partitions differ. The names say what each one counts.
inline void check_same_shares(const RowPartition& one, const char* one_name,
                              const RowPartition& other, const char* other_name) {
  if (one.comm().size() != other.comm().size() || one.comm().rank() != other.comm().rank()) {
    throw Error(
        message("The ", one_name, " and the ", other_name, " belong to different communicators."));
  }
  if (one.own_rows() == other.own_rows()) return;
  throw Error(message("This rank has ", one.own_rows(), " ", one_name, ", but ", other.own_rows(),
                      " ", other_name, "."));
}

}  // namespace polychrome
