// The scalars of a pass, which stay on the device.
#pragma once

#include <polychrome/core/scalar.hpp>
#include <polychrome/krylov/monitor.hpp>

namespace polychrome {

/// 2-norms, each times a power of two that keeps its square in range. D is the RowWeights.
struct TrueNorms {
  /// Of b and of r = b - A x.
  double rhs;
  double residual;
  /// Of D b, D r and x.
  double scaled_rhs;
  double scaled_residual;
  double x;
};

/// How far the present pass has come.
struct Progress {
  static constexpr int steps_kept = 64;

  PassState state;
  int steps;
  /// In the norm that the recurrence tracks.
  double rhs_norm;
  /// At the start of the pass, and after the latest step.
  double first_r_dot_r;
  double r_dot_r;
  /// Where the scaled norm is tracked: the factor of r by which its plain norm compares with that.
  double plain_weight;
  /// The squared length of the latest change to x, scaled as the residuals are.
  double move_dot_move;
  TrueNorms norms;
  /// The relative residuals of the latest steps, in a ring.
  double residuals[steps_kept];
};

/// A kernel's hold on the progress. Only the leader of a team may change it.
struct Watch {
  Progress* progress;
  double aim;

  KOKKOS_FORCEINLINE_FUNCTION bool is_running() const {
    return progress->state == PassState::running;
  }
  /// The first reason to end a pass is the one that counts.
  KOKKOS_FORCEINLINE_FUNCTION void end_pass(PassState state) const {
    if (is_running()) progress->state = state;
  }
  KOKKOS_FORCEINLINE_FUNCTION void count_step(double r_dot_r) const {
    const double residual = ::sqrt(r_dot_r) / progress->rhs_norm;
    progress->r_dot_r = r_dot_r;
    progress->residuals[progress->steps++ % Progress::steps_kept] = residual;
    if (!is_finite(residual)) end_pass(PassState::not_finite);
    if (residual <= aim) end_pass(PassState::met_aim);
  }
};

}  // namespace polychrome
