#include <utility>

#include <polychrome/solver/observers.hpp>

namespace polychrome {
namespace {

/// Carries an observer's failure past the handlers that would take it for a method's.
struct Interruption : std::exception, std::nested_exception {};

}  // namespace

template <class Call>
void Observers::hold_failure_of(const Call& call) {
  if (failure_) return;
  try {
    call();
  } catch (...) {
    failure_ = std::current_exception();
  }
}

void Observers::tell(int iteration, double relative_residual) {
  constexpr int sharing_period = 16;
  if (on_progress) hold_failure_of([&] { on_progress(iteration, relative_residual); });
  if (comm_.size() == 1 || iteration % sharing_period == 0) share_failure();
}

void Observers::tell(const Attempt& attempt) {
  if (on_fallback) hold_failure_of([&] { on_fallback(attempt); });
  try {
    share_failure();
  } catch (...) {
    throw Interruption();
  }
}

void Observers::watch(const std::function<void()>& work) {
  failure_ = nullptr;
  try {
    work();
  } catch (const Interruption& interruption) {
    interruption.rethrow_nested();
  }
  share_failure();
}

void Observers::share_failure() {
  const std::exception_ptr own = std::exchange(failure_, nullptr);
  try {
    comm_.all_or_none([&] {
      try {
        if (own) std::rethrow_exception(own);
      } catch (const std::exception& error) {
        throw Error(message("An observer failed: ", error.what()));
      } catch (...) {
        throw Error("An observer failed.");
      }
    });
  } catch (const CollectiveError&) {
    if (own) std::rethrow_exception(own);
    throw;
  }
}

}  // namespace polychrome
