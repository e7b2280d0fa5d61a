// The one interface of matrices, preconditioners, multigrid cycles and inner solves, which lets
// any of them stand inside another.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include <polychrome/core/block.hpp>
#include <polychrome/linalg/level_summary.hpp>
#include <polychrome/linalg/vector_space.hpp>

namespace polychrome {

/// A square matrix, or anything that acts as one or as its inverse, on the vectors of its space.
template <class Scalar>
class LinearOperator : public VectorSpace<Scalar> {
 public:
  explicit LinearOperator(const VectorSpace<Scalar>& vectors) : VectorSpace<Scalar>(vectors) {}
  LinearOperator(const LinearOperator&) = default;
  LinearOperator& operator=(const LinearOperator&) = default;
  virtual ~LinearOperator() = default;

  const VectorSpace<Scalar>& space() const { return *this; }

  /// Queues y = A x, for two distinct ordered vectors. Collective. Never reads y's rows.
  virtual void apply(const ConstArray<Scalar>& x, const Array<Scalar>& y) const = 0;

  /// The same, and leaves this rank's share of with . y in dot(0). `with` is the conjugated one.
  virtual void apply_with_dot(const ConstArray<Scalar>& x, const Array<Scalar>& y,
                              const ConstArray<Scalar>& with, const Array<Wide<Scalar>>& dot) const;

  /// Whether a Block costs it less than its columns would, or no more.
  virtual bool takes_blocks() const { return false; }
  /// Makes room for blocks of so many columns. Does not communicate.
  virtual void reserve_columns(int /*count*/) const {}
  /// apply() for each column, or apply_with_dot() if `with` has columns.
  virtual void apply_to_block(const ConstBlock<Scalar>& x, const Block<Scalar>& y,
                              const ConstBlock<Scalar>& with,
                              const Block<Wide<Scalar>>& dots) const;

  /// Collective. `matrix` has the pattern that this was made from, and any operator that this was
  /// made from has its values already.
  virtual void update_values(const Matrix<Scalar>& /*matrix*/) {}

  /// In place of update_values(), where old values will do. Only what reads the entries of that
  /// other operator has to follow them.
  virtual void update_shared_values(const Matrix<Scalar>& /*matrix*/) {}

  /// Whether apply() only queues kernels, the same ones each time, as a GraphCapture needs.
  virtual bool is_capturable() const { return false; }

  /// The levels that it has built, from fine to coarse.
  virtual std::vector<LevelSummary> levels() const { return {}; }
};

template <class Scalar>
using SharedOperator = std::shared_ptr<LinearOperator<Scalar>>;

/// Collective. Makes an approximate inverse of a matrix, on the vectors of that space.
template <class Scalar>
using InverseMaker =
    std::function<SharedOperator<Scalar>(const Matrix<Scalar>&, const VectorSpace<Scalar>&)>;

}  // namespace polychrome
