// Memory that comes and goes in the order of a stream, so that neither waits for the device.
#pragma once

#include <cstddef>
#include <memory>

#include <polychrome/core/array.hpp>

namespace polychrome {

/// Uninitialised bytes for work on `exec`, aligned for any type. The last owner may let go of them
/// as soon as that work is queued. The stream must outlive them.
std::shared_ptr<void> borrow_bytes(const Execution& exec, std::size_t bytes);

/// Queues the zeroing of any of the device's memory, with no kernel of its own.
void zero_bytes(const Execution& exec, void* data, std::size_t bytes);

/// An array of borrowed bytes.
template <class T>
class Scratch {
 public:
  Scratch() = default;
  Scratch(const Execution& exec, Offset size)
      : bytes_(borrow_bytes(exec, static_cast<std::size_t>(size) * sizeof(T))), size_(size) {}

  T* data() const { return static_cast<T*>(bytes_.get()); }
  Offset size() const { return size_; }
  /// It does not keep the memory alive.
  Array<T> view() const { return Array<T>(data(), size_); }

 private:
  std::shared_ptr<void> bytes_;
  Offset size_ = 0;
};

}  // namespace polychrome
