// Preconditioned conjugate gradients (Hestenes and Stiefel), for symmetric positive definite
// systems.
#pragma once

#include <optional>

#include <polychrome/core/timeline.hpp>
#include <polychrome/krylov/method.hpp>
#include <polychrome/linalg/ordered_matrix.hpp>
#include <polychrome/linalg/vector_ops.hpp>
#include <polychrome/precond/preconditioner.hpp>

namespace polychrome {

/// The scalars stay on the device, and the kernels themselves notice when to stop. So the host
/// queues several iterations at a time, and reads their scalars afterwards.
template <class Scalar>
class ConjugateGradient final : public KrylovMethod<Scalar> {
 public:
  /// Collective. Allocates all the device memory that solves need.
  explicit ConjugateGradient(std::shared_ptr<const Operator<Scalar>> matrix);

  /// Collective. Improves the ordered vector x. `preconditioner` may be null.
  Result solve(const ConstArray<Scalar>& b, const Array<Scalar>& x,
               const Preconditioner<Scalar>* preconditioner,
               const Stopping& stopping = {}) override;

 private:
  struct Run;
  double recompute_residual(Run& run);
  StopReason iterate(Run& run);
  void queue_iteration(Run& run, int step);
  std::optional<StopReason> record_iteration(Run& run, int step) const;
  void sum_across_ranks(Run& run, const Array<Scalar>& scalar);
  void fetch_scalars();

  std::shared_ptr<const Operator<Scalar>> matrix_;
  VectorOps<Scalar> vectors_;
  Array<Scalar> r_;
  Array<Scalar> z_;
  Array<Scalar> p_;
  Array<Scalar> q_;
  Array<Scalar> scalars_;
  PinnedArray<Scalar> host_scalars_;
  Timeline timeline_;
};

}  // namespace polychrome
