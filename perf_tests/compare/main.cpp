// polychrome_compare: Polychrome and its peers on the same matrices, in one run.
#include <polychrome/backend/device.hpp>

#include "checker.hpp"
#include "common/comparison.hpp"
#include "common/program.hpp"
#include "ours.hpp"
#include "ours_in_c.hpp"
#include "problem.hpp"
#include "settings.hpp"

namespace polychrome::bench {
namespace {

constexpr const char* legend =
    "Ratios come first: the best peer's time over ours. Times and ratios are, for\n"
    "  spmv: the product\n"
    "  symgs: set-up / sweep in the library's order / sweep in the caller's order\n"
    "  solves: set-up and solve / solve alone; ours are in the default order, then the natural "
    "one\n"
    "    (where the preconditioner has an order)\n";

std::vector<std::unique_ptr<Library>> open_peers(const Communicator& comm) {
  std::vector<std::unique_ptr<Library>> peers;
  const auto add = [&](std::unique_ptr<Library> peer) {
    if (peer) peers.push_back(std::move(peer));
  };
  if (comm.size() == 1) {
#ifdef KOKKOS_ENABLE_CUDA
    add(open_cusparse(Execution().cuda_stream()));
#endif
    add(open_kokkos_kernels());
    add(open_amgcl());
  }
  add(open_hypre());
  if (!POLYCHROME_GPU) add(open_petsc());
  return peers;
}

class Tournament {
 public:
  Tournament(const Communicator& comm, const Settings& settings)
      : comm_(comm), settings_(settings), results_(comm, settings.max_seconds) {
    if (!settings.only_ours) peers_ = open_peers(comm);
  }

  /// Whether all of ours gave right answers.
  bool run() {
    results_.print(message(describe_device(), ", ", comm_.size(), " rank(s)\n", legend));
    // Libraries load their kernels at the first use.
    for (const char* model : {"powerlaw", "convection"}) play({model, 1000 * comm_.size()});
    results_.start();
    for (const Source& source : settings_.sources)
      results_.try_input(source.name, [&] { play(source); });
    return results_.finish();
  }

 private:
  SolveTask task_for(const std::string& comparison, const System& system) const {
    Options options;
    if (const std::size_t dash = comparison.find('-'); dash != std::string::npos) {
      set_option(options, "preconditioner", comparison.substr(dash + 1));
    }
    const Method general = settings_.gmres ? Method::gmres : Method::bicgstab;
    const bool is_left_to_solver = options.preconditioner == Preconditioning::automatic ||
                                   info_of(options.preconditioner).has(Trait::runs_on_host);
    const Method named = system.is_symmetric ? Method::cg : general;
    return {is_left_to_solver ? Method::automatic : named,
            options.preconditioner,
            settings_.tolerance,
            options.restart,
            results_.is_started() ? 100000 : 40,
            settings_.max_seconds};
  }

  void play(const Source& source) {
    const System system = load_system(Execution(), comm_, source);
    Checker checker(system);
    const Problem problem = make_problem(system, checker.input(), checker.output());
    const auto entries = static_cast<double>(comm_.reduce(Reduction::sum, system.csr.entries()));
    const std::string label = label_of(source, system);
    Ours ours(system, checker.input(), checker.output());
    OursInC ours_in_c(system, checker.input(), checker.output());
    std::vector<Library*> libraries{&ours, &ours_in_c};
    for (const auto& peer : peers_) libraries.push_back(peer.get());

    for (const std::string& comparison : settings_.comparisons) {
      const SolveTask task = task_for(comparison, system);
      if (task.preconditioner == Preconditioning::ic0 && !system.is_symmetric) continue;
      const bool is_product = comparison == "spmv";
      const bool is_sweep = comparison == "symgs";
      const std::string series = message(comparison, ' ', source.name);
      for (Library* library : libraries) {
        for (const LibraryUnderTest& tested :
             is_product ? library->products(problem)
             : is_sweep ? library->sweeps(problem)
                        : library->solvers(problem, task.preconditioner)) {
          if (settings_.skips(tested.name)) continue;
          const bool is_ours = library == &ours || library == &ours_in_c;
          results_.add(tested.name, is_ours, series, entries, [&](Entry& entry) {
            if (is_product) {
              checker.time_product(tested, entry);
            } else if (is_sweep) {
              checker.time_sweep(tested, entry);
            } else {
              checker.time_solve(tested, task, entry);
            }
            return checker.start_seconds();
          });
        }
      }
      results_.end_case(comparison, label);
    }
  }

  Communicator comm_;
  Settings settings_;
  std::vector<std::unique_ptr<Library>> peers_;
  Comparison results_;
};

}  // namespace
}  // namespace polychrome::bench

int main(int argc, char** argv) {
  using namespace polychrome::bench;
  return run_benchmark(
      "polychrome_compare", Ranks::any, argc, argv, parse_settings,
      [](const auto& comm, const Settings& settings) { return Tournament(comm, settings).run(); });
}
