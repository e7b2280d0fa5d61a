// The analysis of an assembly's indices, which does not depend on the type of its values.
#pragma once

#include <memory>

#include <polychrome/linalg/assembly_terms.hpp>
#include <polychrome/linalg/pattern.hpp>

namespace polychrome {

/// Which contributions add up in which sum. The sums are this rank's, and then the halo's slots.
struct SumPlan {
  Execution exec;
  /// Of a vector's rows, or of a matrix's entries.
  RowPartition partition;
  HaloPlan halo;
  Index contributions;
  SlicedTerms terms;
};

struct VectorPlan {
  SumPlan sums;
  /// Each contribution's sum, or no_index.
  Array<Index> targets;
};

struct MatrixPlan {
  SumPlan sums;
  std::shared_ptr<const Pattern> pattern;
};

/// Both are collective.
VectorPlan plan_vector(const Execution& exec, const Communicator& comm, Index rows,
                       const IndexArray& indices, int base);
MatrixPlan plan_matrix(const Execution& exec, const Communicator& comm, Index rows,
                       const IndexArray& row_indices, const IndexArray& column_indices, int base);

}  // namespace polychrome
