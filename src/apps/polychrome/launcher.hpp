// Whether this process is one of an MPI job's.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <iterator>

namespace polychrome::cli {

/// A process on its own need not start MPI, which takes far longer than a small solve.
inline bool started_by_launcher() {
  // An MPI library finds the other ranks through variables like these.
  const char* const signs[] = {
      "PMIX_RANK",   "PMI_RANK",    "PMI_PORT",    "OMPI_COMM_WORLD_RANK", "SLURM_STEP_ID",
      "PALS_RANKID", "ALPS_APP_PE", "MPIRUN_RANK", "FLUX_TASK_RANK"};
  return std::any_of(std::begin(signs), std::end(signs),
                     [](const char* name) { return std::getenv(name) != nullptr; });
}

}  // namespace polychrome::cli
