// polychrome_compare: Polychrome and its peers on the same matrices, in one run.
#include <iostream>

#include <polychrome/backend/device.hpp>

#include "checker.hpp"
#include "ours.hpp"
#include "ours_in_c.hpp"
#include "run_on_ranks.hpp"

namespace polychrome::compare {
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
      : comm_(comm), settings_(settings) {
    if (!settings.only_ours) peers_ = open_peers(comm);
  }

  /// Whether all of ours gave right answers.
  bool run() {
    print(message(describe_device(), ", ", comm_.size(), " rank(s)\n", legend));
    // Libraries load their kernels at the first use.
    for (const char* model : {"powerlaw", "convection"}) play({model, 1000 * comm_.size()});
    board_ = {};
    paces_.clear();
    ours_failed_ = false;
    is_warm_ = true;
    for (const Source& source : settings_.sources) {
      if (const auto failure = failure_of([&] { play(source); })) {
        print(message(source.name, " is left out: ", *failure, '\n'));
      }
    }
    print("\n" + board_.summary());
    return !ours_failed_;
  }

 private:
  void print(const std::string& text) const {
    if (comm_.rank() == 0) std::cout << text << std::flush;
  }

  /// Only an error that all ranks share can be survived.
  std::optional<std::string> failure_of(const std::function<void()>& work) const {
    try {
      work();
    } catch (const CollectiveError& error) {
      return error.what();
    } catch (const std::exception& error) {
      if (comm_.size() > 1) throw;
      return error.what();
    }
    return std::nullopt;
  }

  SolveTask task_for(const std::string& comparison, const System& system) const {
    Options options;
    if (const std::size_t dash = comparison.find('-'); dash != std::string::npos) {
      set_option(options, "preconditioner", comparison.substr(dash + 1));
    }
    const Method general = settings_.gmres ? Method::gmres : Method::bicgstab;
    const bool is_left_to_solver =
        comparison == "solve-auto" || info_of(options.preconditioner).has(Trait::runs_on_host);
    const Method named = system.is_symmetric ? Method::cg : general;
    return {is_left_to_solver ? Method::automatic : named,
            options.preconditioner,
            settings_.tolerance,
            options.restart,
            is_warm_ ? 100000 : 40,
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
      std::vector<Entry> results;
      for (Library* library : libraries) {
        for (const LibraryUnderTest& tested :
             is_product ? library->products(problem)
             : is_sweep ? library->sweeps(problem)
                        : library->solvers(problem, task.preconditioner)) {
          if (settings_.skips(tested.name)) continue;
          Entry& entry = results.emplace_back();
          entry.name = tested.name;
          entry.is_ours = library == &ours || library == &ours_in_c;
          Pace& pace = paces_[message(comparison, ' ', source.name, ' ', entry.name)];
          if (pace.rules_out(entries, settings_.max_seconds, entry)) continue;
          attempt(entry, [&] {
            if (is_product) {
              checker.time_product(tested, entry);
            } else if (is_sweep) {
              checker.time_sweep(tested, entry);
            } else {
              checker.time_solve(tested, task, entry);
            }
            pace.record(checker.start_seconds(), entries);
          });
        }
      }
      const std::string line = board_.add(comparison, label, results);
      if (is_warm_) print(line);
    }
  }

  void attempt(Entry& entry, const std::function<void()>& work) {
    if (const auto failure = failure_of(work)) {
      entry.fail(*failure);
      ours_failed_ = ours_failed_ || entry.is_ours;
    }
  }

  Communicator comm_;
  Settings settings_;
  std::vector<std::unique_ptr<Library>> peers_;
  Scoreboard board_;
  /// By comparison, model and library.
  std::map<std::string, Pace> paces_;
  bool is_warm_ = false;
  bool ours_failed_ = false;
};

}  // namespace
}  // namespace polychrome::compare

int main(int argc, char** argv) try {
  using namespace polychrome;
  return apps::run_on_ranks("polychrome_compare", [&](Runtime& runtime) {
    const auto settings = compare::parse_settings(argc, argv, runtime.world().rank() == 0);
    if (settings.exit_status) return *settings.exit_status;
    runtime.start_kokkos();
    return compare::Tournament(runtime.world(), settings).run() ? apps::done : apps::fell_short;
  });
} catch (const std::exception& error) {
  std::cerr << "polychrome_compare: " << error.what() << '\n';
  return polychrome::apps::bad_input;
}
