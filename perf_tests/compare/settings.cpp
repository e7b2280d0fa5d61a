#include "settings.hpp"

#include <CLI/CLI.hpp>

#include <iostream>

#include <polychrome/gallery/model_list.hpp>

namespace polychrome::compare {
namespace {

void add_sources(const std::string& text, const std::vector<double>& usual_sizes,
                 std::vector<Source>& sources) {
  if (CLI::ExistingFile(text).empty()) {
    sources.push_back({text, std::nullopt});
    return;
  }
  const std::size_t colon = text.find(':');
  const std::string name = gallery::find_model(text.substr(0, colon)).name;
  std::vector<double> sizes = usual_sizes;
  if (colon != std::string::npos) {
    CLI::App parser;
    parser.add_option(name, sizes)->delimiter(',')->required()->check(CLI::Range(1.0, 2e9));
    parser.parse(text.substr(colon + 1));
  }
  for (const double size : sizes) sources.push_back({name, static_cast<GlobalIndex>(size)});
}

}  // namespace

Settings parse_settings(int argc, const char* const* argv, bool may_print) {
  Settings settings;
  std::vector<std::string> matrices;
  std::vector<double> sizes{1e4, 1e5, 1e6};
  CLI::App app("Times Polychrome beside other libraries, and checks every answer.",
               "polychrome_compare");
  const auto add_list = [&](const char* name, auto& list, const char* help) {
    return app.add_option(name, list, help)->delimiter(',')->allow_extra_args(false);
  };
  app.option_defaults()->always_capture_default();
  app.add_option("matrices", matrices, "Each a file, MODEL or MODEL:ROWS[,ROWS...]")->required();
  add_list("--sizes", sizes, "Rows of the models that give none")->check(CLI::Range(1.0, 2e9));
  add_list("--run", settings.comparisons, "The comparisons")
      ->check(CLI::IsMember(
          {"spmv", "symgs", "solve-ilu0", "solve-ic0", "solve-symgs", "solve-jacobi"}));
  add_list("--skip", settings.skipped, "Contestants to leave out, by their printed names");
  app.add_flag("--only-ours", settings.only_ours, "Leave out every peer");
  app.add_flag("--gmres", settings.gmres, "GMRES(30), not BiCGStab, for unsymmetric matrices");
  app.add_option("--tol", settings.tolerance, "The true relative residual that ends a solve")
      ->check(CLI::Range(1e-16, 1.0));
  app.add_option("--limit", settings.max_seconds,
                 "Seconds after which iterations stop. A contestant is left out if its set-up and "
                 "first step on the last size of the model, in proportion, would take twice that")
      ->check(CLI::PositiveNumber);
  std::string models = "Models:";
  for (const auto& info : gallery::model_list())
    models += "\n  " + info.name + ": " + info.description;
  app.footer(models);
  app.final_callback([&] {
    try {
      for (const std::string& text : matrices) add_sources(text, sizes, settings.sources);
    } catch (const Error& error) {
      throw CLI::ValidationError("not a file", error.what());
    }
  });
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (may_print) app.exit(error);
    settings.exit_status = error.get_exit_code() == 0 ? apps::done : apps::bad_input;
  }
  return settings;
}

}  // namespace polychrome::compare
