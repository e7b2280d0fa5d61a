#include <algorithm>
#include <cmath>
#include <iterator>

#include <polychrome/krylov/monitor.hpp>

namespace polychrome {
namespace {

/// The iterations after which a flat residual is taken for a standstill.
constexpr std::size_t shortest_plateau = 200;

}  // namespace

void check_stopping(const Communicator& comm, const Stopping& stopping) {
  comm.all_or_none([&] {
    if (!(stopping.tolerance >= 0)) {
      throw Error(message("The tolerance must be 0 or more, not ", stopping.tolerance, "."));
    }
    if (stopping.max_iterations < 0) {
      throw Error(message("max_iterations must be 0 or more, not ", stopping.max_iterations, "."));
    }
  });
  const double limit = stopping.max_iterations;
  const double flags = 2 * static_cast<int>(stopping.test) + (stopping.give_up_early ? 1 : 0);
  double most[] = {stopping.tolerance, -stopping.tolerance, limit, -limit, flags, -flags};
  comm.reduce(Reduction::max, most, static_cast<int>(std::size(most)));
  if (most[0] != -most[1] || most[2] != -most[3] || most[4] != -most[5]) {
    throw CollectiveError("The ranks disagree on the tolerance, the iteration limit or the test.");
  }
}

Monitor::Monitor(const Stopping& stopping, const Patience& patience, GlobalIndex rows,
                 double epsilon, Result& result)
    : stopping_(stopping),
      patience_(patience),
      epsilon_(epsilon),
      result_(result),
      first_review_(static_cast<std::size_t>(std::max<double>(
          patience.iterations, std::min(patience.share_of_limit * stopping.max_iterations,
                                        2 * static_cast<double>(rows))))),
      next_review_(patience.has_orthogonal_residuals ? first_review_
                                                     : std::min(first_review_, shortest_plateau)) {}

std::optional<StopReason> Monitor::forced_stop(PassState last_pass) const {
  if (last_pass == PassState::indefinite) return StopReason::indefinite;
  if (last_pass == PassState::not_finite) return StopReason::not_finite;
  if (result_.iterations >= stopping_.max_iterations) return StopReason::iteration_limit;
  if (too_slow_) return StopReason::too_slow;
  return std::nullopt;
}

std::optional<StopReason> Monitor::judge_by_recurrence(PassState last_pass) const {
  if (stopping_.test == ResidualTest::true_residual) return std::nullopt;
  if (last_pass == PassState::met_aim || smoothed_met_tolerance_) {
    return StopReason::recurrence_met_tolerance;
  }
  return forced_stop(last_pass);
}

std::optional<StopReason> Monitor::judge(PassState last_pass, const Standing& standing) {
  if (last_pass == PassState::running && result_.iterations == 0) {
    first_residual_ = standing.tracked;
    result_.guess_residual = standing.plain;
    result_.guess_scaled_residual = standing.scaled;
  }
  std::optional<StopReason> stop;
  if (!std::isfinite(standing.plain + standing.scaled)) {
    stop = StopReason::not_finite;
  } else if (std::max(standing.plain, standing.scaled) <= stopping_.tolerance) {
    stop = StopReason::converged;
  } else {
    stop = forced_stop(last_pass);
    if (!stop) stop = judge_setback(last_pass, standing);
  }
  estimate_error(standing, stop || last_pass == PassState::met_aim);
  result_.relative_residual = standing.plain;
  result_.scaled_residual = standing.scaled;
  pass_residual_ = standing.tracked;
  pass_start_ = result_.iterations;
  return stop;
}

std::optional<StopReason> Monitor::judge_setback(PassState last_pass, const Standing& standing) {
  const double tracked = standing.tracked;
  const double worst = std::max(standing.plain, standing.scaled);
  const bool broke_down = last_pass == PassState::breakdown;
  const bool stood_still = last_pass == PassState::full &&
                           (tracked >= pass_residual_ || tracked > 2 * result_.relative_residual);
  if (!broke_down && !stood_still && last_pass != PassState::met_aim) return std::nullopt;

  constexpr double worthwhile = 0.75;
  if (last_pass == PassState::met_aim) {
    recurrence_misled_ = recurrence_misled_ || tracked > aim();
    if (worst > tracked) share_to_reach_ = 0.9 * worthwhile * tracked / worst;
  }
  if (worst < worthwhile * residual_to_beat_ || tracked < worthwhile * tracked_to_beat_) {
    residual_to_beat_ = std::min(residual_to_beat_, worst);
    tracked_to_beat_ = std::min(tracked_to_beat_, tracked);
    vain_setbacks_ = 0;
  } else {
    ++vain_setbacks_;
  }
  constexpr double diverged = 1e4;
  if (broke_down && (vain_setbacks_ >= 4 || tracked > diverged * first_residual_)) {
    return StopReason::breakdown;
  }
  if (!broke_down && vain_setbacks_ >= 2) return StopReason::stagnated;
  return std::nullopt;
}

// If the residual falls by a factor q in each step, so do the steps, and those from the last on add
// up to last_move / (1 - q). That is the error which went with the residual before the last step.
void Monitor::estimate_error(const Standing& standing, bool pass_counts) {
  const auto& history = result_.history;
  const int steps = result_.iterations;
  if (pass_counts && steps > pass_start_ && standing.leading > 0) {
    const int recent = (steps + 1) / 2;
    const double earlier = steps > recent ? history[steps - 1 - recent] : first_residual_;
    const double fall = 1 - std::pow(history.back() / earlier, 1.0 / recent);
    const double before = steps - pass_start_ > 1 ? history[steps - 2] : pass_residual_;
    const double to_leading = std::max(1.0, history.back() / standing.leading);
    const double seen = standing.last_move / std::max(fall, 1.0 / steps) / before * to_leading;
    if (std::isfinite(seen)) error_per_residual_ = std::max(error_per_residual_, seen);
  }
  const double error = (error_per_residual_ > 0 ? error_per_residual_ : 1) * standing.leading;
  result_.error_estimate = std::isfinite(error) ? std::max(error, epsilon_ / 2)
                                                : std::numeric_limits<double>::infinity();
}

double Monitor::aim() const {
  if (stopping_.test != ResidualTest::true_residual) return stopping_.tolerance;
  // A recurrence falls without end, but the true residual cannot follow it beyond rounding. Once
  // that has stopped improving, a short pass is enough to confirm it.
  const double reach = vain_setbacks_ > 0 && recurrence_misled_ ? 1e-2 : epsilon_ / 4;
  return std::max(share_to_reach_ * stopping_.tolerance / (recurrence_misled_ ? 2 : 1),
                  reach * pass_residual_);
}

// Iterations past the aim are wasted, so only half of what the rate so far predicts are queued.
int Monitor::iterations_to_queue(bool looking_is_cheap) const {
  if (too_slow_ || smoothed_met_tolerance_) return 0;
  const int left = stopping_.max_iterations - result_.iterations;
  if (stopping_.tolerance == 0) return left;
  if (looking_is_cheap || result_.iterations < 2) return std::min(left, 1);
  const double most_at_risk = std::min(result_.iterations, 16);
  const double latest = result_.iterations > pass_start_ ? result_.history.back() : pass_residual_;
  const double rate = std::log(latest / result_.history.front()) / result_.iterations;
  const double needed = rate < 0 ? std::log(aim() / latest) / rate : 2 * most_at_risk;
  return std::min(left, static_cast<int>(std::min(most_at_risk, std::max(1.0, needed / 2))));
}

void Monitor::record(double residual) {
  result_.history.push_back(residual);
  result_.relative_residual = residual;
  ++result_.iterations;
  if (stopping_.on_progress) stopping_.on_progress(result_.iterations, residual);
  if (stopping_.test == ResidualTest::smoothed_recurrence && patience_.has_orthogonal_residuals) {
    inverse_squares_ += 1 / (residual * residual);
    smoothed_met_tolerance_ = 1 / std::sqrt(inverse_squares_) <= stopping_.tolerance;
  }
  if (!stopping_.give_up_early || result_.history.size() < next_review_) return;
  const std::size_t later = next_review_ + next_review_ / 8 + 1;
  next_review_ = next_review_ < first_review_ ? std::min(later, first_review_) : later;
  too_slow_ = too_slow_ || is_too_slow();
}

// Residuals may rise at first, and jump about. So the rate is taken between the best of the
// second quarter of the iterations and the best of the latter half.
bool Monitor::is_too_slow() const {
  const auto& history = result_.history;
  const auto quarter = static_cast<std::ptrdiff_t>(history.size() / 4);
  const auto middle = history.end() - 2 * quarter;
  const double earlier = *std::min_element(middle - quarter, middle);
  const double lately = *std::min_element(middle, history.end());
  const double rate = std::log(earlier / lately) / static_cast<double>(2 * quarter);
  const double distance = std::log(lately / std::max(stopping_.tolerance, epsilon_));
  if (distance <= 0) return false;
  // An early review only asks whether the residual is flat, since a slow start may yet speed up.
  constexpr double flat = 1.2;
  if (history.size() < first_review_) {
    const auto [least, most] = std::minmax_element(history.end() - quarter, history.end());
    return *most < flat * *least;
  }
  return rate * patience_.overrun * stopping_.max_iterations < distance;
}

}  // namespace polychrome
