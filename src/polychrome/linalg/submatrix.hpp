// Blocks of a distributed matrix: their pattern once, then their values.
#pragma once

#include <memory>

#include <polychrome/linalg/matrix.hpp>

namespace polychrome {

/// Some of the rows or columns of a matrix, numbered anew in their order. Each stays on its rank.
struct Field {
  /// Collective. `chosen` are this rank's, ascending.
  Field(const Communicator& comm, const ConstArray<Index>& chosen)
      : partition(comm, length(chosen)), members(chosen) {}
  /// All of them.
  explicit Field(const RowPartition& whole) : partition(whole) {}

  RowPartition partition;
  /// Empty for all.
  ConstArray<Index> members;
};

/// Every call is collective.
class Submatrix {
 public:
  Submatrix(std::shared_ptr<const Pattern> whole, const Field& rows, const Field& columns);

  const std::shared_ptr<const Pattern>& pattern() const { return result_; }

  /// `matrix` has the pattern that this was made from.
  template <class Scalar>
  Matrix<Scalar> operator()(const Matrix<Scalar>& matrix) const;

  /// Where the kept entries are.
  struct Plan {
    /// joined_graph() of the whole.
    Graph graph;
    ConstArray<Index> rows;
    /// The new global number of each own column and halo slot, or no_index.
    ConstArray<GlobalIndex> numbers;
    ConstArray<Offset> offsets = {};
    Offset entries = 0;
  };

 private:
  std::shared_ptr<const Pattern> whole_;
  Plan plan_;
  std::shared_ptr<const Pattern> result_;
};

}  // namespace polychrome
