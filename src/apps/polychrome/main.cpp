// polychrome: the library's command line.
#include <CLI/CLI.hpp>

#include <iostream>

#include <polychrome/core/config.hpp>
#include <polychrome/core/error.hpp>
#include <polychrome/io/file.hpp>
#include <polychrome/io/matrix_file.hpp>

#include "info.hpp"

namespace polychrome::cli {
namespace {

constexpr int bad_input = 2;

void info(const std::string& input, const std::string& json_file) {
  std::error_code absent;
  if (std::filesystem::equivalent(input, json_file, absent)) {
    throw Error(message("--json would overwrite the matrix in '", input, "'."));
  }
  const io::MatrixProfile profile = io::profile_of(io::read_matrix(input));
  std::cout << info_text(profile) << std::flush;
  if (!json_file.empty()) io::write_text(json_file, info_json(profile));
}

void convert(const std::string& input, const std::string& output) {
  // A wrong name is refused before the reading, which may be long.
  io::format_for(output);
  io::write_matrix(io::read_matrix(input), output);
}

int run(int argc, const char* const* argv) {
  CLI::App app("Works with sparse matrix files.", "polychrome");
  app.set_version_flag("--version", "Polychrome " POLYCHROME_VERSION);
  app.require_subcommand(1);
  std::string input;
  std::string output;
  const auto add_command = [&](const char* name, const char* description) {
    CLI::App* const command = app.add_subcommand(name, description);
    command->add_option("matrix", input, "Matrix Market or binary CSR, gzipped or not")->required();
    return command;
  };

  CLI::App* const info_command = add_command("info", "Describe a matrix");
  info_command->add_option("--json", output, "Also write the description here")->type_name("FILE");
  info_command->callback([&] { info(input, output); });

  CLI::App* const convert_command = add_command("convert", "Write a matrix in another format");
  convert_command->add_option("output", output, "Ends in .mtx or .pcsr, then perhaps .gz")
      ->required();
  convert_command->callback([&] { convert(input, output); });

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : bad_input;
  }
  return 0;
}

}  // namespace
}  // namespace polychrome::cli

int main(int argc, char** argv) try {
  return polychrome::cli::run(argc, argv);
} catch (const std::exception& error) {
  std::cerr << "polychrome: " << error.what() << '\n';
  return polychrome::cli::bad_input;
}
