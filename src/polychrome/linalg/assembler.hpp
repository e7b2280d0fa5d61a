// Assembly, as finite-element and finite-volume codes need it: each rank contributes to any rank's
// rows, and the owners add up. The indices are analysed once.
//
// Rank 0 owns the first rows, rank 1 the next, and so on. Indices are global, count from `base`,
// and are read only by the constructor. A contribution with a negative one is skipped. A rank makes
// at most 2^31 - 2. Sums are taken in the same order on every run. Every call but the getters is
// collective, and answers bad input with a CollectiveError.
#pragma once

#include <memory>

#include <polychrome/linalg/matrix.hpp>

namespace polychrome {

template <class Scalar>
class VectorAssembler {
 public:
  /// This rank owns `rows` rows, and its contribution k goes to row indices(k).
  VectorAssembler(const Communicator& comm, Index rows, const IndexArray& indices,
                  const Execution& exec = {}, int base = 0);

  Index rows() const;
  Index contributions() const;

  /// Queues the writing of this rank's rows of the sum. A row with no contribution gets zero.
  void assemble(const ConstArray<Scalar>& values, const Array<Scalar>& sums) const;
  /// The reverse: queues values(k) = the element of x in row indices(k), on whichever rank that is.
  /// A skipped one gets zero.
  void gather(const ConstArray<Scalar>& x, const Array<Scalar>& values) const;

 private:
  struct Parts;
  std::shared_ptr<const Parts> parts_;
};

/// For a square matrix.
template <class Scalar>
class MatrixAssembler {
 public:
  /// This rank owns `rows` rows, and its contribution k goes to row_indices(k), column_indices(k).
  MatrixAssembler(const Communicator& comm, Index rows, const IndexArray& row_indices,
                  const IndexArray& column_indices, const Execution& exec = {}, int base = 0);

  /// The distinct entries of this rank's rows, which go row by row with ascending columns.
  Index entries() const;
  Index contributions() const;

  /// Queues the writing of a sum for each of those entries, as Solver::update_values() takes them.
  void assemble(const ConstArray<Scalar>& values, const Array<Scalar>& sums) const;
  /// The matrix that shares those sums.
  Matrix<Scalar> matrix(const ConstArray<Scalar>& sums) const;

 private:
  struct Parts;
  std::shared_ptr<const Parts> parts_;
};

}  // namespace polychrome
