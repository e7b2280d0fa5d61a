// When new values should make a solver drop what served the old ones. Both rules go by counts and
// not by clocks, so that runs repeat and ranks agree.
#pragma once

#include <algorithm>
#include <cmath>

namespace polychrome {

/// An update of AMG keeps its prolongations, which may no longer suit. They are dropped once the
/// iterations that they have cost would have paid for a new set-up.
class HierarchyAge {
 public:
  void note_update() { is_updated_ = true; }
  bool is_updated() const { return is_updated_; }
  bool is_worn_out() const { return wasted_ >= cost_of_set_up; }

  /// `gain` is the factor by which the residual fell.
  void note_run(int iterations, double gain) {
    if (is_updated_) {
      wasted_ += std::max(0.0, iterations - usual_iterations(gain));
    } else if (iterations >= least_telling_run && gain > 1 && std::isfinite(gain)) {
      iterations_per_log_ = iterations / std::log(gain);
    }
  }

  /// The iterations that updated levels may take to reach `tolerance`.
  double allowance(double tolerance) const {
    return usual_iterations(1 / tolerance) + std::max(1.0, cost_of_set_up - wasted_);
  }

 private:
  /// In iterations, on a CPU and a GPU alike.
  static constexpr double cost_of_set_up = 12;
  static constexpr int least_telling_run = 3;

  /// With room for the differences between right-hand sides.
  double usual_iterations(double gain) const {
    return 1 + 1.25 * iterations_per_log_ * std::log(std::clamp(gain, 1.0, 1e16));
  }

  bool is_updated_ = false;
  /// Of the levels when they were new. Until that is seen, those of an ordinary mesh.
  double iterations_per_log_ = 1;
  double wasted_ = 0;
};

/// After a fallback, new values get the fastest method again. While that keeps failing it is tried
/// ever more seldom, unless the matrix changes in character.
class RetrySchedule {
 public:
  /// For each update after a fallback. `character` is any share from 0 to 1 that tells matrices
  /// apart.
  bool is_due(double character) {
    constexpr int longest_wait = 15;
    constexpr double marked_change = 0.05;
    if (std::abs(character - character_) > marked_change) wait_ = 0;
    if (++waited_ <= wait_) return false;
    waited_ = 0;
    wait_ = std::min(2 * wait_ + 1, longest_wait);
    character_ = character;
    return true;
  }

 private:
  int wait_ = 0;
  int waited_ = 0;
  double character_ = 0;
};

}  // namespace polychrome
