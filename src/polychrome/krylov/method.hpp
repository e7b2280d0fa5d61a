// What all the Krylov methods look like from outside.
#pragma once

#include <memory>

#include <polychrome/krylov/result.hpp>
#include <polychrome/linalg/operator.hpp>
#include <polychrome/precond/preconditioner.hpp>

namespace polychrome {

template <class Scalar>
class KrylovMethod {
 public:
  virtual ~KrylovMethod() = default;

  /// Collective. Improves x. Both vectors are ordered ones, and `preconditioner` may be null.
  /// Allocates no device memory after the first solve with a preconditioner.
  virtual Result solve(const ConstArray<Scalar>& b, const Array<Scalar>& x,
                       const Preconditioner<Scalar>* preconditioner,
                       const Stopping& stopping = {}) = 0;
};

}  // namespace polychrome
