#include <chrono>

#include <polychrome/backend/gpu_runtime.hpp>
#include <polychrome/backend/timeline.hpp>

namespace polychrome {

#if POLYCHROME_GPU

class Timeline::Stamp {
 public:
  Stamp() {
    use_library_gpu();
    POLYCHROME_GPU_CALL(EventCreate, &event_);
  }
  Stamp(const Stamp&) = delete;
  Stamp& operator=(const Stamp&) = delete;
  ~Stamp() { static_cast<void>(POLYCHROME_GPU_API(EventDestroy)(event_)); }

  void record(const Execution& exec) {
    POLYCHROME_GPU_CALL(EventRecord, event_, active_stream(exec));
  }

  double seconds_since(const Stamp& earlier) const {
    float milliseconds = 0;
    POLYCHROME_GPU_CALL(EventSynchronize, event_);
    POLYCHROME_GPU_CALL(EventElapsedTime, &milliseconds, earlier.event_, event_);
    return milliseconds * 1e-3;
  }

 private:
  POLYCHROME_GPU_API(Event_t) event_ {};
};

#else

class Timeline::Stamp {
 public:
  void record(const Execution& exec) {
    exec.fence();
    time_ = std::chrono::steady_clock::now();
  }

  double seconds_since(const Stamp& earlier) const {
    return std::chrono::duration<double>(time_ - earlier.time_).count();
  }

 private:
  std::chrono::steady_clock::time_point time_;
};

#endif

Timeline::Timeline(const Execution& exec) : exec_(exec) {}
Timeline::Timeline(Timeline&&) noexcept = default;
Timeline& Timeline::operator=(Timeline&&) noexcept = default;
Timeline::~Timeline() = default;

void Timeline::start() {
  stamp(nullptr);
}

void Timeline::charge(double& account) {
  stamp(&account);
}

void Timeline::collect() {
  for (std::size_t end = 1; end < accounts_.size(); ++end) {
    if (accounts_[end] == nullptr) continue;
    *accounts_[end] += stamps_[end]->seconds_since(*stamps_[end - 1]);
  }
  accounts_.clear();
}

void Timeline::stamp(double* account) {
  if (accounts_.size() == stamps_.size()) stamps_.push_back(std::make_unique<Stamp>());
  stamps_[accounts_.size()]->record(exec_);
  accounts_.push_back(account);
}

}  // namespace polychrome
