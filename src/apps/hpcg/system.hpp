// The benchmark's linear system in one ordering, ready to be solved again and again.
#pragma once

#include <polychrome/backend/timeline.hpp>
#include <polychrome/krylov/cg.hpp>
#include <polychrome/linalg/vector_ops.hpp>
#include <polychrome/precond/multigrid/injection_multigrid.hpp>

namespace hpcg {

using polychrome::seconds_for;
using Vector = polychrome::Array<double>;

class System {
 public:
  System(polychrome::InjectionMultigrid preconditioner, const Vector& ordered_rhs)
      : multigrid(std::move(preconditioner)),
        matrix(multigrid.finest()),
        vectors{matrix.exec(), matrix.comm()},
        b(ordered_rhs),
        x_(matrix.make_vector()),
        cg_(std::make_shared<polychrome::OrderedMatrix<double>>(matrix)) {}

  enum class Preconditioning { none, multigrid };

  /// CG from a zero guess, stopping by the recurrence's residual as HPCG specifies.
  polychrome::Result solve(const Vector& rhs, int max_iterations, double tolerance,
                           Preconditioning preconditioning = Preconditioning::multigrid) {
    Kokkos::deep_copy(matrix.exec(), x_, 0.0);
    matrix.exec().fence();
    polychrome::Stopping stopping{tolerance, max_iterations, polychrome::ResidualTest::recurrence};
    stopping.exact_times = true;
    return cg_.solve(rhs, x_, preconditioning == Preconditioning::none ? nullptr : &multigrid,
                     stopping);
  }

  /// An ordered vector of values between 1 and 2.
  Vector random_vector(std::uint64_t seed) const {
    return matrix.to_ordered(vectors.random(matrix.rows(), 1, seed));
  }

  polychrome::InjectionMultigrid multigrid;
  polychrome::OrderedMatrix<double> matrix;
  polychrome::VectorOps<double> vectors;
  Vector b;

 private:
  Vector x_;
  polychrome::ConjugateGradient<double> cg_;
};

/// The optimised CG may miss a tolerance by this factor.
inline constexpr double tolerance_slack = 1 + 1e-6;

}  // namespace hpcg
