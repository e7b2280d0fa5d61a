// The fused vector kernels of conjugate gradients, and the scalars that steer them.
#pragma once

#include <polychrome/core/parallel.hpp>
#include <polychrome/core/tuning.hpp>

namespace polychrome {

/// The dot products of the latest steps, in a ring. Step 0 has only the first residual's.
template <class Scalar>
struct CgScalars {
  enum Kind { r_dot_z, p_dot_q, r_dot_r, kinds };
  static constexpr int steps_kept = 64;
  static constexpr Index size = steps_kept * kinds;

  const Scalar* ring;
  /// The r . r at or below which CG stops.
  Scalar threshold;

  static KOKKOS_FORCEINLINE_FUNCTION Index slot(int step, Kind kind) {
    return step % steps_kept * kinds + kind;
  }
  KOKKOS_FORCEINLINE_FUNCTION Scalar at(int step, Kind kind) const {
    return ring[slot(step, kind)];
  }

  /// A step that is not taken leaves r . r = 0, so no later one is taken either.
  KOKKOS_FORCEINLINE_FUNCTION bool is_taken(int step) const {
    const bool wanted = at(step - 1, r_dot_r) > threshold;
    const bool preconditioner_definite = at(step, r_dot_z) > 0;
    const bool matrix_definite = at(step, p_dot_q) > 0;
    return wanted && preconditioner_definite && matrix_definite;
  }
  KOKKOS_FORCEINLINE_FUNCTION Scalar alpha(int step) const {
    return at(step, r_dot_z) / at(step, p_dot_q);
  }
  KOKKOS_FORCEINLINE_FUNCTION Scalar beta(int step) const {
    return at(step, r_dot_z) / at(step - 1, r_dot_z);
  }
};

/// Each kernel covers the positions of ordered vectors, a work item's rows at a time.
template <class Scalar>
struct CgKernels {
  static constexpr Index run = tuning::rows_per_item;

  Execution exec;
  Index positions;
  CgScalars<Scalar> scalars;

  /// p = z + beta p. First it does the last step's x += alpha p, which saves a pass over p.
  void turn(int step, const Scalar* z, Scalar* p, Scalar* x) const {
    const auto known = scalars;
    for_each(
        exec, "polychrome::cg::turn", positions / run, KOKKOS_LAMBDA(Index item) {
          const Index first = item * run;
          if (step == 1) {
            for (Index i = first; i < first + run; ++i) p[i] = z[i];
          } else if (known.is_taken(step - 1)) {
            const Scalar alpha = known.alpha(step - 1);
            const Scalar beta = known.beta(step);
            for (Index i = first; i < first + run; ++i) {
              const Scalar direction = p[i];
              const Scalar preconditioned = z[i];
              x[i] += alpha * direction;
              p[i] = preconditioned + beta * direction;
            }
          }
        });
  }

  /// x += alpha p, for a step that no turn() follows.
  void finish(int step, const Scalar* p, Scalar* x) const {
    const auto known = scalars;
    for_each(
        exec, "polychrome::cg::finish", positions, KOKKOS_LAMBDA(Index i) {
          if (known.is_taken(step)) x[i] += known.alpha(step) * p[i];
        });
  }

  /// r -= alpha q, and this rank's share of r . r.
  void update_residual(int step, const Scalar* q, Scalar* r, const Array<Scalar>& r_dot_r) const {
    const auto known = scalars;
    sum_into(
        exec, "polychrome::cg::update_residual", positions / run,
        KOKKOS_LAMBDA(Index item) {
          Scalar sum{0};
          if (!known.is_taken(step)) return sum;
          const Scalar alpha = known.alpha(step);
          for (Index i = item * run; i < (item + 1) * run; ++i) {
            const Scalar residual = r[i] - alpha * q[i];
            r[i] = residual;
            sum += residual * residual;
          }
          return sum;
        },
        r_dot_r);
  }
};

}  // namespace polychrome
