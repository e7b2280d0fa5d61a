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
  if (request.gradient && !request.coordinates) throw Error("--gradient needs --coordinates.");
  if (request.fields && request.coordinates)
    throw Error("--fields does not go with --coordinates.");
  const auto check_named = [&](const char* flag, Preconditioning picked) {
    const Preconditioning named = options.preconditioner;
    if (named == Preconditioning::automatic || named == picked) return;
    throw Error(message(flag, " is for the preconditioner ", name_of(picked), ", not ",
                        name_of(named), "."));
  };
  if (request.fields) check_named("--fields", Preconditioning::schur);
  if (request.gradient) check_named("--gradient", Preconditioning::ams);
  if (request.coordinates && !request.gradient) check_named("--coordinates", Preconditioning::amg);
  return options;
}

}  // namespace polychrome::cli
