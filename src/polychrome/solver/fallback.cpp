#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <polychrome/comm/communicator.hpp>
#include <polychrome/core/stopwatch.hpp>
#include <polychrome/solver/course.hpp>
#include <polychrome/solver/failures.hpp>

namespace polychrome {

Fallback::Fallback(StageRunner& runner, const Options& options, GlobalIndex rows,
                   bool is_single_precision)
    : runner_(runner),
      options_(options),
      rows_(rows),
      is_single_precision_(is_single_precision),
      epsilon_(is_single_precision ? std::numeric_limits<float>::epsilon()
                                   : std::numeric_limits<double>::epsilon()) {
  const Stopwatch watch;
  examine();
  setup_seconds_ = watch.seconds();
  set_up_first_possible();
}

void Fallback::examine() {
  is_singular_ = is_direct_refused_ = is_ilut_refused_ = false;
  estimator_.reset();
  traits_ = runner_.examine();
  estimator_.emplace(runner_, traits_, rows_, default_tolerance(is_single_precision_));
  plan_ = plan_for(options_, traits_);
}

std::optional<std::size_t> Fallback::next_stage(bool needs_speed) const {
  if (proven_ && *proven_ > current_) return proven_;
  for (std::size_t index = current_ + 1; index < plan_.size(); ++index) {
    if (needs_speed && !plan_[index].cures_slowness) continue;
    if (has_run_ && plan_[index].is_stopgap) continue;
    if (is_ilut_refused_ && plan_[index].is_stronger) continue;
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

void Fallback::abandon(const std::string& failure, const Result& result) {
  abandon(failure, result.iterations, result.seconds.total);
}

void Fallback::set_up(const Stage& chosen) {
  const Stopwatch watch;
  try {
    runner_.set_up(chosen);
  } catch (const SingularMatrix&) {
    is_singular_ = !traits_.has_separate_matrix;
    throw;
  } catch (const FactorsTooLarge&) {
    if (chosen.preconditioner == Preconditioning::ilut) is_ilut_refused_ = true;
    throw;
  }
  is_set_up_ = true;
  ++set_ups_;
  is_stale_ = false;
  age_ = {};
  setup_seconds_ += watch.seconds();
}

/// Throws the error of the last stage if none is possible, and stays at that stage.
void Fallback::set_up_first_possible() {
  while (!is_set_up_) {
    const Stopwatch watch;
    try {
      set_up(stage());
    } catch (const CollectiveError& error) {
      const auto next = next_stage(false);
      // After a stage with no levels, the sturdier ones need more of the device's memory, not less.
      const PreconditionerInfo& info = info_of(stage().preconditioner);
      const bool is_hopeless = is_out_of_memory(error) && !info.has(Trait::runs_on_host) &&
                               !info.has(Trait::keeps_transfers);
      if (!next || is_hopeless) throw;
      abandon(error.what(), 0, watch.seconds());
      move_to(*next);
    }
  }
}

void Fallback::take_new_values(Update update) {
  const Stopwatch watch;
  bool was_set_up = std::exchange(is_set_up_, false);
  const std::vector<Stage> old_plan = plan_;
  const std::size_t served = std::max(std::exchange(current_, 0), proven_.value_or(0));
  const bool was_retrying = std::exchange(proven_, std::nullopt).has_value();
  has_run_ = false;
  try {
    runner_.update_operator();
  } catch (const CollectiveError&) {
    // Setting up afresh meets the same error, and knows whether a later stage can avoid it.
    was_set_up = false;
  }
  examine();
  if (!(plan_ == old_plan) || served == 0) retries_ = {};
  if (was_set_up && plan_ == old_plan) {
    const bool keeps = update == Update::keep_preconditioner;
    if (served > 0 && (was_retrying || (!keeps && retries_.is_due(traits_.dominant_share)))) {
      proven_ = served;
    } else if (keeps || !age_.is_worn_out()) {
      try {
        runner_.update_preconditioner(update);
        current_ = served;
        is_set_up_ = true;
        is_stale_ = keeps && !traits_.has_separate_matrix;
        if (!keeps && info_of(stage().preconditioner).has(Trait::keeps_transfers))
          age_.note_update();
      } catch (const CollectiveError&) {
        is_set_up_ = false;
      }
    }
  }
  is_best_ = is_best_ && is_set_up_;
  setup_seconds_ = watch.seconds();
  set_up_first_possible();
}

Stopping Fallback::stopping_for(const Course& course) const {
  Stopping stopping{course.tolerance, course.iterations_left};
  stopping.on_progress = on_progress_;
  if (course.tolerance == 0) return stopping;
  double patience = course.iterations_left;
  if (!is_best_ && (next_stage(true) || course.fastest)) {
    // Many times what a 2D Laplacian takes. Past it, factoring is likely to be the cheaper way.
    patience = std::min(patience, 200 + 20 * std::sqrt(static_cast<double>(rows_)));
    // Several times what it takes where it suits, at any size.
    constexpr double schur_patience = 300;
    if (stage().preconditioner == Preconditioning::schur && !stage().is_stronger)
      patience = std::min(patience, schur_patience);
    stopping.give_up_early = true;
  }
  if (stage().is_stopgap || is_singular_ || is_stale_) stopping.give_up_early = true;
  if (age_.is_updated() && !is_stale_)
    patience = std::min(patience, age_.allowance(course.tolerance));
  stopping.max_iterations = static_cast<int>(patience);
  return stopping;
}

void Fallback::run(Course& course, const Stopping& stopping) {
  take_outcome(course, std::move(runner_.run({course.column}, {stopping}).front()));
}

void Fallback::take_outcome(Course& course, StageRunner::Outcome outcome) {
  auto& [result, gain] = outcome;
  has_run_ = true;
  result.solver = name_of(stage().method);
  result.preconditioner = name_of(stage().preconditioner);
  result.setup_seconds = setup_seconds_;
  course.iterations_left -= result.iterations;
  course.result = std::move(result);
  course.gain = gain;
}

/// Whether each of the two residuals meets the tolerance or is no more than rounding makes it.
bool Fallback::is_at_rounding(Course& course) const {
  constexpr double margin = 3;
  const Magnitudes& sizes = course.magnitudes = runner_.magnitudes();
  return course.result.relative_residual <= std::max(course.tolerance, margin * sizes.rounding) &&
         course.result.scaled_residual <=
             std::max(course.tolerance, margin * sizes.scaled_rounding);
}

/// Whether to believe that x is as good as the precision allows. An unstable method can leave huge
/// values in x, which make a poor residual look like rounding, so a second method must agree.
bool Fallback::trusts_rounding_limit(Course& course) const {
  const double reached = course.result.scaled_residual;
  const bool has_stalled = course.result.reason == StopReason::stagnated;
  const bool is_by_cg = has_stalled && stage().method == Method::cg;
  // So large a limit points to a singular matrix, which a direct solve can confirm.
  const bool is_moderate = reached <= std::pow(epsilon_, 0.25) ||
                           (is_by_cg && course.result.error_estimate <= std::pow(epsilon_, 0.125));
  if (!is_moderate) return false;
  if (std::exchange(course.has_met_rounding, true)) return true;
  // GMRES adds to x less often than the others, and so rounds it less, which may close a small gap.
  constexpr double small_gap = 4;
  const auto next = next_stage(false);
  if (has_stalled &&
      std::max(reached, course.result.relative_residual) < small_gap * course.tolerance && next &&
      !info_of(plan_[*next].preconditioner).has(Trait::runs_on_host)) {
    return false;
  }
  return is_by_cg || is_direct() || reached < std::sqrt(epsilon_);
}

/// After a stage has failed: sets up another, or returns false.
bool Fallback::move_on(Course& course) {
  Result& result = course.result;
  const StopReason reason = result.reason;
  // A restarted method can stand still for other reasons than rounding.
  constexpr double far_above = 1000;
  const double rounding = course.magnitudes.scaled_rounding;
  if (reason == StopReason::stagnated && rounding > 0 &&
      result.scaled_residual > std::max(course.tolerance, far_above * rounding)) {
    result.reason = StopReason::too_slow;
  }
  if (course.iterations_left == 0 || course.has_resumed) return false;
  if (is_stale_ || age_.is_updated()) {
    abandon(is_stale_ ? "It was kept from other values, and no longer suits."
                      : "Its levels were made for other values, and no longer suit.",
            result);
    is_set_up_ = false;
    setup_seconds_ = 0;
    set_up_first_possible();
    return true;
  }
  if (runner_.finds_b_out_of_range()) {
    abandon("Part of b lies outside the range of the matrix.", result);
    setup_seconds_ = 0;
    return true;
  }
  if (options_.solver == Method::cg && reason == StopReason::indefinite) return false;
  if (is_direct() && traits_.is_factored_whole && std::isfinite(course.gain)) {
    course.has_lu_failed = true;
  }

  const bool was_slow = reason == StopReason::too_slow || reason == StopReason::iteration_limit;
  if (was_slow) result.reason = StopReason::too_slow;
  const double rate = std::log(course.gain) / std::max(result.iterations, 1);
  if (was_slow && !stage().is_stopgap && (!course.fastest || rate > course.best_rate)) {
    course.fastest = current_;
    course.best_rate = rate;
  }

  const auto next = next_stage(was_slow);
  if (!next && !course.fastest) return false;
  abandon(describe(result.reason), result);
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

/// Replaces a symptom by its cause, where that is known.
void Fallback::name_cause(Course& course) const {
  Result& result = course.result;
  if (result.succeeded() || course.is_at_rounding_limit) return;
  if (is_singular_) {
    result.reason = StopReason::singular;
    result.error_estimate = std::numeric_limits<double>::infinity();
  } else if ((options_.solver == Method::cg || options_.solver == Method::minres) &&
             !runner_.may_be_hermitian()) {
    result.reason = StopReason::not_hermitian;
  } else if (course.has_lu_failed) {
    result.reason = StopReason::stagnated;
  }
}

void Fallback::get_ready() {
  has_run_ = false;
  if (!estimator_) examine();
  set_up_first_possible();
}

}  // namespace polychrome
