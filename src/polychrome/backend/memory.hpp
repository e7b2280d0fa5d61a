// How much memory the kernels have, and how much is in use.
#pragma once

#include <cstddef>

namespace polychrome {

/// Bytes that kernels could still allocate, shared by all ranks of the same memory_identity().
/// On a CPU this respects the limits of the process's control groups, which batch systems set.
std::size_t available_memory();

/// On a GPU, the bytes in use on it now. On a CPU, the most that this process has had resident.
std::size_t used_memory();

/// Asks the operating system to back a large host array with huge pages, which it may ignore.
void prefer_huge_pages(void* data, std::size_t bytes);

}  // namespace polychrome
