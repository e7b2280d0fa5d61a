// What a Krylov method needs of a preconditioner.
#pragma once

#include <polychrome/core/array.hpp>

namespace polychrome {

template <class Scalar>
class Preconditioner {
 public:
  virtual ~Preconditioner() = default;

  /// Queues z = M r, for two distinct ordered vectors. Collective. Never reads z's rows.
  virtual void apply(const ConstArray<Scalar>& r, const Array<Scalar>& z) const = 0;
};

}  // namespace polychrome
