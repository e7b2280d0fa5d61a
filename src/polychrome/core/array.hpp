// Arrays in the memory of the default execution space: allocation, and copies to and from the host.
#pragma once

#include <cstddef>
#include <string>
#include <type_traits>
#include <vector>

#include <polychrome/backend/array_cache.hpp>
#include <polychrome/backend/kokkos.hpp>
#include <polychrome/backend/memory.hpp>
#include <polychrome/core/index.hpp>
#include <polychrome/core/scalar.hpp>

namespace polychrome {

using Execution = Kokkos::DefaultExecutionSpace;
using MemorySpace = Execution::memory_space;

template <class T>
using Array = Kokkos::View<T*, MemorySpace>;

/// T is not deduced from this type, so a parameter of it also accepts an Array<T>.
template <class T>
using ConstArray = Array<std::add_const_t<T>>;

template <class T>
using PinnedArray = Kokkos::View<T*, PinnedSpace>;

template <class View>
KOKKOS_INLINE_FUNCTION Index length(const View& array) {
  return static_cast<Index>(array.extent(0));
}

template <class... Views>
std::size_t bytes_of(const Views&... arrays) {
  return ((arrays.extent(0) * sizeof(typename Views::value_type)) + ...);
}

/// Elements [first, first + count), sharing the array's memory.
template <class View>
View part(const View& array, Offset first, Offset count) {
  return Kokkos::subview(array, Kokkos::make_pair(first, first + count));
}

/// A table of indices as a kernel holds it. An empty table maps each index to itself.
class IndexMap {
 public:
  IndexMap() = default;
  explicit IndexMap(const ConstArray<Index>& table)
      : table_(table.extent(0) > 0 ? table.data() : nullptr) {}

  KOKKOS_FORCEINLINE_FUNCTION Index operator()(Index i) const {
    return table_ != nullptr ? table_[i] : i;
  }

 private:
  const Index* table_ = nullptr;
};

/// An array whose elements are left for the next kernel to write.
template <class T, class Space = MemorySpace>
Kokkos::View<T*, Space> allocate(const char* label, Offset count) {
  using View = Kokkos::View<T*, Space>;
  const auto make = [label](Offset size) {
    // Given an instance, Kokkos does not wait for its kernels while it labels the memory.
    return View(Kokkos::view_alloc(typename Space::execution_space(), Kokkos::WithoutInitializing,
                                   std::string(label)),
                size);
  };
  if constexpr (std::is_same_v<Space, Kokkos::HostSpace>) {
    const View array = make(count);
    prefer_huge_pages(array.data(), bytes_of(array));
    return array;
  } else {
    return part(device_array_cache().get<View>(count, make), 0, count);
  }
}

template <class T>
Array<T> allocate_filled(const Execution& exec, const char* label, Offset count, const T& value) {
  const auto array = allocate<T>(label, count);
  Kokkos::deep_copy(exec, array, value);
  return array;
}

template <class T>
Array<T> concatenate(const Execution& exec, const char* label, const ConstArray<T>& first,
                     const ConstArray<T>& second) {
  const auto head = static_cast<Offset>(first.extent(0));
  const auto tail = static_cast<Offset>(second.extent(0));
  const auto both = allocate<T>(label, head + tail);
  if (head > 0) Kokkos::deep_copy(exec, part(both, 0, head), first);
  if (tail > 0) Kokkos::deep_copy(exec, part(both, head, tail), second);
  return both;
}

template <class T>
using HostSpan = Kokkos::View<T*, Kokkos::HostSpace, Kokkos::MemoryTraits<Kokkos::Unmanaged>>;

template <class T>
Array<T> to_device(const Execution& exec, const char* label, const std::vector<T>& values) {
  const auto array = allocate<T>(label, static_cast<Offset>(values.size()));
  Kokkos::deep_copy(exec, array, HostSpan<const T>(values.data(), values.size()));
  exec.fence();
  return array;
}

/// Waits for the work queued on `exec`.
template <class View>
std::vector<typename View::non_const_value_type> to_host(const Execution& exec, const View& array) {
  using Value = typename View::non_const_value_type;
  std::vector<Value> values(array.extent(0));
  Kokkos::deep_copy(exec, HostSpan<Value>(values.data(), values.size()), array);
  exec.fence();
  return values;
}

/// Waits for the work queued on `exec`.
template <class View>
typename View::non_const_value_type read_element(const Execution& exec, const View& array,
                                                 Offset index) {
  return to_host(exec, part(array, index, 1)).front();
}

}  // namespace polychrome
