#include <polychrome/solver/methods.hpp>
#include <polychrome/solver/system.hpp>

namespace polychrome {
namespace {

/// What the caller gives for a preconditioner.
const char* input_of(Preconditioning preconditioner) {
  if (preconditioner == Preconditioning::user) return "the caller's function";
  if (preconditioner == Preconditioning::amg) return "a near-nullspace";
  if (preconditioner == Preconditioning::schur) return "a saddle point";
  if (preconditioner == Preconditioning::ams) return "a gradient and coordinates";
  return "the caller's transfer operators";
}

/// Makes the options name the preconditioner that the caller has `given` something for, if any.
void name_given_preconditioner(Options& options, Preconditioning given, bool has_entries) {
  Preconditioning& named = options.preconditioner;
  if (named == Preconditioning::automatic) named = given;
  if (named == given) return;
  if (given != Preconditioning::automatic) {
    throw Error(message("The option preconditioner is ", name_of(named),
                        ", but the solver was given ", input_of(given),
                        ", which has its own preconditioner: ", name_of(given), "."));
  }
  if (info_of(named).has(Trait::needs_caller)) {
    throw Error(message("The preconditioner ", name_of(named), " needs ", input_of(named), "."));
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
