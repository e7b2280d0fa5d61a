// BiCGStab (van der Vorst, 1992), preconditioned on the right, for any square system.
#pragma once

#include <polychrome/krylov/method.hpp>

namespace polychrome {

template <class Scalar>
class BiCgStab final : public KrylovMethod<Scalar> {
 public:
  /// Collective. Holds 5 vectors, and 2 more once it has a preconditioner.
  explicit BiCgStab(std::shared_ptr<const LinearOperator<Scalar>> matrix);
};

}  // namespace polychrome
