#include "settings.hpp"

#include "common/command_line.hpp"
#include "features.hpp"

namespace polychrome::bench {

Settings parse_settings(int argc, const char* const* argv, bool may_print) {
  Settings settings;
  settings.sizes = {1e3, 1e5, 1e7};
  for (const Feature& feature : feature_list()) settings.comparisons.push_back(feature.name);
  CommandLine line(
      "polychrome_features",
      "Times each feature of matrices and solvers through C++ and C, and lists what grows faster\n"
      "than its input. --skip takes features, or c for that interface.",
      settings, settings.comparisons);
  line.get_option("matrices")->required();
  line.remove_option(line.get_option("--only-ours"));
  line.add_list("--types", settings.types, "The types of value")
      ->check(CLI::IsMember({"float", "double", "complex-float", "complex-double"}));
  line.read(argc, argv, may_print);
  return settings;
}

}  // namespace polychrome::bench
