// What a Krylov method needs of a preconditioner.
#pragma once

#include <polychrome/linalg/matrix.hpp>

namespace polychrome {

template <class Scalar>
class Preconditioner {
 public:
  virtual ~Preconditioner() = default;

  /// Queues z = M r, for two distinct ordered vectors. Collective. Never reads z's rows.
  virtual void apply(const ConstArray<Scalar>& r, const Array<Scalar>& z) const = 0;

  /// Collective. `matrix` has the pattern that this was made from, and the operator that this was
  /// made from has its values already. The arrays stay where they are.
  virtual void update_values(const Matrix<Scalar>& /*matrix*/) {}

  /// Whether apply() only queues kernels, the same ones each time, so that a GraphCapture may
  /// record it.
  virtual bool is_capturable() const { return false; }
};

}  // namespace polychrome
