#include "timings.hpp"

#include <fmt/format.h>

namespace polychrome::bench {
namespace {

/// Below these, a difference is noise, or a vector that has left a cache.
constexpr double notable_growth = 2;
constexpr double notable_lag = 1.2;
constexpr double notable_seconds = 2e-4;

std::string growths(const Measurement& before, const Measurement& now) {
  std::string text;
  const auto note = [&](const std::string& what, double factor) {
    if (factor < notable_growth) return;
    text += fmt::format("  {} {}: {:.1f} times as much for each entry at {} rows as at {}\n",
                        now.title, what, factor, now.rows, before.rows);
  };
  for (std::size_t i = 0; i < std::min(before.in_cpp.size(), now.in_cpp.size()); ++i) {
    note(now.in_cpp[i].measure,
         now.in_cpp[i].seconds / before.in_cpp[i].seconds * before.entries / now.entries);
  }
  if (before.memory > 0) note("memory", now.memory / before.memory);
  return text;
}

}  // namespace

std::string Timings::add(const Measurement& measurement) {
  std::string line = fmt::format("{}:{}", measurement.title, measurement.rows);
  for (std::size_t i = 0; i < measurement.in_cpp.size(); ++i) {
    const auto& [step, seconds] = measurement.in_cpp[i];
    line += fmt::format(" | {} {}", step, show_seconds(seconds));
    if (measurement.in_c.empty()) continue;
    const double in_c = measurement.in_c[i].seconds;
    line += " / " + show_seconds(in_c);
    if (in_c > notable_lag * seconds + notable_seconds) {
      lags_ += fmt::format("  {}:{} {}: {:.1f} times as long\n", measurement.title,
                           measurement.rows, step, in_c / seconds);
    }
  }
  if (!measurement.in_cpp.empty()) {
    line += fmt::format(" | memory {:.2f}", measurement.memory);
    const auto before = latest_.find(measurement.title);
    if (before != latest_.end()) growths_ += growths(before->second, measurement);
    latest_[measurement.title] = measurement;
  }
  return line + (measurement.remark.empty() ? "" : " | ") + measurement.remark + '\n';
}

std::string Timings::summary() const {
  return fmt::format("Faster growth than the input's:\n{}Slower in C:\n{}",
                     growths_.empty() ? "  none\n" : growths_, lags_.empty() ? "  none\n" : lags_);
}

}  // namespace polychrome::bench
