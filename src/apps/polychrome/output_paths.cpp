#include "output_paths.hpp"

#include <polychrome/core/error.hpp>
#include <polychrome/io/file.hpp>
#include <polychrome/io/matrix_file.hpp>

namespace polychrome::cli {
namespace {

struct NamedFile {
  const char* role;
  OptionalFile file;
};

void check_distinct(std::vector<NamedFile> taken, const std::vector<NamedFile>& outputs) {
  for (const NamedFile& output : outputs) {
    if (!output.file) continue;
    io::check_writable(*output.file);
    for (const NamedFile& other : taken) {
      if (!other.file || !io::same_file(*other.file, *output.file)) continue;
      throw Error(message(output.role, " would overwrite ", other.role, " '", *other.file, "'."));
    }
    taken.push_back(output);
  }
}

}  // namespace

void check_outputs(const SolveRequest& request) {
  check_distinct({{"the matrix", request.matrix},
                  {"--rhs", request.rhs},
                  {"--guess", request.guess},
                  {"--coordinates", request.coordinates},
                  {"--options", request.options_file}},
                 {{"--out", request.out},
                  {"--unconverged-out", request.unconverged_out},
                  {"--json", request.json},
                  {"--report", request.report}});
}

void check_outputs(const InfoRequest& request) {
  check_distinct({{"the matrix", request.matrix}}, {{"--json", request.json}});
}

void check_matrix_output(const std::string& file) {
  io::format_for(file);
  io::check_writable(file);
}

}  // namespace polychrome::cli
