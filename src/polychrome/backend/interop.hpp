// The caller's own streams and pointers, which Kokkos did not make.
#pragma once

#include <cstddef>

#include <polychrome/core/array.hpp>

namespace polychrome {

/// The instance on a stream of the GPU's runtime. Null, and any on a CPU, gives the default one.
Execution instance_on(void* stream);

/// The reverse, or null on a CPU.
void* native_stream(const Execution& exec);

/// Throws unless the instance is on the library's GPU.
void check_gpu_of(const Execution& exec);

/// Who can read some memory. Both, where the runtime does not tell.
struct Reach {
  bool host = true;
  bool device = true;
};

Reach reach_of(const void* data);

/// Queues a copy between any two kinds of memory.
void queue_copy(const Execution& exec, const void* from, void* to, std::size_t bytes);

/// As a fence, but any thread may call it while others use the instance.
void wait_for_stream(const Execution& exec);

}  // namespace polychrome
