// The phases of an HPCG run.
#pragma once

#include <polychrome/comm/communicator.hpp>

#include "output.hpp"
#include "problem_size.hpp"

namespace hpcg {

/// Collective. `grid` has passed check_problem_size() with this budget.
Record run_benchmark(const polychrome::Communicator& comm, const Parameters& parameters,
                     const Grid& grid, const MemoryBudget& budget, Output& output);

}  // namespace hpcg
