#include <algorithm>
#include <cmath>
#include <iterator>

#include <polychrome/krylov/monitor.hpp>

namespace polychrome {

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
      overrun_(patience.overrun),
      epsilon_(epsilon),
      result_(result),
      next_review_(static_cast<std::size_t>(std::max<double>(
          patience.iterations, std::min(patience.share_of_limit * stopping.max_iterations,
                                        2 * static_cast<double>(rows))))) {}

std::optional<StopReason> Monitor::forced_stop(PassState last_pass) const {
  if (last_pass == PassState::indefinite) return StopReason::indefinite;
  if (last_pass == PassState::not_finite) return StopReason::not_finite;
  if (result_.iterations >= stopping_.max_iterations) return StopReason::iteration_limit;
  if (too_slow_) return StopReason::too_slow;
  return std::nullopt;
}

std::optional<StopReason> Monitor::judge_by_recurrence(PassState last_pass) const {
  if (stopping_.test != ResidualTest::recurrence) return std::nullopt;
  if (last_pass == PassState::met_aim) return StopReason::recurrence_met_tolerance;
  return forced_stop(last_pass);
}

std::optional<StopReason> Monitor::judge(PassState last_pass, double true_residual) {
  const double claimed = result_.relative_residual;
  const double before = pass_residual_;
  result_.relative_residual = pass_residual_ = true_residual;
  if (result_.iterations == 0) first_residual_ = true_residual;
  if (!std::isfinite(true_residual)) return StopReason::not_finite;
  if (true_residual <= stopping_.tolerance) return StopReason::converged;
  if (const auto stop = forced_stop(last_pass)) return stop;

  const bool broke_down = last_pass == PassState::breakdown;
  const bool stood_still =
      last_pass == PassState::full && (true_residual >= before || true_residual > 2 * claimed);
  if (!broke_down && !stood_still && last_pass != PassState::met_aim) return std::nullopt;

  recurrence_misled_ = recurrence_misled_ || last_pass == PassState::met_aim;
  constexpr double worthwhile = 0.75;
  if (true_residual < worthwhile * residual_to_beat_) {
    residual_to_beat_ = true_residual;
    vain_setbacks_ = 0;
  } else {
    ++vain_setbacks_;
  }
  constexpr double diverged = 1e4;
  if (broke_down && (vain_setbacks_ >= 4 || true_residual > diverged * first_residual_)) {
    return StopReason::breakdown;
  }
  if (!broke_down && vain_setbacks_ >= 2) return StopReason::stagnated;
  return std::nullopt;
}

double Monitor::aim() const {
  if (stopping_.test == ResidualTest::recurrence) return stopping_.tolerance;
  // A recurrence falls without end, but the true residual cannot follow it beyond rounding. Once
  // that has stopped improving, a short pass is enough to confirm it.
  const double reach = vain_setbacks_ > 0 && recurrence_misled_ ? 1e-2 : epsilon_ / 4;
  return std::max(stopping_.tolerance / (recurrence_misled_ ? 2 : 1), reach * pass_residual_);
}

// Iterations past the aim are wasted, so only half of what the rate so far predicts are queued.
int Monitor::iterations_to_queue(bool looking_is_cheap) const {
  const int left = too_slow_ ? 0 : stopping_.max_iterations - result_.iterations;
  if (stopping_.tolerance == 0) return left;
  if (looking_is_cheap || result_.iterations < 2) return std::min(left, 1);
  const double most_at_risk = std::min(result_.iterations, 16);
  const double latest = result_.relative_residual;
  const double rate = std::log(latest / result_.history.front()) / result_.iterations;
  const double needed = rate < 0 ? std::log(aim() / latest) / rate : 2 * most_at_risk;
  return std::min(left, static_cast<int>(std::min(most_at_risk, std::max(1.0, needed / 2))));
}

void Monitor::record(double residual) {
  result_.history.push_back(residual);
  result_.relative_residual = residual;
  ++result_.iterations;
  if (stopping_.on_progress) stopping_.on_progress(result_.iterations, residual);
  if (!stopping_.give_up_early || result_.history.size() < next_review_) return;
  next_review_ += next_review_ / 8 + 1;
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
  return distance > 0 && rate * overrun_ * stopping_.max_iterations < distance;
}

}  // namespace polychrome
