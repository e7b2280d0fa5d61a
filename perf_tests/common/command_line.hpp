// The options that the benchmark programs have.
#pragma once

#include <CLI/CLI.hpp>

#include <polychrome/gallery/model_list.hpp>

#include "settings.hpp"

namespace polychrome::bench {

inline void add_sources(const std::string& text, const std::vector<double>& usual_sizes,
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

class CommandLine : public CLI::App {
 public:
  CommandLine(const char* program, const char* purpose, CommonSettings& settings,
              const std::vector<std::string>& comparisons)
      : CLI::App(purpose, program), settings_(settings) {
    option_defaults()->always_capture_default();
    add_option("matrices", matrices_, "Each a file, MODEL or MODEL:ROWS[,ROWS...]");
    add_list("--sizes", settings.sizes, "Rows of the models that give none")
        ->check(CLI::Range(1.0, 2e9));
    add_list("--run", settings.comparisons, "The comparisons")->check(CLI::IsMember(comparisons));
    add_list("--skip", settings.skipped, "Libraries to leave out, by their printed names");
    add_flag("--only-ours", settings.only_ours, "Leave out every peer");
    add_option("--limit", settings.max_seconds,
               "Seconds after which iterations stop. A library is left out if its set-up and "
               "first step on the last size of the model, in proportion, would take twice that")
        ->check(CLI::PositiveNumber);
    std::string models = "Models:";
    for (const auto& info : gallery::model_list()) {
      models += "\n  " + info.name + ": " + info.description;
    }
    footer(models);
    parse_complete_callback([this] {
      try {
        for (const auto& text : matrices_) add_sources(text, settings_.sizes, settings_.sources);
      } catch (const Error& error) {
        throw CLI::ValidationError("not a file", error.what());
      }
    });
  }

  template <class List>
  CLI::Option* add_list(const char* name, List& list, const char* purpose) {
    return add_option(name, list, purpose)->delimiter(',')->allow_extra_args(false);
  }

  void read(int argc, const char* const* argv, bool may_print) {
    try {
      parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      if (may_print) exit(error);
      settings_.exit_status = error.get_exit_code() == 0 ? apps::done : apps::bad_input;
    }
  }

 private:
  CommonSettings& settings_;
  std::vector<std::string> matrices_;
};

}  // namespace polychrome::bench
