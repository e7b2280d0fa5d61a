// What each of a Solver's calls that does work begins with.
#pragma once

#include <optional>

#include <polychrome/backend/call_scope.hpp>
#include <polychrome/comm/communicator.hpp>
#include <polychrome/primitives/wait.hpp>

namespace polychrome {

/// A CallScope. It also reports the bad data of earlier primitives, before a method could be
/// blamed for that.
class SolverCall {
 public:
  /// Collective.
  SolverCall(const Communicator& comm, const Execution& exec) {
    const auto begin = [&] {
      scope_.emplace(exec);
      primitives::check_queued(exec);
    };
    // A CPU's primitives report at once, which spares its ranks a reduction.
    if (POLYCHROME_GPU) {
      comm.all_or_none(begin);
    } else {
      begin();
    }
  }

 private:
  std::optional<CallScope> scope_;
};

}  // namespace polychrome
