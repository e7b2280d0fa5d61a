// What the user asked for, from the command line and from hpcg.dat.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <polychrome/gallery/grid.hpp>

namespace hpcg {

using polychrome::GlobalIndex;
using polychrome::gallery::Grid;
using polychrome::gallery::Triple;

enum class Profile {
  /// Only what an official result may use.
  official,
  /// All that the library can do for any matrix.
  fast
};

/// The benchmark's own parameters. Zero means not given.
struct Parameters {
  Triple box;
  GlobalIndex run_seconds = 0;
  GlobalIndex first_upper_layer = 0;
  GlobalIndex lower_thickness = 0;
  GlobalIndex upper_thickness = 0;
  Triple ranks;
  bool colour_from_graph = false;
  Profile profile = Profile::official;
  bool compressible = false;
  /// The box is to be chosen from the memory, and so is the process grid unless it is given.
  bool automatic = false;
};

struct CommandLine {
  Parameters parameters;
  std::string json_file;
  /// What to tell the user about arguments that had no effect.
  std::vector<std::string> notes;
  /// If not empty, print this and stop.
  std::string help;
};

inline constexpr const char* dat_file = "hpcg.dat";
/// The least size of a box's side.
inline constexpr GlobalIndex smallest_side = 16;
/// The least timed length of an official run.
inline constexpr int official_seconds = 1800;

CommandLine parse_command_line(int argc, const char* const* argv);

/// Sets the sizes from the text of an hpcg.dat, and the run time unless one is set already.
void apply_dat_file(std::string_view text, Parameters& parameters);

/// Reads hpcg.dat in the working directory if no size was given or is to be chosen, then raises
/// sides that are too small, as the reference implementation does.
void complete_parameters(CommandLine& command_line);

}  // namespace hpcg
