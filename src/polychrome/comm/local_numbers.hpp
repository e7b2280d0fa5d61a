// Turns global rows into numbers that count from a rank's first, and go on with others that it has
// met. GlobalNumbers is the reverse.
#pragma once

#include <polychrome/comm/row_partition.hpp>
#include <polychrome/core/array.hpp>
#include <polychrome/parallel/hash_table.hpp>

namespace polychrome {

/// Finds rows in a list of distinct ones, through a hash table.
class RowPlaces {
 public:
  RowPlaces() = default;
  RowPlaces(const Execution& exec, const ConstArray<GlobalIndex>& rows);

  /// no_index for a row that is not there.
  KOKKOS_INLINE_FUNCTION Index operator()(GlobalIndex row) const {
    if (bits_ == 0) return no_index;
    Index slot = hash_slot(row, bits_);
    while (table_(slot) != no_index && rows_(table_(slot)) != row)
      slot = (slot + 1) & (length(table_) - 1);
    return table_(slot);
  }

 private:
  ConstArray<GlobalIndex> rows_;
  int bits_ = 0;
  Array<Index> table_;
};

class LocalNumbers {
 public:
  /// `others` are distinct rows of other ranks.
  LocalNumbers(const Execution& exec, const RowPartition& partition,
               const ConstArray<GlobalIndex>& others = {})
      : first_own_(partition.first_row()),
        own_count_(partition.own_rows()),
        owns_all_(own_count_ == partition.global_rows()),
        others_(exec, others) {}

  /// no_index for itself, and for a row that has no number.
  KOKKOS_INLINE_FUNCTION Index operator()(GlobalIndex row) const {
    if (row >= first_own_ && row < first_own_ + own_count_)
      return static_cast<Index>(row - first_own_);
    const Index place = others_(row);
    return place != no_index ? own_count_ + place : place;
  }

  Array<Index> of_each(const Execution& exec, const ConstArray<GlobalIndex>& rows) const;
  /// Those of `rows` that have no number, once each and ascending.
  Array<GlobalIndex> unknown_among(const Execution& exec,
                                   const ConstArray<GlobalIndex>& rows) const;

 private:
  GlobalIndex first_own_;
  Index own_count_;
  bool owns_all_;
  RowPlaces others_;
};

}  // namespace polychrome
