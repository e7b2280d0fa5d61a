#include <CLI/CLI.hpp>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <iterator>

#include <polychrome/core/config.hpp>
#include <polychrome/core/error.hpp>

#include "parameters.hpp"
#include "whole_number.hpp"

namespace hpcg {
namespace {

using polychrome::Error;
using polychrome::message;

struct NumberOption {
  const char* name;
  const char* help;
  GlobalIndex* value;
};

/// In the order of the positional arguments.
std::array<NumberOption, 10> number_options(Parameters& p) {
  return {{{"--nx", "Points of each rank along x: a multiple of 8, at least 16", &p.box.x},
           {"--ny", "Along y; the largest given side by default", &p.box.y},
           {"--nz", "Along z; the largest given side by default", &p.box.z},
           {"--rt", "Seconds of timed solves: 1800 for an official run, 0 for one", &p.run_seconds},
           {"--pz", "The first z layer of ranks that is --zu thick", &p.first_upper_layer},
           {"--zl", "Points along z in the layers below --pz", &p.lower_thickness},
           {"--zu", "Points along z in the other layers", &p.upper_thickness},
           {"--npx", "Ranks along x; chosen from the rank count by default", &p.ranks.x},
           {"--npy", "Ranks along y", &p.ranks.y},
           {"--npz", "Ranks along z", &p.ranks.z}}};
}

GlobalIndex option_value(const char* name, const std::string& text) {
  const auto value = whole_number(text);
  if (!value || *value < 0) {
    throw Error(message(name, " takes a whole number from 0 to 2147483647, not '", text, "'."));
  }
  return *value;
}

std::string read_dat_file(const char* name) {
  // Far more than five lines need. The rest of a longer file is not read.
  constexpr std::streamsize longest = 1 << 20;
  std::string text(longest, '\0');
  std::ifstream file(name, std::ios::binary);
  file.read(text.data(), longest);
  if (!file.is_open() || file.bad()) throw Error(message(name, " exists, but cannot be read."));
  text.resize(file.gcount());
  return text;
}

}  // namespace

CommandLine parse_command_line(int argc, const char* const* argv) {
  CommandLine result;
  CLI::App app("Rates this machine with the HPCG 3.1 benchmark.", "xhpcg");
  app.allow_extras()->option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  app.set_version_flag("--version", "Polychrome " POLYCHROME_VERSION);
  app.footer(
      "Numbers without a flag stand for --nx, --ny, --nz, --rt, ... in turn.\n"
      "With no size given, the sizes and the run time come from hpcg.dat.\n"
      "Exit status: 0 valid, 1 not valid, 2 bad input.");

  const auto options = number_options(result.parameters);
  for (const auto& option : options) app.add_option(option.name, option.help)->type_name("N");
  std::string colouring = "grid";
  app.add_option("--json", result.json_file, "Also write the results here; - is standard output")
      ->type_name("FILE");
  std::string profile = "official";
  app.add_option("--profile", profile, "Use what the rules allow (default), or all that is faster")
      ->check(CLI::IsMember({"official", "fast"}));
  app.add_flag("--compressible", result.parameters.compressible,
               "Put the matrix in memory that the GPU compresses; not official");
  app.add_flag("--auto", result.parameters.automatic,
               "Choose the size from the free memory, and the process grid");
  app.add_option("--colouring", colouring, "Colour by the grid (default), or as for any graph")
      ->check(CLI::IsMember({"grid", "graph"}));

  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    result.help = app.help();
  } catch (const CLI::CallForVersion& version) {
    result.help = message(version.what(), "\n");
  } catch (const CLI::ParseError& error) {
    throw Error(message(error.what(), ". See --help."));
  }
  result.parameters.colour_from_graph = colouring == "graph";
  result.parameters.profile = profile == "fast" ? Profile::fast : Profile::official;

  std::size_t position = 0;
  for (const std::string& argument : app.remaining()) {
    if (!starts_like_number(argument) || position == options.size()) {
      result.notes.push_back(message("Ignoring the unknown argument '", argument, "'."));
      continue;
    }
    const auto& option = options[position++];
    const GlobalIndex value = option_value(option.name, argument);
    constexpr GlobalIndex smallest_positional = 10;
    if (value >= smallest_positional) {
      *option.value = value;
    } else if (value > 0) {
      result.notes.push_back(message("Without a flag, a number below 10 counts as 0. Write ",
                                     option.name, "=", value, "."));
    }
  }
  for (const auto& option : options) {
    const CLI::Option& given = *app[option.name];
    if (given.count() > 0) *option.value = option_value(option.name, given.results().back());
  }
  return result;
}

void complete_parameters(CommandLine& command_line) {
  Triple& box = command_line.parameters.box;
  if (command_line.parameters.automatic) {
    if (box == Triple{} && command_line.parameters.first_upper_layer == 0) return;
    throw Error("--auto chooses the size, so give no --nx, --ny, --nz or --pz with it.");
  }
  if (box == Triple{} && std::filesystem::exists(dat_file)) {
    apply_dat_file(read_dat_file(dat_file), command_line.parameters);
    for (GlobalIndex* side : {&box.x, &box.y, &box.z}) {
      if (*side >= smallest_side) continue;
      command_line.notes.push_back(message("A side of ", *side, " is raised to 16."));
      *side = smallest_side;
    }
  }
  const GlobalIndex largest = std::max({box.x, box.y, box.z, smallest_side});
  for (GlobalIndex* side : {&box.x, &box.y, &box.z}) {
    if (*side >= smallest_side) continue;
    if (*side > 0) {
      command_line.notes.push_back(message("A side of ", *side, " is raised to ", largest, "."));
    }
    *side = largest;
  }
}

}  // namespace hpcg
