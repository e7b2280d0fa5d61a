// The part of Fallback that decides whether x is the answer. Under the default tolerance a small
// residual is not enough for that: the estimated error must be small too.
#include <algorithm>
#include <cmath>
#include <utility>

#include <polychrome/core/error.hpp>
#include <polychrome/core/stopwatch.hpp>
#include <polychrome/solver/course.hpp>

namespace polychrome {

/// Whether the solve ends with this x, which it may first improve. If so, it gives the reason.
bool Fallback::settles(Course& course) {
  Result& result = course.result;
  if (course.tolerance == 0 && result.reason == StopReason::iteration_limit) {
    course.iterations_left = 0;
    return false;
  }
  if (!result.converged() && !is_at_rounding(course)) return false;
  estimate_error(course);
  if (!course.is_tolerance_named) {
    const auto [goal, accurate] = error_bounds(is_single_precision_);
    constexpr int least_iterations = 30;
    const int usual = std::max(result.iterations, least_iterations);
    const auto may_improve = [&](double bound) {
      return result.error_estimate > bound && result.converged();
    };
    if (may_improve(goal) && std::isfinite(result.error_estimate))
      iterate_further(course, usual / 2);
    if (result.error_estimate > accurate / 3 && factorises(course)) {
      if (may_improve(goal)) iterate_further(course, least_iterations);
    } else if (may_improve(accurate / 3) && !is_singular_) {
      iterate_further(course, 20 * usual);
    }
    if (result.error_estimate > accurate / 3 && is_direct()) {
      refine(course);
    }
    if (!result.converged() && result.error_estimate <= accurate && is_at_rounding(course)) {
      result.reason = StopReason::rounding_limit;
    }
  }
  if (result.succeeded()) return true;
  course.is_at_rounding_limit = is_at_rounding(course) && trusts_rounding_limit(course);
  if (course.is_at_rounding_limit) result.reason = StopReason::stagnated;
  return course.is_at_rounding_limit;
}

void Fallback::estimate_error(Course& course) {
  const Stopwatch watch;
  course.result.error_estimate =
      estimator_->estimate(course.result, stage(), course.is_tolerance_named);
  course.result.seconds.total += watch.seconds();
}

/// Goes on from a converged x, towards the residual at which its error would meet the goal.
void Fallback::iterate_further(Course& course, int iterations) {
  const double goal = error_bounds(is_single_precision_).goal;
  const int last_left = std::max(course.iterations_left - iterations, 0);
  for (bool goes_on = true; goes_on && course.iterations_left > last_left;) {
    const Result earlier = course.result;
    const double reached = std::max(earlier.relative_residual, earlier.scaled_residual);
    if (reached <= epsilon_) return;
    Stopping stopping{std::max(reached * goal / earlier.error_estimate / 2, epsilon_ / 2),
                      course.iterations_left - last_left};
    stopping.give_up_early = true;
    if (on_progress_) {
      stopping.on_progress = [&](int iteration, double residual) {
        on_progress_(earlier.iterations + iteration, residual);
      };
    }
    run(course, stopping);
    Result& result = course.result;
    goes_on = result.converged();
    result.reason = StopReason::converged;
    join_runs(earlier, result);
    estimate_error(course);
    goes_on = goes_on && result.error_estimate > goal;
  }
}

/// Goes past the rounding of A x. The estimate stays, since that of A and b themselves does.
void Fallback::refine(Course& course) {
  if (course.iterations_left == 0) return;
  const Result earlier = course.result;
  const Stopwatch watch;
  runner_.refine();
  run(course, {course.tolerance, 0});
  Result& result = course.result;
  result.seconds.total = watch.seconds();
  if (!result.converged()) result.reason = StopReason::stagnated;
  join_runs(earlier, result);
  result.error_estimate = earlier.error_estimate;
}

/// Moves to a direct solve and runs it, if the plan has one ahead and it is cheap.
bool Fallback::factorises(Course& course) {
  const auto ahead = plan_.begin() + static_cast<std::ptrdiff_t>(current_) + 1;
  const auto direct = std::find_if(ahead, plan_.end(), [](const Stage& later) {
    return later.preconditioner == Preconditioning::direct;
  });
  if (direct == plan_.end() || !traits_.is_cheap_to_factor || is_direct_refused_ || is_singular_ ||
      course.iterations_left == 0) {
    return false;
  }
  const double earlier_setup_seconds = setup_seconds_;
  const Stopwatch watch;
  Stage cheap = *direct;
  cheap.must_be_cheap = true;
  try {
    is_set_up_ = false;
    set_up(cheap);
  } catch (const CollectiveError&) {
    // x stands, and so does its method.
    is_direct_refused_ = true;
    set_up(stage());
    course.result.setup_seconds = setup_seconds_ = earlier_setup_seconds + watch.seconds();
    return false;
  }
  const double direct_seconds = watch.seconds();
  setup_seconds_ = earlier_setup_seconds;
  // If the observer throws, the next solve must not take these factors for the old stage's.
  is_set_up_ = false;
  abandon("Its residual is small, but the estimated error of x is not.", course.result);
  move_to(static_cast<std::size_t>(direct - plan_.begin()));
  is_set_up_ = true;
  setup_seconds_ = direct_seconds;
  run(course, stopping_for(course));
  estimate_error(course);
  return true;
}

}  // namespace polychrome
