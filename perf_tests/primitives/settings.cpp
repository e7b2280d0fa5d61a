#include "settings.hpp"

#include "common/command_line.hpp"

namespace polychrome::bench {

Settings parse_settings(int argc, const char* const* argv, bool may_print) {
  const std::vector<std::string> all{"ilu0",
                                     "lower",
                                     "upper",
                                     "csr-to-bsr",
                                     "bsr-to-csr",
                                     "unsorted-to-bsr",
                                     "bsr-spmv",
                                     "compress-rows",
                                     "coo-to-csr",
                                     "sort-rows",
                                     "transpose",
                                     "dense-to-sparse",
                                     "sparse-to-dense",
                                     "scatter",
                                     "gather"};
  Settings settings;
  settings.comparisons = all;
  settings.max_seconds = 1;
  CommandLine line(
      "polychrome_primitives",
      "Times Polychrome's sparse primitives beside other libraries', and checks every answer.\n"
      "The dense conversions take --shapes, scatter and gather take --sizes as the length of the\n"
      "dense vector, and both take --densities. The other comparisons take the matrices.",
      settings, all);
  line.add_flag("--float", settings.is_float, "Values of 32 bits, not 64");
  line.add_option("--shapes", settings.shapes, "ROWSxCOLUMNS [ROWSxCOLUMNS...] of dense matrices")
      ->delimiter('x')
      ->default_str("small, square, tall and wide")
      ->check(CLI::PositiveNumber);
  line.add_list("--densities", settings.densities, "Shares of the dense elements that are stored")
      ->check(CLI::Range(0.0, 1.0));
  line.add_list("--formats", settings.formats, "What dense matrices become")
      ->check(CLI::IsMember({"csr", "csc"}));
  line.add_list("--orders", settings.orders, "How dense matrices and blocks are stored")
      ->check(CLI::IsMember({"row", "column"}));
  line.add_list("--blocks", settings.block_sizes, "Block sizes")->check(CLI::Range(1, 1024));
  line.read(argc, argv, may_print);
  return settings;
}

}  // namespace polychrome::bench
