#include <polychrome/solver/methods.hpp>
#include <polychrome/solver/system.hpp>

namespace polychrome {
namespace {

/// What the caller gives for a preconditioner.
const char* gift_for(Preconditioning preconditioner) {
  if (preconditioner == Preconditioning::user) return "function";
  if (preconditioner == Preconditioning::amg) return "near-nullspace";
  if (preconditioner == Preconditioning::schur) return "saddle point";
  return preconditioner == Preconditioning::ams ? "gradient and coordinates" : "transfer operators";
}

/// Makes the options name the preconditioner that the caller has `given` something for, if any.
void name_given_preconditioner(Options& options, Preconditioning given, bool has_entries) {
  Preconditioning& named = options.preconditioner;
  if (named == Preconditioning::automatic) named = given;
  if (named == given) return;
  if (given != Preconditioning::automatic) {
    throw Error(message("The option preconditioner is ", name_of(named),
                        ", but the solver was given the caller's ", gift_for(given), " for ",
                        name_of(given), "."));
  }
  if (info_of(named).has(Trait::needs_caller)) {
    throw Error(message("The preconditioner ", name_of(named), " needs the caller's ",
                        gift_for(named), "."));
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
