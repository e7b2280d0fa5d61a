#include "solve_outputs.hpp"

#include <polychrome/core/error.hpp>
#include <polychrome/io/matrix_file.hpp>
#include <polychrome/io/output_file.hpp>

#include "solve_json.hpp"
#include "solve_report.hpp"

namespace polychrome::cli {
namespace {

/// The solver has seen only rounded values, and the user's system is the one in the files.
void judge_unrounded(System& system, SolveRecord& record) {
  Result& result = record.result;
  result.relative_residual = adopt_single_answer(system);
  if (result.relative_residual <= record.tolerance) {
    result.reason = StopReason::converged;
  } else if (result.converged()) {
    result.reason = StopReason::stagnated;
  }
}

}  // namespace

void finish_solve(const SolveRequest& request, System& system, SolveRecord& record,
                  Console& console, const Stopwatch& since_start) {
  if (request.single_precision) judge_unrounded(system, record);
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
  const bool converged = record.result.converged();
  write(converged ? request.out : request.unconverged_out, [&](const std::string& file) {
    const Stopwatch writing;
    io::write_vector(take_answer(system), file);
    record.seconds.write = writing.seconds();
  });
  if (!converged && request.out && !request.unconverged_out)
    console.say(
        message("Did not write ", *request.out, ". --unconverged-out FILE keeps such an x."));
  record.seconds.total = since_start.seconds();
  write(request.json, [&](const std::string& file) { io::write_text(file, solve_json(record)); });
  write(request.report,
        [&](const std::string& file) { io::write_text(file, solve_report(record, system)); });
  if (!failures.empty()) throw Error(failures);
}

}  // namespace polychrome::cli
