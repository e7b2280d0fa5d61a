// Lets maps on vectors in the caller's order act as operators and preconditioners.
#pragma once

#include <utility>

#include <polychrome/linalg/linear_operator.hpp>
#include <polychrome/solver/solver.hpp>

namespace polychrome {

/// Shows ordered vectors to a map in the caller's order and length. Copies only if they differ.
template <class Scalar>
class CallersOrder {
 public:
  /// Collective.
  explicit CallersOrder(const VectorSpace<Scalar>& space) : space_(space) {
    space.comm().all_or_none([&] {
      if (length(space.positions()) == 0) return;
      input_ = allocate<Scalar>("polychrome::solver::map_input", space.rows());
      output_ = allocate<Scalar>("polychrome::solver::map_output", space.rows());
    });
  }

  void apply(const LinearMap<Scalar>& map, const ConstArray<Scalar>& x,
             const Array<Scalar>& y) const {
    if (length(input_) == 0) {
      map(part(x, 0, space_.rows()), part(y, 0, space_.rows()));
      return;
    }
    space_.to_natural(x, input_);
    map(input_, output_);
    space_.to_ordered(output_, y);
  }

 private:
  VectorSpace<Scalar> space_;
  Array<Scalar> input_;
  Array<Scalar> output_;
};

template <class Scalar>
class CallbackOperator final : public LinearOperator<Scalar> {
 public:
  CallbackOperator(const VectorSpace<Scalar>& vectors, LinearMap<Scalar> map)
      : LinearOperator<Scalar>(vectors), order_(vectors), map_(std::move(map)) {}

  void apply(const ConstArray<Scalar>& x, const Array<Scalar>& y) const override {
    order_.apply(map_, x, y);
  }

 private:
  CallersOrder<Scalar> order_;
  LinearMap<Scalar> map_;
};

}  // namespace polychrome
