// Every feature of matrices and solvers, as a few timed steps.
#pragma once

#include "common/scoreboard.hpp"
#include "interface.hpp"

namespace polychrome::bench {

/// One run of a feature through one interface.
struct Run {
  Interface& library;
  /// Null in C.
  Algebra* algebra;
  /// Sets x to zero, here and on the host.
  std::function<void()> forget_solution;
  /// Waits for the device.
  std::function<void()> wait;
  std::vector<Figure> figures = {};
  std::string remark = {};

  /// Lists the seconds that `work` takes.
  void time(const std::string& step, const std::function<void()>& work);
};

struct Feature {
  std::string name;
  /// Lists no figures if the interface lacks it.
  std::function<void(Run&)> run;
  std::function<bool(const Inputs&)> suits = [](const Inputs&) { return true; };
};

const std::vector<Feature>& feature_list();

}  // namespace polychrome::bench
