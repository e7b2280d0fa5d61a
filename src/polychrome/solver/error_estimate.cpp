#include <algorithm>
#include <cmath>
#include <limits>

#include <polychrome/solver/error_estimate.hpp>

namespace polychrome {

ErrorEstimator::ErrorEstimator(StageRunner& runner, const SystemTraits& traits, GlobalIndex rows,
                               double default_tolerance)
    : runner_(&runner),
      traits_(traits),
      root_of_rows_(std::sqrt(static_cast<double>(std::max<GlobalIndex>(rows, 1)))),
      weak_share_(100 * default_tolerance) {}

ErrorEstimator::Depth ErrorEstimator::depth_for(const Result& result, const Stage& stage,
                                                bool is_tolerance_named) {
  // Then |(D A)^-1| is 1,000 at most (Varah, 1975).
  if (!traits_.has_entries || !traits_.is_range_known || traits_.is_strictly_dominant)
    return Depth::none;
  // A nearly exact preconditioner takes too few steps for them to tell anything.
  const bool is_exact = result.iterations > 0 && result.iterations <= 2;
  if (stage.preconditioner == Preconditioning::direct && !traits_.has_separate_matrix)
    return Depth::deep;
  if (is_tolerance_named) return Depth::none;
  if (is_exact || info_of(stage.preconditioner).has(Trait::runs_on_host)) return Depth::deep;

  // Coarse levels that converge fast have the smooth modes, so the steps have shown them.
  constexpr int few_iterations = 40;
  const bool was_quick = result.iterations <= few_iterations;
  if (was_quick && info_of(stage.preconditioner).has(Trait::has_levels)) return Depth::none;
  if (!has_weak_links_) has_weak_links_ = runner_->has_weak_links(weak_share_);
  if (*has_weak_links_ || traits_.is_nearly_floating) return Depth::deep;
  // The lowest mode of a dominant matrix has one sign, and few right-hand sides miss it.
  if (traits_.dominant_share == 1) return Depth::none;
  // A mesh that is small enough converges fast however ill-conditioned it is.
  constexpr double root_of_few_rows = 100;
  return was_quick && root_of_rows_ > root_of_few_rows ? Depth::none : Depth::shallow;
}

void ErrorEstimator::probe(Depth depth, int iterations, const Stage& stage) {
  constexpr double share_left = 0.1;
  constexpr int least_iterations = 30;
  Stopping stopping{share_left, std::max(iterations, least_iterations)};
  if (depth == Depth::deep) {
    // A single mode has 1 / sqrt(rows) of a random vector.
    stopping.tolerance /= root_of_rows_;
  } else {
    stopping.test = ResidualTest::smoothed_recurrence;
  }
  const std::optional<double> amplification = runner_->probe(stopping);
  if (!amplification) {
    stopped_short_ = stage;
    return;
  }
  stopped_short_.reset();
  probed_ = depth;
  amplification_ = *amplification;
}

double ErrorEstimator::estimate(const Result& result, const Stage& stage, bool is_tolerance_named) {
  if (result.rhs_norm == 0) return result.error_estimate;
  const Depth depth = depth_for(result, stage, is_tolerance_named);
  if (depth > probed_ && !(stopped_short_ == stage)) probe(depth, result.iterations, stage);
  if (stopped_short_) return std::numeric_limits<double>::infinity();
  if (probed_ != Depth::deep) return result.error_estimate;

  // Rounding errors are as random as the probe. What a method leaves of the residual could all lie
  // in the worst mode, which is amplified sqrt(rows) times as much. That is rare, so the estimate
  // need only come within the ratio of the ErrorBounds.
  constexpr double leeway = 30;
  const Magnitudes sizes = runner_->magnitudes();
  const double rounding = sizes.scaled_rounding / 2;
  const double left = std::max(result.scaled_residual - rounding, 0.0);
  const double focus = std::max(root_of_rows_ / leeway, 1.0);
  const double error = amplification_ * (rounding + focus * left) * sizes.rhs_over_x;
  return std::isnan(error) ? std::numeric_limits<double>::infinity() : error;
}

}  // namespace polychrome
