#include "solver_options.hpp"

#include <cstdlib>

#include <polychrome/core/error.hpp>
#include <polychrome/solver/environment.hpp>

namespace polychrome::cli {

Options options_for(const SolveRequest& request) {
  Options options;
  set_options_from_environment(options);
  // The solver would read it again, over the file and the flags.
  unsetenv(options_variable);
  if (request.options_file) read_options(options, *request.options_file);
  for (const auto& [name, value] : request.options) set_option(options, name, value);
  check_options(options);
  const Preconditioning named = options.preconditioner;
  if (request.coordinates && named != Preconditioning::automatic && named != Preconditioning::amg)
    throw Error(message("--coordinates is for the preconditioner amg, not ", name_of(named), "."));
  return options;
}

}  // namespace polychrome::cli
