// When a rank's kernels ran and its messages were in flight, on one clock and with no added waits.
#pragma once

#include <algorithm>
#include <deque>
#include <iomanip>
#include <numeric>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include <polychrome/backend/timeline.hpp>
#include <polychrome/comm/communicator.hpp>

namespace polychrome::perf {

/// Kokkos waits for the device around each kernel that a tool watches, unless told so before it
/// starts. That would hide the overlap.
inline void keep_watched_kernels_queued() {
#if POLYCHROME_GPU
  namespace tools = Kokkos::Tools::Experimental;
  tools::set_request_tool_settings_callback([](std::uint32_t, tools::ToolSettings* settings) {
    settings->requires_global_fencing = false;
  });
#endif
}

/// Null for no call.
inline void watch_kernels(Kokkos::Tools::beginFunction begin, Kokkos::Tools::endFunction end) {
  namespace tools = Kokkos::Tools::Experimental;
  tools::set_begin_parallel_for_callback(begin);
  tools::set_begin_parallel_reduce_callback(begin);
  tools::set_begin_parallel_scan_callback(begin);
  tools::set_end_parallel_for_callback(end);
  tools::set_end_parallel_reduce_callback(end);
  tools::set_end_parallel_scan_callback(end);
}

/// Times are in seconds from the start of the recording.
class Trace {
 public:
  struct Exchange {
    std::int64_t messages;
    std::int64_t bytes;
    double posted;
    double awaited = 0;
    double arrived = 0;
  };

  /// Records `work`, whose kernels must be queued on `exec`.
  template <class Work>
  Trace(const Execution& exec, const Communicator& comm, const Work& work)
      : comm_(comm), counted_(comm.traffic()), timeline_(exec) {
    recording = this;
    timeline_.start();
    exec.fence();
    clock_ = {};
    watch_kernels([](const char* label, std::uint32_t,
                     std::uint64_t* kernel) { *kernel = recording->begin_kernel(label); },
                  [](std::uint64_t kernel) { recording->end_kernel(kernel); });
    Kokkos::Tools::Experimental::set_profile_event_callback(
        [](const char* name) { recording->mark(name); });
    work();
    watch_kernels(nullptr, nullptr);
    Kokkos::Tools::Experimental::set_profile_event_callback(nullptr);
    recording = nullptr;
    timeline_.collect();
    std::partial_sum(stamps_.begin(), stamps_.end(), stamps_.begin());
  }

  const std::vector<Exchange>& exchanges() const { return exchanges_; }

  /// For how long kernels ran while the messages of `exchange` were in flight.
  double overlap_seconds(const Exchange& exchange) const {
    auto kernel = std::partition_point(kernels_.begin(), kernels_.end(), [&](const Kernel& k) {
      return stamps_[k.end] <= exchange.posted;
    });
    double seconds = 0;
    for (; kernel != kernels_.end() && stamps_[kernel->begin] < exchange.arrived; ++kernel) {
      seconds += std::min(stamps_[kernel->end], exchange.arrived) -
                 std::max(stamps_[kernel->begin], exchange.posted);
    }
    return seconds;
  }

  /// In the Trace Event format, which Perfetto and Chrome show.
  void write(std::ostream& out) const {
    const char* separator = "[";
    const auto span = [&](int track, const std::string& name, double begin, double end) {
      out << separator << R"({"ph":"X","pid":)" << comm_.rank() << R"(,"tid":)" << track
          << R"(,"name":)" << std::quoted(name) << R"(,"ts":)" << 1e6 * begin << R"(,"dur":)"
          << 1e6 * (end - begin) << '}';
      separator = ",\n";
    };
    out << std::fixed << std::setprecision(3);
    for (const auto& [label, begin, end] : kernels_) span(1, label, stamps_[begin], stamps_[end]);
    for (const auto& [messages, bytes, posted, awaited, arrived] : exchanges_) {
      span(2, message(messages, " messages, ", bytes, " bytes"), posted, arrived);
      span(3, "MPI_Waitall", awaited, arrived);
    }
    out << "]\n";
  }

 private:
  struct Kernel {
    std::string label;
    /// Among the stamps.
    std::size_t begin;
    std::size_t end = 0;
  };

  std::size_t stamp() {
    timeline_.charge(stamps_.emplace_back());
    return stamps_.size() - 1;
  }

  std::size_t begin_kernel(const char* label) {
    kernels_.push_back({label, stamp()});
    return kernels_.size() - 1;
  }
  void end_kernel(std::size_t kernel) { kernels_[kernel].end = stamp(); }

  void mark(std::string_view name) {
    if (name == "polychrome::comm::posted") {
      const Traffic now = comm_.traffic();
      exchanges_.push_back(
          {now.messages - counted_.messages, now.bytes - counted_.bytes, clock_.seconds()});
      counted_ = now;
    }
    if (name == "polychrome::comm::awaited") exchanges_.back().awaited = clock_.seconds();
    if (name == "polychrome::comm::arrived") exchanges_.back().arrived = clock_.seconds();
  }

  /// Kokkos's callbacks carry no argument of the caller's.
  static inline Trace* recording = nullptr;

  Communicator comm_;
  Traffic counted_;
  Timeline timeline_;
  Stopwatch clock_;
  /// While recording, the seconds since the stamp before. A deque never moves them.
  std::deque<double> stamps_;
  std::vector<Kernel> kernels_;
  std::vector<Exchange> exchanges_;
};

}  // namespace polychrome::perf
