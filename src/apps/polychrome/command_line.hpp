// What the user asks for.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <polychrome/core/index.hpp>

namespace polychrome::cli {

using OptionalFile = std::optional<std::string>;

/// The answer to --help or --version.
struct HelpRequest {
  std::string text;
};

/// Kept until it is known which rank should print it.
struct UsageError {
  std::string text;
};

struct InfoRequest {
  std::string matrix;
  OptionalFile json;
};

struct ConvertRequest {
  std::string matrix;
  std::string output;
};

struct GenerateRequest {
  std::string model;
  GlobalIndex rows = 0;
  std::uint64_t seed = 1;
  std::string output;
};

struct SolveRequest {
  std::string matrix;
  OptionalFile rhs;
  OptionalFile guess;
  OptionalFile coordinates;
  OptionalFile gradient;
  OptionalFile fields;
  OptionalFile options_file;
  /// Names of solver options with their values, which override the file's.
  std::vector<std::pair<std::string, std::string>> options;
  bool single_precision = false;
  bool quiet = false;
  OptionalFile out;
  OptionalFile unconverged_out;
  OptionalFile json;
  OptionalFile report;
};

using Request = std::variant<HelpRequest, UsageError, InfoRequest, ConvertRequest, GenerateRequest,
                             SolveRequest>;

/// Prints nothing and opens no file.
Request parse_command_line(int argc, const char* const* argv);

}  // namespace polychrome::cli
