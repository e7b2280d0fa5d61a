// What can be wrong with the arguments of a primitive. The C interface has a status for each.
#pragma once

#include <polychrome/core/error.hpp>
#include <polychrome/primitives/arrays.hpp>

namespace polychrome::primitives {

enum class Fault {
  null_pointer,
  /// An output overlaps an input, or an array is misaligned.
  invalid_pointer,
  negative_size,
  size_mismatch,
  /// Past a limit of the library, or too large for the index type that must hold it.
  size_too_large,
  bad_base,
  bad_value,
  bad_block_size,
  bad_block_count,
  bad_leading_dimension,
  small_workspace
};

/// Thrown before anything is written. What is wrong inside an array is a plain Error.
class ArgumentError : public Error {
 public:
  template <class... Parts>
  explicit ArgumentError(Fault fault, const Parts&... parts)
      : Error(message(parts...)), fault_(fault) {}

  Fault fault() const { return fault_; }

 private:
  Fault fault_;
};

/// For rows or columns: from 0 to below 2^31 - 1.
void check_dimension(Offset count, const char* name);
/// For a number of entries: from 0 to below 2^56, so that their bytes can be counted.
void check_entries(Offset count, const char* name);
void check_base(int base);
/// The array has exactly `needed` elements, and is there unless that is none.
void check_array(const void* data, Offset size, Offset needed, const char* name);
/// The type of `indices` can hold `largest`.
void check_fits(Offset largest, const ConstIndices& indices, const char* name);
/// Its sizes, base and pointers, but nothing that its arrays hold.
void check_shape(const CsrPattern& pattern);

inline void check_array(const ConstIndices& indices, Offset needed, const char* name) {
  check_array(indices.data(), indices.size(), needed, name);
}

template <class T, class... Properties>
void check_array(const Kokkos::View<T*, Properties...>& array, Offset needed, const char* name) {
  check_array(array.data(), static_cast<Offset>(array.extent(0)), needed, name);
}

/// The two share no byte.
void check_apart(const void* first, std::size_t first_bytes, const void* second,
                 std::size_t second_bytes, const char* names);

template <class First, class Second>
void check_apart(const First& first, const Second& second, const char* names) {
  check_apart(first.data(), bytes_of(first), second.data(), bytes_of(second), names);
}

}  // namespace polychrome::primitives
