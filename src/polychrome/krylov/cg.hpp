// Preconditioned conjugate gradients (Hestenes and Stiefel, 1952). The matrix and the
// preconditioner are Hermitian and definite, positive or negative.
#pragma once

#include <polychrome/krylov/method.hpp>

namespace polychrome {

template <class Scalar>
class ConjugateGradient final : public KrylovMethod<Scalar> {
 public:
  /// Collective. Holds 3 vectors, and one more once it has a preconditioner.
  explicit ConjugateGradient(std::shared_ptr<const LinearOperator<Scalar>> matrix);
};

}  // namespace polychrome
