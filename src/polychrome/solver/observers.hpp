// The caller's observers. One may throw on a single rank, and the others must not be left waiting.
#pragma once

#include <exception>
#include <functional>
#include <utility>

#include <polychrome/comm/communicator.hpp>
#include <polychrome/krylov/result.hpp>

namespace polychrome {

class Observers {
 public:
  explicit Observers(Communicator comm) : comm_(std::move(comm)) {}

  ProgressObserver on_progress;
  std::function<void(const Attempt&)> on_fallback;

  /// These are collective, whichever ranks have observers.
  void tell(int iteration, double relative_residual);
  void tell(const Attempt& attempt);
  /// Runs `work`, which may call those. If an observer throws, its rank throws the same and the
  /// others a CollectiveError: some iterations later, which spares the rest a reduction each.
  void watch(const std::function<void()>& work);

 private:
  void share_failure();
  template <class Call>
  void hold_failure_of(const Call& call);

  Communicator comm_;
  std::exception_ptr failure_;
};

}  // namespace polychrome
