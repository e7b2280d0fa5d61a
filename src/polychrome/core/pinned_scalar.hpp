// One number from a kernel to the host, with no copy and, after the first time, no allocation.
#pragma once

#include <list>
#include <mutex>

#include <polychrome/core/array.hpp>

namespace polychrome {

class PinnedScalar {
 public:
  PinnedScalar() {
    const std::lock_guard lock(guard());
    static bool has_hook = false;
    if (!has_hook) Kokkos::push_finalize_hook([] { spares().clear(); });
    has_hook = true;
    if (spares().empty())
      spares().push_back(allocate<Offset, PinnedSpace>("polychrome::pinned_scalar", 1));
    own_.splice(own_.end(), spares(), spares().begin());
  }
  PinnedScalar(const PinnedScalar&) = delete;
  PinnedScalar& operator=(const PinnedScalar&) = delete;
  ~PinnedScalar() {
    // After an error a kernel may still write to the slot, so it is freed, which waits.
    const std::lock_guard lock(guard());
    if (is_read_) spares().splice(spares().end(), own_);
  }

  /// Where a kernel writes the number.
  Offset* slot() const { return own_.front().data(); }

  /// Waits for the work queued on `exec`.
  Offset await(const Execution& exec) {
    exec.fence();
    is_read_ = true;
    return *slot();
  }

 private:
  using Slots = std::list<PinnedArray<Offset>>;

  static std::mutex& guard() {
    static std::mutex mutex;
    return mutex;
  }
  /// Never destroyed, since Kokkos may be finalised later than this would be.
  static Slots& spares() {
    static auto* const slots = new Slots;
    return *slots;
  }

  Slots own_;
  bool is_read_ = false;
};

}  // namespace polychrome
