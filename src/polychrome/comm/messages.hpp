// Messages between ranks whose contents are made and used on the device.
#pragma once

#include <vector>

#include <polychrome/comm/communicator.hpp>
#include <polychrome/comm/neighbours.hpp>

namespace polychrome {

/// The values that one rank sends, or receives. MPI gets the device's own array where it accepts
/// that, and a copy in pinned host memory otherwise.
template <class T>
class MessageBuffer {
 public:
  MessageBuffer() = default;

  /// `values` holds each neighbour's share in turn, and may go on past them.
  MessageBuffer(const Communicator& comm, const std::vector<Neighbour>& neighbours,
                const Array<T>& values)
      : values_(values) {
    T* next = values.data();
    if (!neighbours.empty() && !comm.accepts_device_memory()) {
      Index total = 0;
      for (const Neighbour& neighbour : neighbours) total += neighbour.count;
      staged_ = allocate<T, PinnedSpace>("polychrome::comm::staging", total);
      next = staged_.data();
    }
    for (const auto& [rank, count] : neighbours) {
      transfers_.push_back({rank, next, count * sizeof(T)});
      next += count;
    }
  }

  const Array<T>& values() const { return values_; }

  /// Waits for `exec`, after which MPI may read what the device wrote.
  const std::vector<Transfer>& for_sending(const Execution& exec) const {
    if (length(staged_) > 0) Kokkos::deep_copy(exec, staged_, part(values_, 0, length(staged_)));
    exec.fence();
    return transfers_;
  }

  const std::vector<Transfer>& for_receiving() const { return transfers_; }

  /// Makes what MPI received visible to the kernels queued next on `exec`.
  void deliver(const Execution& exec) const {
    if (length(staged_) > 0) Kokkos::deep_copy(exec, part(values_, 0, length(staged_)), staged_);
  }

 private:
  Array<T> values_;
  PinnedArray<T> staged_;
  std::vector<Transfer> transfers_;
};

/// Sends one buffer and receives another. Kernels queued between start() and finish() overlap
/// with the messages.
template <class T>
struct Messages {
  Communicator comm;
  MessageBuffer<T> outgoing;
  MessageBuffer<T> incoming;

  void start(const Execution& exec) const {
    // The wait in for_sending() also lets earlier kernels finish with the incoming values.
    comm.start_transfers(incoming.for_receiving(), outgoing.for_sending(exec));
  }

  void finish(const Execution& exec) const {
    comm.finish_transfers();
    incoming.deliver(exec);
  }
};

}  // namespace polychrome
