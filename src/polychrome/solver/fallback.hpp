// Works through a plan until one of its stages solves the system, accurately enough.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include <polychrome/solver/error_estimate.hpp>
#include <polychrome/solver/reuse.hpp>

namespace polychrome {

/// Every decision rests on values that all ranks share.
class Fallback {
 public:
  /// Sets up the first stage that allows it. `options` are checked.
  Fallback(StageRunner& runner, const Options& options, GlobalIndex rows, bool is_single_precision);

  /// For each column of the runner, a residual of its least tolerance, relative to b, is enough
  /// whatever the options say.
  std::vector<Result> solve(const std::vector<double>& least_tolerances);
  void take_new_values(Update update = Update::all);
  /// The same but for how a solve stops.
  void take_options(const Options& options) { options_ = options; }
  /// Sets up the stage that the next solve starts with, unless it is.
  void get_ready();
  bool is_ready() const { return estimator_ && is_set_up_; }
  /// The next solve examines the system again.
  void forget_traits() { estimator_.reset(); }

  /// The one that the next solve starts with.
  const Stage& stage() const { return plan_[current_]; }

  void on_progress(ProgressObserver observer) { on_progress_ = std::move(observer); }
  void on_fallback(std::function<void(const Attempt&)> observer) {
    on_fallback_ = std::move(observer);
  }
  /// Those given up since the last solve.
  const std::vector<Attempt>& abandoned() const { return abandoned_; }

 private:
  struct Course;

  // Moving between stages.
  void examine();
  std::optional<std::size_t> next_stage(bool needs_speed) const;
  void move_to(std::size_t index);
  void set_up(const Stage& chosen);
  void set_up_first_possible();
  void abandon(const std::string& failure, int iterations, double seconds);
  void abandon(const std::string& failure, const Result& result);

  // Taking the columns through the stages.
  void run_together(const std::vector<Course*>& courses);
  bool finishes(Course& course, int set_up);

  // Meeting the tolerance.
  Stopping stopping_for(const Course& course) const;
  void run(Course& course, const Stopping& stopping);
  void take_outcome(Course& course, StageRunner::Outcome outcome);
  /// Whether the stage has the factors of the system's own matrix.
  bool is_direct() const {
    return stage().preconditioner == Preconditioning::direct && !traits_.has_separate_matrix &&
           !is_stale_;
  }
  bool is_at_rounding(Course& course) const;
  bool trusts_rounding_limit(Course& course) const;
  bool move_on(Course& course);
  void name_cause(Course& course) const;

  // Making x accurate.
  bool settles(Course& course);
  void estimate_error(Course& course);
  void iterate_further(Course& course, int iterations);
  bool factorises(Course& course);
  void refine(Course& course);

  StageRunner& runner_;
  Options options_;
  GlobalIndex rows_;
  bool is_single_precision_;
  double epsilon_;
  ProgressObserver on_progress_;
  std::function<void(const Attempt&)> on_fallback_;

  /// What is known of the present values.
  SystemTraits traits_;
  std::optional<ErrorEstimator> estimator_;
  bool is_singular_ = false;
  bool is_direct_refused_ = false;
  /// As too large, which a stronger one is all the more.
  bool is_ilut_refused_ = false;

  std::vector<Stage> plan_;
  std::size_t current_ = 0;
  bool is_set_up_ = false;
  /// How many there have been.
  int set_ups_ = 0;
  /// Its preconditioner was kept through an update.
  bool is_stale_ = false;
  /// The sturdier stages have been tried, and did no better than this one.
  bool is_best_ = false;
  /// Some stage of the present solve has run.
  bool has_run_ = false;
  /// While the first stage is tried again: the one that served last.
  std::optional<std::size_t> proven_;
  HierarchyAge age_;
  RetrySchedule retries_;
  double setup_seconds_ = 0;
  std::vector<Attempt> abandoned_;
};

}  // namespace polychrome
