// How often a library is run, so that a slow one does not hold a comparison up.
#pragma once

#include <algorithm>
#include <functional>
#include <numeric>

#include "scoreboard.hpp"

namespace polychrome::bench {

/// The lower one of an even count.
inline double median(std::vector<double> samples) {
  std::sort(samples.begin(), samples.end());
  return samples[(samples.size() - 1) / 2];
}

/// The median of up to five samples. A slow one is not repeated.
inline double median_of(double enough_seconds, const std::function<double()>& sample) {
  std::vector<double> samples;
  do {
    samples.push_back(sample());
  } while (samples.size() < 5 &&
           std::accumulate(samples.begin(), samples.end(), 0.0) < enough_seconds);
  return median(samples);
}

/// The seconds for each entry that a library last took to get started on a model.
class Pace {
 public:
  void record(double seconds, double entries) {
    // A short time is mostly latency, and says little about a larger matrix.
    seconds_per_entry_ = seconds > 0.1 ? seconds / entries : 0;
  }

  /// If it would take too long, says so in the entry.
  bool rules_out(double entries, double max_seconds, Entry& entry) const {
    const double expected = seconds_per_entry_ * entries;
    if (expected <= 2 * max_seconds) return false;
    entry.remark = "not run: the last size suggests " + show_seconds(expected);
    return true;
  }

 private:
  double seconds_per_entry_ = 0;
};

}  // namespace polychrome::bench
