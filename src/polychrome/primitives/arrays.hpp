// The caller's device arrays, as the primitives take them. Nothing here owns memory.
#pragma once

#include <cstdint>
#include <type_traits>

#include <polychrome/core/array.hpp>

namespace polychrome::primitives {

/// Indices of 32 or 64 bits. The width is a run-time value, so that one kernel serves every mix.
/// `Void` is const for an input.
template <class Void>
class IndexSpan {
  template <class T>
  using Element = std::conditional_t<std::is_const_v<Void>, const T, T>;

 public:
  IndexSpan() = default;
  template <class T>
  IndexSpan(T* data, Offset size) : data_(data), size_(size), is_wide_(sizeof(T) == 8) {
    static_assert(std::is_integral_v<T> && std::is_signed_v<T> && sizeof(T) >= 4,
                  "Indices are signed, and have 32 or 64 bits");
  }
  template <class T, class... Properties>
  IndexSpan(const Kokkos::View<T*, Properties...>& view)  // NOLINT(google-explicit-constructor)
      : IndexSpan(Array<T>(view).data(), static_cast<Offset>(view.extent(0))) {}
  template <class Other, class = std::enable_if_t<std::is_convertible_v<Other*, Void*>>>
  IndexSpan(const IndexSpan<Other>& other)  // NOLINT(google-explicit-constructor)
      : data_(other.data()), size_(other.size()), is_wide_(other.is_wide()) {}

  KOKKOS_FORCEINLINE_FUNCTION Void* data() const { return data_; }
  KOKKOS_FORCEINLINE_FUNCTION Offset size() const { return size_; }
  KOKKOS_FORCEINLINE_FUNCTION bool is_wide() const { return is_wide_; }

  /// For a kernel that is compiled for each width.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION Element<T>* as() const {
    return static_cast<Element<T>*>(data_);
  }

  KOKKOS_FORCEINLINE_FUNCTION Offset operator[](Offset k) const {
    return is_wide_ ? as<std::int64_t>()[k] : as<std::int32_t>()[k];
  }

  KOKKOS_FORCEINLINE_FUNCTION void set(Offset k, Offset value) const {
    if (is_wide_) {
      as<std::int64_t>()[k] = value;
    } else {
      as<std::int32_t>()[k] = static_cast<std::int32_t>(value);
    }
  }

 private:
  Void* data_ = nullptr;
  Offset size_ = 0;
  bool is_wide_ = false;
};

using Indices = IndexSpan<void>;
using ConstIndices = IndexSpan<const void>;

/// Where the entries of a CSR matrix are. The offsets and the indices both count from `base`.
struct CsrPattern {
  Offset rows = 0;
  Offset columns = 0;
  /// rows + 1 of them. A matrix with no rows may have none.
  ConstIndices row_offsets;
  /// One for each entry.
  ConstIndices column_indices;
  int base = 0;

  Offset entries() const { return column_indices.size(); }
};

/// How a dense matrix, or a block of a BSR matrix, is stored.
enum class Order { row_major, column_major };

}  // namespace polychrome::primitives
