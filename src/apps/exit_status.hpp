// What the programs tell the shell.
#pragma once

namespace polychrome::apps {

enum ExitStatus {
  done = 0,
  /// A solve that has not converged, or a benchmark run that is not valid.
  fell_short = 1,
  bad_input = 2
};

}  // namespace polychrome::apps
