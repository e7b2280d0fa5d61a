#include "console.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>

namespace polychrome::cli {
namespace {

constexpr const char* erase_line = "\r\x1b[K";

}  // namespace

void Console::clear_progress() {
  if (progress_is_drawn_) std::cout << erase_line << std::flush;
  progress_is_drawn_ = false;
}

void Console::say(const std::string& line) {
  clear_progress();
  if (kind_ != ConsoleKind::silent) std::cout << line << '\n' << std::flush;
}

void Console::describe(const SolveRecord& record) {
  say(fmt::format("{}: {}, read in {}", record.matrix_file, size_text(record.rows, record.entries),
                  duration_text(record.seconds.read)));
  say("b = " + record.rhs_source);
  say(fmt::format("Solving in {} {} precision to {:g} on {}: {}", record.field(),
                  record.precision(), record.tolerance, counted(record.ranks, "rank", "ranks"),
                  record.device));
}

void Console::name_method(const std::string& solver, const std::string& preconditioner) {
  const std::string method = method_text(solver, preconditioner);
  if (method == method_) return;
  say("Method: " + method);
  method_ = method;
  since_method_ = since_progress_ = {};
  next_milestone_ = 1;
}

void Console::show_progress(int iteration, double relative_residual) {
  if (kind_ == ConsoleKind::silent) return;
  const double elapsed = since_method_.seconds();
  const bool is_log = kind_ == ConsoleKind::log;
  const double pause = is_log ? std::clamp(elapsed / 4, 2.0, 60.0) : 0.1;
  const bool is_milestone = iteration >= next_milestone_;
  if (!is_milestone && since_progress_.seconds() < pause) return;
  if (is_milestone) next_milestone_ *= 10;
  since_progress_ = {};
  const std::string line = fmt::format("  iteration {:>6}   residual {:.2e}   {:.1f} s", iteration,
                                       relative_residual, elapsed);
  if (is_log) return say(line);
  std::cout << erase_line << line << std::flush;
  progress_is_drawn_ = true;
}

void Console::report_fallback(const Attempt& attempt) {
  say(fmt::format("Gave up {} after {}. {}", method_text(attempt.solver, attempt.preconditioner),
                  counted(attempt.iterations, "iteration", "iterations"), attempt.failure));
  method_.clear();
}

void Console::report_verdict(const SolveRecord& record) {
  const Result& result = record.result;
  for (std::size_t j = 0; record.columns.size() > 1 && j < record.columns.size(); ++j)
    say(fmt::format("Column {}: {}", j + 1, column_text(record.columns[j])));
  const char* const outcome = result.converged()   ? "Converged in"
                              : result.succeeded() ? "Solved to the rounding limit in"
                                                   : "NOT CONVERGED after";
  std::string verdict = fmt::format(
      "{} {} of {}.\nTrue relative residual {:.2e}. Set-up {}, solve {}.\n"
      "Scaled residual {:.2e}. Estimated error {}.",
      outcome, counted(result.iterations, "iteration", "iterations"),
      method_text(result.solver, result.preconditioner), result.relative_residual,
      duration_text(result.setup_seconds), duration_text(result.seconds.total),
      result.scaled_residual, estimate_text(result.error_estimate));
  if (record.columns.size() > 1) verdict.insert(0, "The worst column, with the times of all:\n");
  if (record.true_error) verdict += fmt::format(" True error {:.1e}.", *record.true_error);
  if (!result.converged()) verdict += '\n' + explain(result);
  if (result.succeeded()) return say(verdict);
  clear_progress();
  (kind_ == ConsoleKind::silent ? std::cerr : std::cout) << verdict << '\n' << std::flush;
}

}  // namespace polychrome::cli
