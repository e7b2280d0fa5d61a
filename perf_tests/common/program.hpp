// The main() of a benchmark program.
#pragma once

#include <iostream>

#include "run_on_ranks.hpp"

namespace polychrome::bench {

enum class Ranks { one, any };

/// Reads the command line with parse(argc, argv, may_print), starts Kokkos, and calls
/// run(world, settings), which returns whether all of our answers were right.
template <class Parse, class Run>
int run_benchmark(const char* program, Ranks ranks, int argc, char** argv, const Parse& parse,
                  const Run& run) try {
  return apps::run_on_ranks(program, [&](Runtime& runtime) {
    const Communicator& world = runtime.world();
    const auto settings = parse(argc, argv, world.rank() == 0);
    if (settings.exit_status) return *settings.exit_status;
    if (ranks == Ranks::one && world.size() > 1) throw CollectiveError("it runs on one rank only");
    runtime.start_kokkos();
    return run(world, settings) ? apps::done : apps::fell_short;
  });
} catch (const std::exception& error) {
  std::cerr << program << ": " << error.what() << '\n';
  return apps::bad_input;
}

}  // namespace polychrome::bench
