// When a Krylov method stops, and what it reports.
#pragma once

#include <vector>

namespace polychrome {

/// Which residual has to meet the tolerance.
enum class ResidualTest {
  /// b - A x, recomputed. The method goes on from there if only the recurrence had met it.
  true_residual,
  /// The recurrence's, as HPCG specifies. It can fall far below the true one.
  recurrence
};

struct Stopping {
  /// Relative to the 2-norm of b.
  double tolerance = 1e-8;
  int max_iterations = 10000;
  ResidualTest test = ResidualTest::true_residual;
};

enum class StopReason {
  /// The true residual meets the tolerance.
  converged,
  /// Under ResidualTest::recurrence: the recurrence's residual meets it.
  recurrence_met_tolerance,
  /// Rounding keeps the true residual above the tolerance.
  stagnated,
  iteration_limit,
  /// The matrix or the preconditioner is not positive definite.
  indefinite,
  /// A NaN or an infinity turned up.
  not_finite
};

/// Seconds on this rank. A fused kernel counts under its main operation.
struct SolveTimes {
  double preconditioner = 0;
  double matrix = 0;
  double dots = 0;
  double updates = 0;
  /// The part of `dots` spent adding up across ranks.
  double reductions = 0;
  double total = 0;

  SolveTimes& operator+=(const SolveTimes& other) {
    preconditioner += other.preconditioner;
    matrix += other.matrix;
    dots += other.dots;
    updates += other.updates;
    reductions += other.reductions;
    total += other.total;
    return *this;
  }
};

struct Result {
  StopReason reason = StopReason::iteration_limit;
  int iterations = 0;
  double rhs_norm = 0;
  /// The last residual of the kind that was tested, over rhs_norm.
  double relative_residual = 0;
  /// The recurrence's residual after each iteration, over rhs_norm.
  std::vector<double> history;
  SolveTimes seconds;

  bool converged() const { return reason == StopReason::converged; }
};

}  // namespace polychrome
