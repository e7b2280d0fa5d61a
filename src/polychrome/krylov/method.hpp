// What all the Krylov methods look like from outside.
#pragma once

#include <memory>

#include <polychrome/krylov/result.hpp>
#include <polychrome/krylov/row_weights.hpp>
#include <polychrome/linalg/linear_operator.hpp>

namespace polychrome {

template <class Scalar>
class Driver;

template <class Scalar>
class KrylovMethod {
 public:
  KrylovMethod(KrylovMethod&&) noexcept;
  KrylovMethod& operator=(KrylovMethod&&) noexcept;
  virtual ~KrylovMethod();

  /// Collective. Improves x. Both vectors are ordered ones, and `preconditioner` may be null.
  /// Allocates no device memory after the first solve with a preconditioner and such weights.
  virtual Result solve(const ConstArray<Scalar>& b, const Array<Scalar>& x,
                       const LinearOperator<Scalar>* preconditioner, const Stopping& stopping = {},
                       const RowWeights<Scalar>& weights = {});

 protected:
  explicit KrylovMethod(std::unique_ptr<Driver<Scalar>> driver);

 private:
  std::unique_ptr<Driver<Scalar>> driver_;
};

}  // namespace polychrome
