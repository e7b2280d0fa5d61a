// What a solve prints as it goes.
#pragma once

#include <string>

#include <polychrome/core/stopwatch.hpp>

#include "solve_record.hpp"

namespace polychrome::cli {

enum class ConsoleKind {
  silent,
  /// Whole lines, and few of them.
  log,
  /// One line of progress, drawn again and again.
  terminal
};

class Console {
 public:
  explicit Console(ConsoleKind kind) : kind_(kind) {}

  void say(const std::string& line);
  void describe(const SolveRecord& record);
  /// Says nothing if this method is the one that was named last.
  void name_method(const std::string& solver, const std::string& preconditioner);
  void show_progress(int iteration, double relative_residual);
  void report_fallback(const Attempt& attempt);
  /// Even a silent console says, on standard error, why a solve has not converged.
  void report_verdict(const SolveRecord& record);

  /// Clears the line of progress, for an error message that may follow.
  ~Console() { clear_progress(); }

 private:
  void clear_progress();

  ConsoleKind kind_;
  std::string method_;
  Stopwatch since_method_;
  Stopwatch since_progress_;
  /// A log shows the iterations 1, 10, 100 and so on, however little time they take.
  Offset next_milestone_ = 1;
  bool progress_is_drawn_ = false;
};

}  // namespace polychrome::cli
