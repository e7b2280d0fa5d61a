// How far x may be from the exact answer, and how far is too far.
//
// A Krylov method's own estimate is free, but it knows only the modes that b has stirred. A mode
// with a tiny singular value can hold a large error and leave no trace in the residual. A random
// right-hand side stirs them all (Kenney and Laub, 1994), so one is solved for where there is
// cause.
#pragma once

#include <optional>

#include <polychrome/core/index.hpp>
#include <polychrome/solver/stage_runner.hpp>

namespace polychrome {

/// Holds what is learnt of one set of values.
class ErrorEstimator {
 public:
  ErrorEstimator(StageRunner& runner, const SystemTraits& traits, GlobalIndex rows,
                 double default_tolerance);

  /// Collective. For the caller's x, which `stage` has brought to `result`. With a named
  /// tolerance, it probes only where that takes an iteration or two.
  double estimate(const Result& result, const Stage& stage, bool is_tolerance_named);

 private:
  /// A shallow probe shows a hundredth of the modes, and a deep one a single mode.
  enum class Depth { none, shallow, deep };

  Depth depth_for(const Result& result, const Stage& stage, bool is_tolerance_named);
  void probe(Depth depth, int iterations, const Stage& stage);

  StageRunner* runner_;
  SystemTraits traits_;
  double root_of_rows_;
  double weak_share_;

  std::optional<bool> has_weak_links_;
  Depth probed_ = Depth::none;
  /// |(D A)^-1 u| / |u| for a random u.
  double amplification_ = 0;
  /// The stage with which the last probe stopped short.
  std::optional<Stage> stopped_short_;
};

}  // namespace polychrome
