// Timing of work that is queued on an execution space.
#pragma once

#include <memory>
#include <vector>

#include <polychrome/core/array.hpp>
#include <polychrome/core/stopwatch.hpp>

namespace polychrome {

/// The wall-clock seconds that `work` and the kernels that it queues take.
template <class Work>
double seconds_for(const Execution& exec, const Work& work) {
  exec.fence();
  const Stopwatch watch;
  work();
  exec.fence();
  return watch.seconds();
}

/// Times consecutive phases without making the host wait for the device.
class Timeline {
 public:
  explicit Timeline(const Execution& exec);
  Timeline(Timeline&&) noexcept;
  Timeline& operator=(Timeline&&) noexcept;
  ~Timeline();

  /// Begins a phase. The time since the last one counts for nothing.
  void start();
  /// Ends a phase and begins the next. collect() adds the phase's seconds to `account`.
  void charge(double& account);
  /// Waits for the phases that have ended, and adds each one to its account.
  void collect();

 private:
  class Stamp;
  void stamp(double* account);

  Execution exec_;
  std::vector<std::unique_ptr<Stamp>> stamps_;
  /// That of the phase that ends at each stamp, or null.
  std::vector<double*> accounts_;
};

}  // namespace polychrome
