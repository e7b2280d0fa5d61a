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
  if (named == Preconditioning::user || named == Preconditioning::multigrid) {
    throw Error(message("The preconditioner ", name_of(named), " needs the caller's ",
                        named == Preconditioning::user ? "function." : "transfer operators."));
  }
  if (!has_entries && named != Preconditioning::none) {
    throw Error(
        message("The preconditioner ", name_of(named), " needs the entries of the matrix."));
  }
}

void check_same_as_rank_0(const Options& options, const Options& on_rank_0, int rank) {
  if (rank == 0) return;
  for (const OptionInfo& option : option_table()) {
    const std::string here = get_option(options, option.name);
    const std::string there = get_option(on_rank_0, option.name);
    if (here == there) continue;
    throw Error(message("The option ", option.name, " is ", there, " on rank 0, but ", here,
                        " on rank ", rank, "."));
  }
}

}  // namespace

Options settle(const Communicator& comm, Options options, Preconditioning given, bool has_entries) {
  comm.all_or_none([&] {
    check_options(options);
    name_given_preconditioner(options, given, has_entries);
  });
  const Options on_rank_0 = comm.broadcast(options);
  comm.all_or_none([&] { check_same_as_rank_0(options, on_rank_0, comm.rank()); });
  return options;
}

}  // namespace polychrome
