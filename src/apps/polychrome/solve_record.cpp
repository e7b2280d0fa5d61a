#include "solve_record.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

namespace polychrome::cli {

void SolveRecord::take_results(std::vector<Result> results) {
  columns = std::move(results);
  result = *std::ranges::max_element(columns, {}, [](const Result& column) {
    return std::tuple(!column.succeeded(), !column.converged(), column.relative_residual);
  });
  result.seconds = {};
  result.abandoned.clear();
  for (const Result& column : columns) {
    result.seconds += column.seconds;
    result.abandoned.insert(result.abandoned.end(), column.abandoned.begin(),
                            column.abandoned.end());
  }
}

std::vector<Phase> phases_of(const SolveRecord& record) {
  const SolveTimes& solve = record.result.seconds;
  double abandoned = 0;
  for (const Attempt& attempt : record.result.abandoned) abandoned += attempt.seconds;
  std::vector<Phase> phases{{"start", "Starting", record.seconds.start},
                            {"read", "Reading files", record.seconds.read},
                            {"distribute", "Placing the matrix", record.seconds.distribute},
                            {"abandoned", "Methods given up", abandoned},
                            {"setup", "Set-up", record.result.setup_seconds},
                            {"preconditioner", "Preconditioner", solve.preconditioner},
                            {"matrix", "Matrix products", solve.matrix},
                            {"dots", "Dot products", solve.dots},
                            {"updates", "Vector updates", solve.updates},
                            {"write", "Writing x", record.seconds.write}};
  double other = record.seconds.total;
  for (const Phase& phase : phases) other -= phase.seconds;
  phases.push_back({"other", "Other", std::max(other, 0.0)});
  return phases;
}

std::string counted(Offset count, const char* one, const char* many) {
  return fmt::format("{} {}", fmt::group_digits(count), count == 1 ? one : many);
}

std::string size_text(Index rows, Offset entries) {
  return counted(rows, "row", "rows") + ", " + counted(entries, "entry", "entries");
}

std::string duration_text(double seconds) {
  if (seconds >= 1) return fmt::format("{:.2f} s", seconds);
  return fmt::format("{:.{}f} ms", seconds * 1e3, seconds < 0.01 ? 2 : 0);
}

std::string estimate_text(double error_estimate) {
  return std::isfinite(error_estimate) ? fmt::format("{:.1e}", error_estimate) : "unknown";
}

std::string method_text(const std::string& solver, const std::string& preconditioner) {
  return fmt::format("{} with {}", solver,
                     preconditioner == "none" ? "no preconditioner" : preconditioner);
}

std::string column_text(const Result& result) {
  return fmt::format("{} after {} of {}, at a residual of {:.2e}", name_of(result.reason),
                     counted(result.iterations, "iteration", "iterations"),
                     method_text(result.solver, result.preconditioner), result.relative_residual);
}

}  // namespace polychrome::cli
