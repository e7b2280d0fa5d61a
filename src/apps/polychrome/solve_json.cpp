#include "solve_json.hpp"

#include <nlohmann/json.hpp>

namespace polychrome::cli {
namespace {

using Json = nlohmann::ordered_json;

std::string text_of(const Json& json) {
  return json.dump(2, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace) + "\n";
}

Json outcome_of(const Result& result) {
  return {{"succeeded", result.succeeded()},
          {"converged", result.converged()},
          {"reason", name_of(result.reason)},
          {"explanation", explain(result)},
          {"solver", result.solver},
          {"preconditioner", result.preconditioner},
          {"iterations", result.iterations},
          {"relative_residual", result.relative_residual},
          {"scaled_residual", result.scaled_residual},
          {"error_estimate", result.error_estimate},
          {"out_of_range", result.out_of_range}};
}

}  // namespace

std::string solve_json(const SolveRecord& record) {
  const Result& result = record.result;
  Json options;
  for (const auto& [name, value] : list_options(record.options)) options[name] = value;
  Json seconds;
  for (const Phase& phase : phases_of(record)) seconds[phase.key] = phase.seconds;
  seconds["total"] = record.seconds.total;
  Json abandoned = Json::array();
  for (const Attempt& attempt : result.abandoned) {
    abandoned.push_back({{"solver", attempt.solver},
                         {"preconditioner", attempt.preconditioner},
                         {"failure", attempt.failure},
                         {"iterations", attempt.iterations},
                         {"seconds", attempt.seconds}});
  }
  Json levels = Json::array();
  for (const LevelSummary& level : result.levels) {
    levels.push_back({{"rows", level.rows},
                      {"entries", level.entries},
                      {"ranks", level.ranks},
                      {"setup_seconds", level.setup_seconds}});
  }
  Json columns = Json::array();
  for (const Result& column : record.columns) columns.push_back(outcome_of(column));
  Json json = outcome_of(result);
  json.update(Json{{"true_error", record.true_error ? Json(*record.true_error) : Json()},
                   {"tolerance", record.tolerance},
                   {"setup_seconds", result.setup_seconds},
                   {"solve_seconds", result.seconds.total},
                   {"matrix", record.matrix_file},
                   {"rhs", record.rhs_source},
                   {"rows", record.rows},
                   {"entries", record.entries},
                   {"values", record.field()},
                   {"precision", record.precision()},
                   {"ranks", record.ranks},
                   {"device", record.device},
                   {"options", options},
                   {"seconds", seconds},
                   {"abandoned", abandoned},
                   {"levels", levels},
                   {"operator_complexity", operator_complexity(result.levels)},
                   {"history", result.history},
                   {"columns", columns}});
  return text_of(json);
}

std::string valid_utf8(const std::string& text) {
  return Json::parse(text_of(text));
}

}  // namespace polychrome::cli
