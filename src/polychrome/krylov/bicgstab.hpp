// BiCGStab (van der Vorst, 1992), preconditioned on the right, for any square system.
#pragma once

#include <polychrome/krylov/method.hpp>

namespace polychrome {

template <class Scalar>
class BiCgStab final : public KrylovMethod<Scalar> {
 public:
  /// Collective.
  explicit BiCgStab(std::shared_ptr<const Operator<Scalar>> matrix);

  Result solve(const ConstArray<Scalar>& b, const Array<Scalar>& x,
               const Preconditioner<Scalar>* preconditioner,
               const Stopping& stopping = {}) override;

 private:
  std::unique_ptr<KrylovMethod<Scalar>> driver_;
};

}  // namespace polychrome
