#include "output_paths.hpp"

namespace polychrome::cli {

apps::NamedFiles files_of(const Request& request) {
  using apps::Content;
  if (const auto* const solve = std::get_if<SolveRequest>(&request)) {
    return {{{"the matrix", solve->matrix},
             {"--rhs", solve->rhs},
             {"--guess", solve->guess},
             {"--coordinates", solve->coordinates},
             {"--gradient", solve->gradient},
             {"--fields", solve->fields},
             {"--options", solve->options_file}},
            {{"--out", solve->out, Content::vector},
             {"--unconverged-out", solve->unconverged_out, Content::vector},
             {"--json", solve->json, Content::text},
             {"--report", solve->report, Content::text}}};
  }
  if (const auto* const info = std::get_if<InfoRequest>(&request))
    return {{{"the matrix", info->matrix}}, {{"--json", info->json, Content::text}}};
  if (const auto* const convert = std::get_if<ConvertRequest>(&request))
    return {{{"the input", convert->matrix}}, {{"The output", convert->output, Content::matrix}}};
  if (const auto* const generate = std::get_if<GenerateRequest>(&request))
    return {{}, {{"The output", generate->output, Content::matrix}}};
  return {};
}

}  // namespace polychrome::cli
