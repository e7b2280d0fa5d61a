// The minimum residual method (Paige and Saunders, 1975). The matrix is Hermitian, and may be
// indefinite. The preconditioner is Hermitian and definite, positive or negative.
#pragma once

#include <polychrome/krylov/method.hpp>

namespace polychrome {

template <class Scalar>
class Minres final : public KrylovMethod<Scalar> {
 public:
  /// Collective. Holds 7 vectors, and one more once it has a preconditioner.
  explicit Minres(std::shared_ptr<const LinearOperator<Scalar>> matrix);
};

}  // namespace polychrome
