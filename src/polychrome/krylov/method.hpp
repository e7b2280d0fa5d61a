// What all the Krylov methods look like from outside.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include <polychrome/krylov/result.hpp>
#include <polychrome/krylov/row_weights.hpp>
#include <polychrome/linalg/linear_operator.hpp>

namespace polychrome {

template <class Scalar>
class Driver;

/// Every call is collective. Vectors are ordered ones, and `preconditioner` may be null. No device
/// memory is allocated after the first solve with a preconditioner, such weights and so many
/// columns.
template <class Scalar>
class KrylovMethod {
 public:
  KrylovMethod(KrylovMethod&&) noexcept;
  KrylovMethod& operator=(KrylovMethod&&) noexcept;
  virtual ~KrylovMethod();

  /// Improves x.
  Result solve(const ConstArray<Scalar>& b, const Array<Scalar>& x,
               const LinearOperator<Scalar>* preconditioner, const Stopping& stopping = {},
               const RowWeights<Scalar>& weights = {});

  /// Solves for each column as if it were alone, but in step with the others, which share the time
  /// evenly. `stoppings` has one for each.
  std::vector<Result> solve_block(const ConstBlock<Scalar>& b, const Block<Scalar>& x,
                                  const LinearOperator<Scalar>* preconditioner,
                                  const std::vector<Stopping>& stoppings,
                                  const RowWeights<Scalar>& weights);

  /// For an inner solve, whose arguments are the same in each call: only the first is checked.
  void check_only_once();

 protected:
  /// `make_driver` is collective. It is called once now, and again for each further column.
  explicit KrylovMethod(std::function<std::unique_ptr<Driver<Scalar>>()> make_driver);

 private:
  class Lockstep;
  std::unique_ptr<Lockstep> lockstep_;
};

}  // namespace polychrome
