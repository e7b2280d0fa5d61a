// What a call into the library checks and sets up before it works on an execution space instance.
#pragma once

#include <polychrome/backend/device.hpp>
#include <polychrome/core/array.hpp>

namespace polychrome {

/// While this lives, the instance's GPU is current, and the arrays that the thread allocates are
/// taken to be for the instance's stream alone, so that their reuse waits for no other stream.
class CallScope {
 public:
  /// Throws if Kokkos cannot run kernels from this thread, or if `exec` is on another GPU than the
  /// one that Kokkos was started on.
  explicit CallScope(const Execution& exec);

 private:
  GpuScope gpu_;
  ArrayCache::StreamScope stream_;
};

/// To be called before arrays that were allocated for `from` are used on `to`.
void share_arrays(const Execution& from, const Execution& to);

}  // namespace polychrome
