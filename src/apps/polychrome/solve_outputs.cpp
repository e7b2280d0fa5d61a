#include "solve_outputs.hpp"

#include <algorithm>

#include <polychrome/core/error.hpp>
#include <polychrome/io/matrix_file.hpp>
#include <polychrome/io/output_file.hpp>

#include "answer_checks.hpp"
#include "solve_json.hpp"
#include "solve_report.hpp"

namespace polychrome::cli {
namespace {

/// The solver has seen only rounded values, and the user's system is the one in the files.
void judge_unrounded(const Residuals& residuals, const SolveRecord& record, Result& result) {
  const auto [plain, scaled] = residuals;
  const double error_per_residual =
      result.scaled_residual > 0 ? result.error_estimate / result.scaled_residual : 1;
  result.error_estimate = std::max(result.error_estimate, error_per_residual * scaled);
  result.relative_residual = plain;
  result.scaled_residual = scaled;
  if (std::max(plain, scaled) <= record.tolerance) {
    result.reason = StopReason::converged;
  } else if (result.succeeded()) {
    const bool is_accurate = result.error_estimate <= error_bounds(true).accurate;
    result.reason = is_accurate && !record.options.tolerance ? StopReason::rounding_limit
                                                             : StopReason::stagnated;
  }
}

}  // namespace

void finish_solve(const SolveRequest& request, System& system, SolveRecord& record,
                  Console& console, const Stopwatch& since_start) {
  if (request.single_precision) {
    const std::vector<Residuals> residuals = adopt_single_answer(system);
    for (std::size_t j = 0; j < residuals.size(); ++j)
      judge_unrounded(residuals[j], record, record.columns[j]);
    record.take_results(record.columns);
  }
  record.true_error = true_error(system);
  console.report_verdict(record);

  std::string failures;
  const auto write = [&](const OptionalFile& file, const auto& write_to) {
    if (!file) return;
    try {
      write_to(*file);
      console.say("Wrote " + *file);
    } catch (const Error& error) {
      failures += message(failures.empty() ? "" : " ", error.what());
    }
  };
  const bool succeeded = record.result.succeeded();
  write(succeeded ? request.out : request.unconverged_out, [&](const std::string& file) {
    const Stopwatch writing;
    io::write_columns(take_answer(system), system.rhs_count, file);
    record.seconds.write = writing.seconds();
  });
  if (!succeeded && request.out && !request.unconverged_out)
    console.say(
        message("Did not write ", *request.out, ". --unconverged-out FILE keeps such an x."));
  record.seconds.total = since_start.seconds();
  write(request.json, [&](const std::string& file) { io::write_text(file, solve_json(record)); });
  write(request.report,
        [&](const std::string& file) { io::write_text(file, solve_report(record, system)); });
  if (!failures.empty()) throw Error(failures);
}

}  // namespace polychrome::cli
