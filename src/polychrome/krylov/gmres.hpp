// Restarted flexible GMRES (Saad, 1993), preconditioned on the right, for any square system.
#pragma once

#include <polychrome/krylov/method.hpp>

namespace polychrome {

template <class Scalar>
class Gmres final : public KrylovMethod<Scalar> {
 public:
  /// Collective. Holds restart + 1 vectors, and `restart` more once it has a preconditioner.
  Gmres(std::shared_ptr<const LinearOperator<Scalar>> matrix, int restart);
};

}  // namespace polychrome
