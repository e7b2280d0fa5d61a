#include "settings.hpp"

#include "common/command_line.hpp"

namespace polychrome::bench {

Settings parse_settings(int argc, const char* const* argv, bool may_print) {
  Settings settings;
  settings.comparisons = {"spmv"};
  CommandLine line(
      "polychrome_compare", "Times Polychrome beside other libraries, and checks every answer.",
      settings,
      {"spmv", "symgs", "solve-ilu0", "solve-ic0", "solve-symgs", "solve-jacobi", "solve-amg",
       "solve-auto", "solve-none", "solve-chebyshev", "solve-ssor", "solve-ilut", "solve-direct"});
  line.get_option("matrices")->required();
  line.add_flag("--gmres", settings.gmres, "GMRES(30), not BiCGStab, for unsymmetric matrices");
  line.add_option("--tol", settings.tolerance, "The true relative residual that ends a solve")
      ->check(CLI::Range(1e-16, 1.0));
  line.read(argc, argv, may_print);
  return settings;
}

}  // namespace polychrome::bench
