// polychrome: the library's command line.
#include <iostream>

#include <polychrome/io/matrix_file.hpp>
#include <polychrome/io/output_file.hpp>

#include "../run_program.hpp"
#include "generate.hpp"
#include "info.hpp"
#include "launcher.hpp"
#include "solve.hpp"

namespace polychrome::cli {
namespace {

using apps::ExitStatus;

void info(const InfoRequest& request) {
  check_outputs(request);
  const io::MatrixProfile profile = io::profile_of(io::read_matrix(request.matrix));
  std::cout << info_text(profile) << std::flush;
  if (request.json) io::write_text(*request.json, info_json(profile));
}

void convert(const ConvertRequest& request) {
  check_outputs(request);
  io::write_matrix(io::read_matrix(request.matrix), request.output);
}

ExitStatus run_together(const Ranks& ranks, const Request& request, const Stopwatch& since_start) {
  if (const auto* const error = std::get_if<UsageError>(&request))
    throw CollectiveError(error->text);
  if (const auto* const system = std::get_if<SolveRequest>(&request))
    return solve(ranks, *system, since_start);
  generate(ranks, std::get<GenerateRequest>(request));
  return ExitStatus::done;
}

ExitStatus run(int argc, const char* const* argv) {
  const Stopwatch since_start;
  const Request request = parse_command_line(argc, argv);
  if (files_of(request).use_standard_output()) io::reserve_standard_output();
  if (const auto* const help = std::get_if<HelpRequest>(&request)) {
    std::cout << help->text;
  } else if (const auto* const description = std::get_if<InfoRequest>(&request)) {
    info(*description);
  } else if (const auto* const conversion = std::get_if<ConvertRequest>(&request)) {
    convert(*conversion);
  } else if (started_by_launcher()) {
    return apps::run_on_ranks(
        "polychrome", [&](Runtime& job) { return run_together(Ranks(job), request, since_start); });
  } else {
    return run_together(Ranks(), request, since_start);
  }
  return ExitStatus::done;
}

}  // namespace
}  // namespace polychrome::cli

int main(int argc, char** argv) {
  return polychrome::apps::run_program("polychrome",
                                       [&] { return polychrome::cli::run(argc, argv); });
}
