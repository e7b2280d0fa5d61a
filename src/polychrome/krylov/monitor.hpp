// Decides, from a solve's residuals alone, how far to go on and when to stop. Every rank sees the
// same residuals, and so decides the same.
#pragma once

#include <cstddef>
#include <limits>
#include <optional>

#include <polychrome/comm/communicator.hpp>
#include <polychrome/core/index.hpp>
#include <polychrome/krylov/result.hpp>

namespace polychrome {

/// A solve is a series of passes, each of which starts from the true residual.
enum class PassState {
  running,
  /// The recurrence's residual is as small as the pass aimed for.
  met_aim,
  /// The method has to restart.
  full,
  indefinite,
  breakdown,
  not_finite
};

/// How long Stopping::give_up_early bears with a method.
struct Patience {
  /// It is not judged before this many iterations, nor before this share of the limit, unless
  /// it has had twice as many iterations as there are rows.
  int iterations;
  double share_of_limit;
  /// It is given up if, at its recent rate, it would need this many times the limit.
  double overrun;
  /// As in CG. Then the error falls in every step, even while the residual is flat.
  bool has_orthogonal_residuals = false;
};

/// What is known of x between passes. Residuals are true ones, and relative to b.
struct Standing {
  double plain;
  double scaled;
  /// The one that the method minimises.
  double leading;
  /// The one that its recurrence follows: that, or the larger of the two.
  double tracked;
  /// The length of the last step, over that of x.
  double last_move;
};

/// Collective. Throws if a value is out of range, or differs between ranks.
void check_stopping(const Communicator& comm, const Stopping& stopping);

/// Residuals are relative to b.
class Monitor {
 public:
  /// Fills in the iterations and residuals of `result`. `epsilon` is that of the vectors' type.
  Monitor(const Stopping& stopping, const Patience& patience, GlobalIndex rows, double epsilon,
          Result& result);

  /// Takes the true residual, before the first pass and after each. No answer asks for a pass.
  std::optional<StopReason> judge(PassState last_pass, const Standing& standing);
  /// The answer after a pass, where it does not depend on the true residual.
  std::optional<StopReason> judge_by_recurrence(PassState last_pass) const;

  /// The recurrence's residual at which the next pass should end.
  double aim() const;

  /// How many iterations to queue before looking at their residuals. Zero ends the pass.
  int iterations_to_queue(bool looking_is_cheap) const;
  /// Takes the recurrence's residual after one more iteration.
  void record(double residual);

 private:
  std::optional<StopReason> forced_stop(PassState last_pass) const;
  std::optional<StopReason> judge_setback(PassState last_pass, const Standing& standing);
  void estimate_error(const Standing& standing, bool pass_counts);
  bool is_too_slow() const;

  const Stopping& stopping_;
  Patience patience_;
  double epsilon_;
  Result& result_;

  double first_residual_ = 0;
  /// The tracked residual at the start of the pass, and the iterations before that.
  double pass_residual_ = 0;
  int pass_start_ = 0;
  /// The share of the tolerance that the tracked residual must reach for the other to meet it.
  double share_to_reach_ = 1;
  /// The most relative error that a unit of relative residual has been seen to stand for.
  double error_per_residual_ = 0;
  /// The sum of 1 / residual^2, which is 1 / (the smoothed residual)^2 if they are orthogonal.
  double inverse_squares_ = 0;
  /// Passes that end in a breakdown, or short of what their recurrence claims, are setbacks.
  double residual_to_beat_ = std::numeric_limits<double>::infinity();
  double tracked_to_beat_ = std::numeric_limits<double>::infinity();
  int vain_setbacks_ = 0;
  bool recurrence_misled_ = false;
  bool smoothed_met_tolerance_ = false;
  std::size_t first_review_;
  std::size_t next_review_;
  bool too_slow_ = false;
};

}  // namespace polychrome
