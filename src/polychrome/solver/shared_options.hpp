// Options across ranks.
#pragma once

#include <polychrome/comm/communicator.hpp>
#include <polychrome/solver/options.hpp>

namespace polychrome {

/// Collective. Rank 0's, which are valid.
Options broadcast_options(const Communicator& comm, const Options& options);

/// Collective. Throws if a value is out of range, or differs between ranks.
void check_options(const Communicator& comm, const Options& options);

/// Collective. The same check, and then rank 0's environment has the last word. Launchers do not
/// pass it to every node.
Options with_environment(const Communicator& comm, Options options);

}  // namespace polychrome
