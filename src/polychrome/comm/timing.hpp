// Timing of a kernel that all ranks run at once.
#pragma once

#include <algorithm>

#include <polychrome/backend/timeline.hpp>
#include <polychrome/comm/communicator.hpp>

namespace polychrome {

/// Times rounds of a kernel. A short one is queued several times a round, as it is in a solve.
template <class Kernel>
class KernelTimer {
 public:
  /// Collective. Warms the kernel up, and finds how many calls make a round.
  KernelTimer(const Execution& exec, const Communicator& comm, const Kernel& kernel)
      : exec_(exec), comm_(comm), kernel_(kernel) {
    constexpr double round_seconds = 0.01;
    calls_ = static_cast<int>(std::clamp(round_seconds / seconds_per_call(), 1.0, 100.0));
  }

  int calls_per_round() const { return calls_; }

  /// Collective. Runs a round, and gives every rank the slowest rank's time.
  double seconds_per_call() const {
    comm_.barrier();
    const double seconds = seconds_for(exec_, [&] {
      for (int call = 0; call < calls_; ++call) kernel_();
    });
    return comm_.reduce(Reduction::max, seconds) / calls_;
  }

 private:
  Execution exec_;
  Communicator comm_;
  Kernel kernel_;
  int calls_ = 1;
};

}  // namespace polychrome
