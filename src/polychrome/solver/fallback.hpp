// Works through a plan until one of its stages solves the system.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include <polychrome/core/index.hpp>
#include <polychrome/krylov/result.hpp>
#include <polychrome/solver/plan.hpp>

namespace polychrome {

/// The work that depends on the scalar type. Every call is collective.
class StageRunner {
 public:
  virtual ~StageRunner() = default;

  virtual SystemTraits examine() const = 0;
  virtual void set_up(const Stage& stage) = 0;
  /// Brings what was set up in line with the matrix's new values.
  virtual void update_operator() = 0;
  virtual void update_preconditioner() = 0;

  struct Outcome {
    Result result;
    /// The relative residual of the guess, over that of the iterate. Only if it did not converge.
    double gain = 0;
  };
  /// Iterates from the caller's x, and replaces it unless the iterate is worse.
  virtual Outcome run(const Stopping& stopping) = 0;

  /// About the residual norm that rounding alone gives the caller's x, or 0 if that is unknown.
  virtual double rounding_error() const = 0;
};

/// Every decision rests on values that all ranks share.
class Fallback {
 public:
  /// Sets up the first stage that allows it. `options` are checked, and have a tolerance.
  Fallback(StageRunner& runner, const Options& options, GlobalIndex rows, double epsilon);

  Result solve();
  void take_new_values();

  /// The one that the next solve starts with.
  const Stage& stage() const { return plan_[current_]; }

  void on_progress(ProgressObserver observer) { on_progress_ = std::move(observer); }
  void on_fallback(std::function<void(const Attempt&)> observer);

 private:
  struct Course;

  std::optional<std::size_t> next_stage(bool needs_speed) const;
  void move_to(std::size_t index);
  void set_up_first_possible();
  void abandon(const std::string& failure, int iterations, double seconds);
  Stopping stopping_for(const Course& course) const;
  bool trusts_rounding_limit(Course& course) const;
  bool move_on(Course& course, double gain);

  StageRunner& runner_;
  Options options_;
  GlobalIndex rows_;
  double epsilon_;
  ProgressObserver on_progress_;
  std::function<void(const Attempt&)> on_fallback_;

  std::vector<Stage> plan_;
  std::size_t current_ = 0;
  bool is_set_up_ = false;
  /// The sturdier stages have been tried, and did no better than this one.
  bool is_best_ = false;
  double setup_seconds_ = 0;
  /// Since the last solve.
  std::vector<Attempt> abandoned_;
};

}  // namespace polychrome
