// Moves between a sparse vector and a dense one. Elements move as bits, so any type will do.
#pragma once

#include <cstddef>

#include <polychrome/primitives/arrays.hpp>

namespace polychrome::primitives {

/// Device elements of a type that is known only by its size. `Void` is const for an input.
template <class Void>
struct ElementSpan {
  ElementSpan(Void* first, Offset count, std::size_t bytes_each)
      : data(first), size(count), element_bytes(bytes_each) {}
  template <class T, class... Properties>
  ElementSpan(const Kokkos::View<T*, Properties...>& view)  // NOLINT(google-explicit-constructor)
      : ElementSpan(Array<T>(view).data(), static_cast<Offset>(view.extent(0)), sizeof(T)) {
    static_assert(std::is_trivially_copyable_v<T> || is_complex<std::remove_const_t<T>>,
                  "Elements move as bits");
  }

  Void* data;
  Offset size;
  /// 1, 2, 4, 8 or 16.
  std::size_t element_bytes;
};

using Elements = ElementSpan<void>;
using ConstElements = ElementSpan<const void>;

/// Queues dense[indices[k] - base] = values[k]. A negative index is passed over, and any other
/// outside `dense` is an error (see wait.hpp). Indices may come in any order, but must not repeat.
void scatter_vector(const Execution& exec, const ConstIndices& indices, const ConstElements& values,
                    const Elements& dense, int base = 0);

/// Queues values[k] = dense[indices[k] - base]. A negative index leaves its value as it is.
void gather_vector(const Execution& exec, const ConstIndices& indices, const Elements& values,
                   const ConstElements& dense, int base = 0);

}  // namespace polychrome::primitives
