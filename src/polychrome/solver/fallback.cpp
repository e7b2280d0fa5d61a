#include <algorithm>
#include <cmath>
#include <utility>

#include <polychrome/comm/communicator.hpp>
#include <polychrome/core/stopwatch.hpp>
#include <polychrome/solver/fallback.hpp>

namespace polychrome {

/// What one solve has met so far.
struct Fallback::Course {
  Result result;
  int iterations_left = 0;
  bool has_met_rounding = false;
  bool is_at_rounding_limit = false;
  /// The fastest of the stages that were only too slow, and its log gain in an iteration.
  std::optional<std::size_t> fastest = std::nullopt;
  double best_rate = 0;
  bool has_resumed = false;
};

Fallback::Fallback(StageRunner& runner, const Options& options, GlobalIndex rows, double epsilon)
    : runner_(runner), options_(options), rows_(rows), epsilon_(epsilon) {
  const Stopwatch watch;
  plan_ = plan_for(options_, runner_.examine());
  setup_seconds_ = watch.seconds();
  set_up_first_possible();
}

void Fallback::on_fallback(std::function<void(const Attempt&)> observer) {
  on_fallback_ = std::move(observer);
  if (!on_fallback_) return;
  for (const Attempt& attempt : abandoned_) on_fallback_(attempt);
}

std::optional<std::size_t> Fallback::next_stage(bool needs_speed) const {
  for (std::size_t index = current_ + 1; index < plan_.size(); ++index) {
    if (needs_speed && !plan_[index].cures_slowness) continue;
    // A preconditioner that could not be set up fails under any method.
    if (is_set_up_ || !plan_[index].has_preconditioner_of(stage())) return index;
  }
  return std::nullopt;
}

void Fallback::move_to(std::size_t index) {
  is_best_ = false;
  if (index == current_) return;
  current_ = index;
  is_set_up_ = false;
  setup_seconds_ = 0;
}

void Fallback::abandon(const std::string& failure, int iterations, double seconds) {
  abandoned_.push_back({name_of(stage().method), name_of(stage().preconditioner), failure,
                        iterations, setup_seconds_ + seconds});
  if (on_fallback_) on_fallback_(abandoned_.back());
}

/// Throws the error of the last stage if none is possible, and stays at that stage.
void Fallback::set_up_first_possible() {
  while (!is_set_up_) {
    const Stopwatch watch;
    try {
      runner_.set_up(stage());
      is_set_up_ = true;
      setup_seconds_ += watch.seconds();
    } catch (const CollectiveError& error) {
      const auto next = next_stage(false);
      // After any stage but AMG, the sturdier ones need more of the device's memory, not less.
      const bool is_hopeless = is_out_of_memory(error) && !runs_on_host(stage().preconditioner) &&
                               stage().preconditioner != Preconditioning::amg;
      if (!next || is_hopeless) throw;
      abandon(error.what(), 0, watch.seconds());
      move_to(*next);
    }
  }
}

void Fallback::take_new_values() {
  const Stopwatch watch;
  const bool was_set_up = std::exchange(is_set_up_, false);
  try {
    runner_.update_operator();
    auto plan = plan_for(options_, runner_.examine());
    if (was_set_up && plan == plan_) {
      runner_.update_preconditioner();
      is_set_up_ = true;
    }
    plan_ = std::move(plan);
  } catch (const CollectiveError&) {
    // Setting up afresh meets the same error, and knows whether a later stage can avoid it.
    is_set_up_ = false;
  }
  if (!is_set_up_) move_to(0);
  setup_seconds_ = watch.seconds();
  set_up_first_possible();
}

Stopping Fallback::stopping_for(const Course& course) const {
  Stopping stopping{*options_.tolerance, course.iterations_left};
  stopping.on_progress = on_progress_;
  stopping.give_up_early =
      !is_best_ && stopping.tolerance > 0 && (next_stage(true) || course.fastest);
  if (stopping.give_up_early) {
    // Many times what a 2D Laplacian takes. Past it, factoring is likely to be the cheaper way.
    const double patience = 200 + 20 * std::sqrt(static_cast<double>(rows_));
    stopping.max_iterations = static_cast<int>(std::min<double>(course.iterations_left, patience));
  }
  return stopping;
}

/// Whether to believe that x is as good as the precision allows. An unstable method can leave huge
/// values in x, which make a poor residual look like rounding, so its word needs a second one's.
bool Fallback::trusts_rounding_limit(Course& course) const {
  const double reached = course.result.relative_residual;
  const bool has_stalled = course.result.reason == StopReason::stagnated;
  const bool is_by_cg = has_stalled && stage().method == Method::cg;
  // So large a limit points to a singular matrix, which a direct solve can confirm.
  if (!is_by_cg && reached > std::pow(epsilon_, 0.25)) return false;
  if (std::exchange(course.has_met_rounding, true)) return true;
  // GMRES adds to x less often than the others, and so rounds it less, which may close a small gap.
  constexpr double small_gap = 4;
  const auto next = next_stage(false);
  if (has_stalled && reached < small_gap * *options_.tolerance && next &&
      !runs_on_host(plan_[*next].preconditioner)) {
    return false;
  }
  return is_by_cg || stage().preconditioner == Preconditioning::direct ||
         reached < std::sqrt(epsilon_);
}

/// After a stage has failed: sets up another, or returns false.
bool Fallback::move_on(Course& course, double gain) {
  Result& result = course.result;
  const StopReason reason = result.reason;
  if (*options_.tolerance == 0 && reason == StopReason::iteration_limit) return false;

  const double residual = result.relative_residual * result.rhs_norm;
  const double rounding = runner_.rounding_error();
  constexpr double margin = 3;
  course.is_at_rounding_limit = residual <= margin * rounding && trusts_rounding_limit(course);
  if (course.is_at_rounding_limit) {
    result.reason = StopReason::stagnated;
    return false;
  }
  // A restarted method can stand still for other reasons than rounding.
  constexpr double far_above = 1000;
  if (reason == StopReason::stagnated && rounding > 0 && residual > far_above * rounding) {
    result.reason = StopReason::too_slow;
  }
  if (course.iterations_left == 0 || course.has_resumed) return false;
  if (options_.solver == Method::cg && reason == StopReason::indefinite) return false;

  const bool was_slow = reason == StopReason::too_slow || reason == StopReason::iteration_limit;
  if (was_slow) result.reason = StopReason::too_slow;
  const double rate = std::log(gain) / std::max(result.iterations, 1);
  if (was_slow && (!course.fastest || rate > course.best_rate)) {
    course.fastest = current_;
    course.best_rate = rate;
  }

  const auto next = next_stage(was_slow);
  if (!next && !course.fastest) return false;
  abandon(describe(result.reason), result.iterations, result.seconds.total);
  if (next) {
    move_to(*next);
    const Stopwatch watch;
    try {
      set_up_first_possible();
      return true;
    } catch (const CollectiveError& error) {
      abandon(error.what(), 0, watch.seconds());
    }
  }
  if (!course.fastest) return false;
  move_to(*course.fastest);
  set_up_first_possible();
  course.has_resumed = is_best_ = true;
  return true;
}

Result Fallback::solve() {
  set_up_first_possible();
  Course course{{}, options_.max_iterations};
  Result& result = course.result;
  for (bool goes_on = true; goes_on;) {
    auto outcome = runner_.run(stopping_for(course));
    result = std::move(outcome.result);
    result.solver = name_of(stage().method);
    result.preconditioner = name_of(stage().preconditioner);
    result.setup_seconds = setup_seconds_;
    course.iterations_left -= result.iterations;
    goes_on = !result.converged() && move_on(course, outcome.gain);
  }
  result.abandoned = std::exchange(abandoned_, {});
  // The fault may lie with this b, so the next one starts with the fastest stage again.
  const bool has_served = result.converged() || course.is_at_rounding_limit;
  if (!has_served || !is_set_up_) move_to(0);
  return std::move(result);
}

}  // namespace polychrome
