// The order in which each row's entries are stored, once the rows have been given positions.
#pragma once

#include <polychrome/graph/ordering.hpp>

namespace polychrome {

/// The entries of each CSR row by rank, when L's ascend and then U's descend. So the entry that a
/// sweep has to wait longest for comes last.
struct EntryRanks {
  static constexpr Index longest_short_row = 256;

  /// Entries count from the start of their row.
  Array<std::uint8_t> of_short_rows;
  /// The other rows, ascending, and where each begins among all their entries, which count from
  /// there.
  Array<Index> long_rows;
  Array<Offset> long_offsets;
  Array<Index> of_long_rows;
};

/// Also writes the entries in L and in U of each position that holds a row.
EntryRanks rank_entries(const Execution& exec, const Graph& graph, const Ordering& ordering,
                        Index* lower_lengths, Index* upper_lengths);

}  // namespace polychrome
