#include <polychrome/solver/methods.hpp>
#include <polychrome/solver/system.hpp>

namespace polychrome {
namespace {

/// Makes the options name what the caller has `given`: its own preconditioner, levels, a
/// near-nullspace, or none of them.
void name_given_preconditioner(Options& options, Preconditioning given, bool has_entries) {
  Preconditioning& named = options.preconditioner;
  if (named == Preconditioning::automatic) named = given;
  if (named == given) return;
  if (given != Preconditioning::automatic) {
    const char* const for_levels =
        given == Preconditioning::amg ? "a near-nullspace for amg." : "multigrid levels.";
    throw Error(message("The option preconditioner is ", name_of(named),
                        ", but the solver was given ",
                        given == Preconditioning::user ? "the caller's own." : for_levels));
  }
  if (info_of(named).has(Trait::needs_caller)) {
    throw Error(message("The preconditioner ", name_of(named), " needs the caller's ",
                        named == Preconditioning::user ? "function." : "transfer operators."));
  }
  if (!has_entries && named != Preconditioning::none) {
    throw Error(
        message("The preconditioner ", name_of(named), " needs the entries of the matrix."));
  }
}

}  // namespace

Options settle(const Communicator& comm, Options options, Preconditioning given, bool has_entries) {
  comm.all_or_none([&] { name_given_preconditioner(options, given, has_entries); });
  return options;
}

}  // namespace polychrome
