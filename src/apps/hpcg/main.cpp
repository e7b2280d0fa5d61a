// xhpcg: the HPCG benchmark, as a client of the library.
#include <iostream>

#include <polychrome/backend/device.hpp>

#include "../run_on_ranks.hpp"
#include "../run_program.hpp"
#include "benchmark.hpp"
#include "machine.hpp"
#include "process_grid.hpp"
#include "rating.hpp"

namespace hpcg {
namespace {

using polychrome::apps::ExitStatus;

ExitStatus run(polychrome::Runtime& runtime, int argc, const char* const* argv) {
  const polychrome::Communicator& comm = runtime.world();
  const bool is_first = comm.rank() == 0;

  // The first rank's arguments and hpcg.dat hold for all.
  CommandLine command_line;
  comm.all_or_none([&] {
    if (!is_first) return;
    command_line = parse_command_line(argc, argv);
    std::cout << command_line.help;
    if (!command_line.help.empty()) return;
    complete_parameters(command_line);
    for (const std::string& note : command_line.notes) std::cerr << "xhpcg: " << note << '\n';
  });
  if (comm.broadcast(!command_line.help.empty())) return ExitStatus::done;
  if (comm.broadcast(command_line.json_file == polychrome::io::standard_output))
    comm.all_or_none([] { polychrome::io::reserve_standard_output(); });
  const Parameters parameters = comm.broadcast(command_line.parameters);

  Grid grid;
  comm.all_or_none([&] { grid = make_grid(parameters, comm.size()); });
  runtime.start_kokkos();
  const MemoryBudget budget = memory_budget(comm, parameters.profile);
  if (parameters.automatic) grid.box = choose_box(grid.ranks, budget);
  Output output;
  comm.all_or_none([&] {
    check_problem_size(grid, budget);
    if (is_first) output = Output(command_line.json_file);
  });

  const Record record = run_benchmark(comm, parameters, grid, budget, output);
  comm.all_or_none([&] { output.finish(record); });
  return comm.broadcast(Rating(record).valid) ? ExitStatus::done : ExitStatus::fell_short;
}

}  // namespace
}  // namespace hpcg

int main(int argc, char** argv) {
  // First launches fall inside the timed set-up.
  polychrome::load_kernels_at_start();
  return polychrome::apps::run_program("xhpcg", [&] {
    return polychrome::apps::run_on_ranks(
        "xhpcg", [&](polychrome::Runtime& runtime) { return hpcg::run(runtime, argc, argv); });
  });
}
