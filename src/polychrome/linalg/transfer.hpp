// Copies between the caller's host memory and the device.
#pragma once

#include <polychrome/core/array.hpp>

namespace polychrome {

enum class Route {
  /// Within the host or the device, or between the device and pinned memory.
  direct,
  to_device,
  to_host
};

/// Queues a copy of any alignment. A large one to or from a GPU is complete on return.
void copy_bytes(const Execution& exec, const void* from, void* to, std::size_t bytes, Route route);

/// The caller may free `data` as soon as this returns.
template <class T>
Array<T> upload(const Execution& exec, const char* label, const T* data, Offset count) {
  const auto array = allocate<T>(label, count);
  copy_bytes(exec, data, array.data(), bytes_of(array), Route::to_device);
  exec.fence();
  return array;
}

}  // namespace polychrome
