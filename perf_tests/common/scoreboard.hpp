// Prints each case as it ends, and the ratios over all cases.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

namespace polychrome::bench {

struct Figure {
  std::string measure;
  double seconds;
};

/// One library on one matrix.
struct Entry {
  std::string name;
  bool is_ours = false;
  /// None if it failed or was left out.
  std::vector<Figure> figures;
  /// The figures are only what it had taken by then.
  bool was_cut_short = false;
  std::string remark;

  void fail(const std::string& reason) {
    figures.clear();
    remark = reason.substr(0, std::min<std::size_t>(reason.find('\n'), 120));
  }
};

std::string show_seconds(double seconds);

class Scoreboard {
 public:
  /// Returns the case's line.
  std::string add(const std::string& comparison, const std::string& matrix,
                  const std::vector<Entry>& entries);
  std::string summary() const;

 private:
  /// The best peer's time over ours.
  struct Ratio {
    double value;
    bool is_lower_bound;
    std::string matrix;
  };

  std::map<std::string, std::vector<Ratio>> ratios_;
  /// By comparison and library, the cases in which it did not finish.
  std::map<std::string, std::string> unfinished_;
};

}  // namespace polychrome::bench
