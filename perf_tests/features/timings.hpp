// Prints each measurement, and then those that grew faster than their input or were slower in C.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/scoreboard.hpp"

namespace polychrome::bench {

/// One feature on one matrix.
struct Measurement {
  /// The feature, the type of value and the model.
  std::string title;
  double rows = 0;
  double entries = 0;
  /// The most in arrays at once, over that of the CSR matrix.
  double memory = 0;
  std::vector<Figure> in_cpp = {};
  /// The same steps, or none.
  std::vector<Figure> in_c = {};
  std::string remark = {};
};

class Timings {
 public:
  /// Returns its line.
  std::string add(const Measurement& measurement);
  std::string summary() const;

 private:
  /// By title.
  std::map<std::string, Measurement> latest_;
  std::string growths_;
  std::string lags_;
};

}  // namespace polychrome::bench
