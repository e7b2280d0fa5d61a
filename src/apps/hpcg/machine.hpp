// What the machine has to offer, and how much of it the kernels use.
#pragma once

#include "problem_size.hpp"
#include "record.hpp"
#include "system.hpp"

namespace hpcg {

/// Collective. Ranks that use the same memory get equal shares of what is free now.
MemoryBudget memory_budget(const polychrome::Communicator& comm,
                           Profile profile = Profile::official);

/// Collective. All the memory of the ranks' GPUs, or in a CPU build of their nodes, free or not.
double installed_memory(const polychrome::Communicator& comm);

/// Collective. The bytes in use by the rank that has the most; ranks share a GPU's equally.
double memory_used(const polychrome::Communicator& comm);

/// Collective. Times the stream kernels and each of the benchmark's, on all ranks at once.
void measure_bandwidths(const System& system, Record& record);

}  // namespace hpcg
