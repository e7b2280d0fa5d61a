// The analysis of an assembly's indices, which does not depend on the type of its values.
#pragma once

#include <memory>

#include <polychrome/linalg/pattern.hpp>

namespace polychrome {

/// Which contributions add up in which sum. The sums are this rank's rows, and then the halo's
/// slots.
struct SumPlan {
  /// Collective.
  SumPlan(const Execution& execution, const Communicator& comm, Index rows,
          const IndexArray& indices, int base);

  Execution exec;
  RowPartition partition;
  HaloPlan halo;
  /// Each contribution's sum, or no_index.
  Array<Index> targets;
  /// A row for each sum, whose columns are its contributions, ascending.
  Graph terms;
};

struct EntryNumbers {
  std::shared_ptr<const Pattern> pattern;
  /// Each contribution's entry, counted over all ranks, or no_index.
  Array<GlobalIndex> numbers;
};

/// Collective. Finds the distinct entries that the ranks' contributions make.
EntryNumbers number_entries(const Execution& exec, const Communicator& comm, Index rows,
                            const IndexArray& row_indices, const IndexArray& column_indices,
                            int base);

}  // namespace polychrome
