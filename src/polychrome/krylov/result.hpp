// When a Krylov method stops, and what it reports.
#pragma once

#include <functional>
#include <limits>
#include <string>
#include <vector>

#include <polychrome/linalg/level_summary.hpp>

namespace polychrome {

/// Which residual has to meet the tolerance.
enum class ResidualTest {
  /// b - A x, recomputed. The method goes on from there if only the recurrence had met it.
  true_residual,
  /// The recurrence's, as HPCG specifies. It can fall far below the true one.
  recurrence,
  /// The least that a combination of the iterates would have, by the recurrence. It differs from
  /// the last only under CG, whose own residual need not fall.
  smoothed_recurrence
};

/// Takes the number of an iteration, from 1, and its relative residual by the recurrence.
/// It must not run kernels on the solve's execution space instance.
using ProgressObserver = std::function<void(int iteration, double relative_residual)>;

struct Stopping {
  /// Relative to the 2-norm of b. The true residual must also meet it under the RowWeights.
  double tolerance = 1e-8;
  int max_iterations = 10000;
  ResidualTest test = ResidualTest::true_residual;
  ProgressObserver on_progress = {};
  /// If set, a solve whose residual is falling too slowly to meet the tolerance within
  /// max_iterations stops early, as `too_slow`, so that a sturdier method can take over.
  bool give_up_early = false;
  /// If set, every kernel is timed. Otherwise SolveTimes are estimated from some of the iterations,
  /// since timing a small kernel costs as much as running it.
  bool exact_times = false;
};

enum class StopReason {
  /// The true residual meets the tolerance.
  converged,
  /// Under ResidualTest::recurrence: the recurrence's residual meets it.
  recurrence_met_tolerance,
  /// The true residual has stopped falling: through rounding, or because GMRES restarts too soon.
  stagnated,
  iteration_limit,
  /// The matrix or the preconditioner is neither positive nor negative definite.
  indefinite,
  /// The method would have to divide by zero.
  breakdown,
  /// Under Stopping::give_up_early.
  too_slow,
  /// A NaN or an infinity turned up.
  not_finite,
  // Only a Solver gives the rest.
  /// Rounding keeps the residual above the default tolerance, and the estimated error is small.
  rounding_limit,
  /// Part of b is out of the range of a singular matrix, and x is the least-squares solution.
  inconsistent,
  /// A factorisation found the matrix singular, and no method met the tolerance.
  singular,
  /// CG was named for a matrix that it does not suit.
  not_hermitian
};

/// The enumerator's own name.
const char* name_of(StopReason reason);
/// A sentence for the user.
const char* describe(StopReason reason);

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

/// A method that a Solver tried and gave up.
struct Attempt {
  std::string solver;
  std::string preconditioner;
  /// Why it was given up, as a sentence.
  std::string failure;
  int iterations = 0;
  double seconds = 0;
};

struct Result {
  StopReason reason = StopReason::iteration_limit;
  int iterations = 0;
  double rhs_norm = 0;
  /// The last residual of the kind that was tested, over rhs_norm.
  double relative_residual = 0;
  /// |D (b - A x)| / |D b|, where D divides each row of A by its largest entry.
  double scaled_residual = 0;
  /// The same two for the guess.
  double guess_residual = 0;
  double guess_scaled_residual = 0;
  /// Of |x - exact x| / |x|, in the 2-norm. Infinite if nothing bounds it.
  double error_estimate = std::numeric_limits<double>::infinity();
  /// The recurrence's relative residual after each iteration: the scaled one if rows differ widely.
  std::vector<double> history;
  SolveTimes seconds;

  /// A Solver fills in the rest: the method that ran last, the seconds spent setting it up, and the
  /// ones before it. The fields above are those of the last method.
  std::string solver;
  std::string preconditioner;
  double setup_seconds = 0;
  std::vector<Attempt> abandoned;
  /// The hierarchy of amg, from fine to coarse. Empty under any other preconditioner.
  std::vector<LevelSummary> levels;
  /// The share of b's norm that is known to lie outside the range of a singular matrix.
  double out_of_range = 0;

  bool converged() const { return reason == StopReason::converged; }
  /// Whether x is the answer.
  bool succeeded() const { return converged() || reason == StopReason::rounding_limit; }
};

/// Makes `later`, which went on from where `earlier` ended, the result of both runs.
void join_runs(const Result& earlier, Result& later);

/// The reason as describe() gives it, with its figures and a remedy.
std::string explain(const Result& result);

}  // namespace polychrome
