// The short forms of the results: one for people, one for scripts.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <polychrome/core/config.hpp>

#include "rating.hpp"
#include "report.hpp"

namespace hpcg {
namespace {

std::vector<std::string> failed_tests(const Record& record, const Rating& rating) {
  std::vector<std::string> names;
  if (!record.spectral.passed) names.emplace_back("spectral");
  if (!record.symmetry.passed()) names.emplace_back("symmetry");
  if (!record.reached_reference_residual) names.emplace_back("iteration count");
  if (!rating.reproducible) names.emplace_back("reproducibility");
  return names;
}

std::vector<std::string> reasons_not_official(const Record& record) {
  std::vector<std::string> reasons = broken_rules(record);
  if (record.seconds.total < official_seconds) {
    reasons.push_back(fmt::format("An official run is timed for {} s; this one for {:.3g} s.",
                                  official_seconds, record.seconds.total));
  }
  return reasons;
}

}  // namespace

std::string summary(const Record& record) {
  const Rating rating(record);
  std::string text =
      fmt::format("\n{:<18}{:>9}{:>12}{:>12}\n", "Kernel", "GB/s", "of triad", "of read");
  const auto add_row = [&](const std::string& name, double bytes_per_second) {
    text += fmt::format("{:<18}{:>9.1f}{:>11.0f}%{:>11.0f}%\n", name, bytes_per_second / 1e9,
                        100 * bytes_per_second / record.stream_triad,
                        100 * bytes_per_second / record.stream_read);
  };
  add_row("Stream triad", record.stream_triad);
  add_row("Stream read", record.stream_read);
  for (const auto& [kernel, bytes_per_second] : record.kernels) add_row(kernel, bytes_per_second);

  text += fmt::format(
      "\nMemory used: {:.3g} GB on the fullest rank; the estimate for its arrays was {:.3g} GB\n",
      record.used_bytes / 1e9, record.estimated_bytes / 1e9);
  text += fmt::format("Timed sets: {} of {} iterations, in {:.3g} s; set-up took {:.3g} s\n",
                      record.set_residuals.size(), record.iterations_per_set, record.seconds.total,
                      record.setup_seconds + record.optimise_seconds);
  text += record.colour_from_graph ? "Colours: from the matrix's graph\n"
                                   : "Colours: from the grid's coordinates\n";
  for (const std::string& reason : reasons_not_official(record)) text += reason + "\n";
  const char* const caveat = broken_rules(record).empty() ? "" : ", not an official HPCG result";
  return text + (rating.valid ? fmt::format("\nVALID: {:.4g} GFLOP/s{}\n", rating.gflops, caveat)
                              : fmt::format("\nINVALID. Failed tests: {}\n",
                                            fmt::join(failed_tests(record, rating), ", ")));
}

std::string json_report(const Record& record) {
  using Json = nlohmann::ordered_json;
  const Rating rating(record);
  const auto sides = [](const Triple& size) { return Json{size.x, size.y, size.z}; };
  Json kernels = Json::object();
  for (const auto& [kernel, bytes_per_second] : record.kernels) {
    kernels[kernel] = {{"bytes_per_second", bytes_per_second},
                       {"share_of_triad", bytes_per_second / record.stream_triad},
                       {"share_of_read", bytes_per_second / record.stream_read}};
  }
  const Json report = {
      {"valid", rating.valid},
      {"profile", record.profile == Profile::fast ? "fast" : "official"},
      {"compressible", record.compressible},
      {"colouring", record.colour_from_graph ? "graph" : "grid"},
      {"gflops", rating.gflops},
      {"raw_gflops", rating.flops / record.seconds.total / 1e9},
      {"iterations_per_set", record.iterations_per_set},
      {"sets", record.set_residuals.size()},
      {"failed_tests", failed_tests(record, rating)},
      {"reasons_not_official", reasons_not_official(record)},
      {"version", POLYCHROME_VERSION},
      {"device", record.device},
      {"process_grid", sides(record.grid.ranks)},
      {"local_size", sides(record.grid.box)},
      {"global_size", sides(record.grid.global())},
      {"seconds",
       {{"setup", record.setup_seconds},
        {"optimise", record.optimise_seconds},
        {"dot", record.seconds.dots},
        {"waxpby", record.seconds.updates},
        {"spmv", record.seconds.matrix},
        {"multigrid", record.seconds.preconditioner},
        {"total", record.seconds.total}}},
      {"memory_bytes", {{"estimated", record.estimated_bytes}, {"used", record.used_bytes}}},
      {"memory_filled", record.filled_bytes / record.installed_bytes},
      {"stream_bytes_per_second", {{"triad", record.stream_triad}, {"read", record.stream_read}}},
      {"kernels", kernels},
      {"initial_residual", record.first_residual},
      {"reference_residuals", record.reference_residuals},
      {"set_residual", rating.residual_mean}};
  return report.dump(2) + "\n";
}

}  // namespace hpcg
