// What a multigrid cycle needs to pass between a level and the next coarser one.
#pragma once

#include <polychrome/precond/relaxation/gauss_seidel.hpp>

namespace polychrome {

/// Every vector is an ordered one of its level, and both calls are collective.
template <class Scalar>
class LevelTransfer {
 public:
  virtual ~LevelTransfer() = default;

  /// Queues coarse_b = R (b - A x), for the x that the fine level's `smoother` presmoothed. Never
  /// reads coarse_b.
  virtual void restrict_residual(const SymmetricGaussSeidel<Scalar>& smoother,
                                 const ConstArray<Scalar>& b, const ConstArray<Scalar>& x,
                                 const Array<Scalar>& coarse_b) const = 0;

  /// Queues x += P coarse_x. Returns that change, if the smoother gains from knowing it.
  virtual SparseChange<Scalar> prolong_and_add(const ConstArray<Scalar>& coarse_x,
                                               const Array<Scalar>& x) const = 0;

  /// The memory held.
  virtual std::size_t bytes() const = 0;
  /// The bytes that each call must move.
  virtual double restriction_traffic(const SymmetricGaussSeidel<Scalar>& smoother) const = 0;
  virtual double prolongation_traffic() const = 0;
  /// The share of U by which the smoother has to multiply the corrected x.
  virtual double changed_share() const { return 1; }
};

}  // namespace polychrome
