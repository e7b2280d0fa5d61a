#include "command_line.hpp"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <span>
#include <sstream>

#include <polychrome/core/config.hpp>
#include <polychrome/gallery/model_list.hpp>
#include <polychrome/solver/methods.hpp>

namespace polychrome::cli {
namespace {

/// Adds a subcommand, whose options fill in a request that becomes `chosen` if it is named.
template <class Kind>
std::pair<CLI::App&, Kind&> add_command(CLI::App& app, const char* name, const char* description,
                                        Request& chosen) {
  const auto request = std::make_shared<Kind>();
  CLI::App* const command = app.add_subcommand(name, description);
  command->callback([request, &chosen] { chosen = *request; });
  return {*command, *request};
}

void add_matrix_input(CLI::App& command, std::string& file) {
  command.add_option("matrix", file, "Matrix Market or binary CSR, gzipped or not")
      ->type_name("FILE")
      ->required();
}

void add_matrix_output(CLI::App& command, std::string& file) {
  command
      .add_option("output", file,
                  "Ends in .mtx or .pcsr, then perhaps .gz; or - for standard output")
      ->type_name("FILE")
      ->required();
}

void add_file(CLI::App& command, const char* flag, OptionalFile& file, const char* description) {
  command
      .add_option_function<std::string>(
          flag, [&file](const std::string& name) { file = name; }, description)
      ->type_name("FILE");
}

/// The option's own name, the same with hyphens, and a short form for the commonest.
std::string flags_for(const std::string& option) {
  const std::map<std::string, std::string> short_forms{{"preconditioner", "--precond,"},
                                                       {"tolerance", "--tol,"},
                                                       {"max_iterations", "--max-iters,"}};
  const auto short_form = short_forms.find(option);
  std::string flags = (short_form == short_forms.end() ? "" : short_form->second) + "--" + option;
  std::string hyphenated = option;
  std::replace(hyphenated.begin(), hyphenated.end(), '_', '-');
  return hyphenated == option ? flags : flags + ",--" + hyphenated;
}

CLI::Option* add_solver_option(CLI::App& command, SolveRequest& request, const std::string& flags,
                               const std::string& name, const std::string& help = "") {
  return command.add_option_function<std::string>(
      flags,
      [&request, name](const std::string& value) { request.options.emplace_back(name, value); },
      help);
}

/// Dotted names are too many to list, so those that the arguments use become flags.
void define_nested_options(CLI::App& command, SolveRequest& request,
                           std::span<const char* const> arguments) {
  for (const std::string_view argument : arguments) {
    const std::string flag(argument.substr(0, argument.find('=')));
    const bool is_nested = std::ranges::any_of(parts(), [&](const PartInfo& part) {
      return flag.starts_with(fmt::format("--{}.", part.name));
    });
    if (!is_nested || command.get_option_no_throw(flag) != nullptr) continue;
    std::string name = flag.substr(2);
    std::ranges::replace(name, '-', '_');
    add_solver_option(command, request, flag, name)->group("");
  }
}

void define_solve(CLI::App& command, SolveRequest& request) {
  add_matrix_input(command, request.matrix);
  add_file(command, "--rhs", request.rhs,
           "b, as one column or row, or several columns. Default: A times ones");
  add_file(command, "--guess", request.guess, "The first x. Default: zero");
  add_file(command, "--coordinates", request.coordinates,
           "Nodes by 2 or 3 columns. Picks amg, with their rigid body modes");
  add_file(command, "--gradient", request.gradient,
           "Edges by nodes. With --coordinates, it picks ams");
  add_file(command, "--fields", request.fields,
           "For each row 0, or 1 for a multiplier such as a pressure. Picks schur");
  add_file(command, "--out", request.out,
           "Write x here if the solve succeeds. Any output may be -");
  add_file(command, "--unconverged-out", request.unconverged_out, "Write x here if it does not");
  add_file(command, "--json", request.json, "Write the outcome, history and times as JSON");
  add_file(command, "--report", request.report, "Draw the pattern, convergence and times in HTML");
  add_file(command, "--options", request.options_file, "Solver options in JSON; flags override it");
  command
      .add_option_function<std::string>(
          "--precision",
          [&request](const std::string& name) { request.single_precision = name == "single"; },
          "Takes single or double. Default: double")
      ->check(CLI::IsMember({"single", "double"}).description(""))
      ->type_name("VALUE");
  command.add_flag("--quiet", request.quiet, "Print only errors, and why a solve fell short");
  for (const OptionInfo& option : option_table()) {
    add_solver_option(command, request, flags_for(option.name), option.name,
                      fmt::format("{}\nTakes {}. Default: {}", option.help, option.allowed,
                                  get_option({}, option.name)))
        ->type_name("VALUE")
        ->group("Solver options");
  }
  command.footer(
      "Methods nest by dotted names, such as --smoother.preconditioner ilu0 or --coarse.solver "
      "cg.\n"
      "Exits with 0 if the true residual meets the tolerance, 1 if it does not, and 2 for bad "
      "input.\nUnder mpirun, the ranks share the rows.");
}

void define_generate(CLI::App& command, GenerateRequest& request) {
  std::vector<std::string> names;
  std::string list = "Models:";
  for (const gallery::ModelInfo& model : gallery::model_list()) {
    names.push_back(model.name);
    list += fmt::format("\n  {:<22}{}", model.name, model.description);
  }
  // Not as a footer, whose columns newer versions of CLI11 run together.
  command.formatter_fn([list, plain = command.get_formatter()](const auto&... arguments) {
    return plain->make_help(arguments...) + '\n' + list + '\n';
  });
  command.add_option("model", request.model, "One of those below")
      ->check(CLI::IsMember(names).description(""))
      ->required();
  // Read as a real number, so that 1e6 is taken.
  const auto set_rows = [&request](double rows) {
    constexpr Index most = std::numeric_limits<Index>::max() - 1;
    if (rows != std::floor(rows) || rows < 1 || rows > most)
      throw CLI::ValidationError("rows", fmt::format("expected a whole number from 1 to {}", most));
    request.rows = static_cast<GlobalIndex>(rows);
  };
  command.add_option_function<double>("rows", set_rows, "About how many, such as 5000 or 1e6")
      ->type_name("NUMBER")
      ->required();
  add_matrix_output(command, request.output);
  command.add_option("--seed", request.seed, "For the models that are random. Default: 1");
}

}  // namespace

Request parse_command_line(int argc, const char* const* argv) {
  CLI::App app("Solves sparse linear systems, and works with their files.", "polychrome");
  app.set_version_flag("--version", "Polychrome " POLYCHROME_VERSION);
  app.require_subcommand(0, 1);
  Request chosen = UsageError{"Name a subcommand: solve, info, generate or convert."};

  const auto [solve_command, solve] =
      add_command<SolveRequest>(app, "solve", "Solve A x = b", chosen);
  define_solve(solve_command, solve);

  const auto [info_command, info] =
      add_command<InfoRequest>(app, "info", "Describe a matrix", chosen);
  add_matrix_input(info_command, info.matrix);
  add_file(info_command, "--json", info.json,
           "Also write the description here; - is standard output");

  const auto [generate_command, generate] =
      add_command<GenerateRequest>(app, "generate", "Write a model problem's matrix", chosen);
  define_generate(generate_command, generate);

  const auto [convert_command, convert] =
      add_command<ConvertRequest>(app, "convert", "Write a matrix in another format", chosen);
  add_matrix_input(convert_command, convert.matrix);
  add_matrix_output(convert_command, convert.output);

  try {
    define_nested_options(solve_command, solve, {argv, argv + argc});
    app.parse(argc, argv);
  } catch (const CLI::Error& error) {
    std::ostringstream help;
    if (app.exit(error, help, help) == 0) return HelpRequest{help.str()};
    return UsageError{fmt::format("{}\nRun with --help for more information.", error.what())};
  }
  return chosen;
}

}  // namespace polychrome::cli
