// Ends every rank with one status and one message, whichever of them meets an error.
#pragma once

#include <iostream>

#include <polychrome/comm/runtime.hpp>

#include "exit_status.hpp"

namespace polychrome::apps {

/// Starts MPI, and returns the status of `work(runtime)`.
template <class Work>
ExitStatus run_on_ranks(const char* program, const Work& work) {
  Runtime runtime;
  const Communicator& world = runtime.world();
  try {
    return work(runtime);
  } catch (const CollectiveError& error) {
    if (world.rank() == 0) std::cerr << program << ": " << error.what() << '\n';
    // A launcher may end the first rank as soon as another exits.
    world.barrier();
    return bad_input;
  } catch (const std::exception& error) {
    std::cerr << program << ": on rank " << world.rank() << ": " << error.what() << '\n';
    runtime.abort(bad_input);
  }
}

}  // namespace polychrome::apps
