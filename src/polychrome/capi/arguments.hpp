// Checks of an entry point's arguments, on one rank. Each throws a Refusal that names the argument.
#pragma once

#include <cstddef>
#include <cstdint>

#include <polychrome/capi/call.hpp>

namespace polychrome::capi {

const char* name_of(polychrome_type type);
/// The bytes of one element.
std::size_t size_of(polychrome_type type);
std::size_t size_of(const polychrome_array& array);
bool is_complex_type(polychrome_type type);
/// For a power of two.
bool is_aligned(const void* data, std::size_t alignment);

template <class Pointer>
void check_given(Pointer pointer, const char* name) {
  if (pointer == nullptr) throw Refusal(POLYCHROME_NULL_POINTER, name, " is null.");
}

/// For a rank's rows or columns, or a number of things.
void check_count(std::int64_t count, const char* name);
void check_index_base(int base);
void check_length(const polychrome_array& array, std::int64_t needed, const char* name);
void check_memory(polychrome_memory memory, const char* name);
void check_scalar_type(polychrome_type type, const char* name);
void check_allocation(polychrome_type type, std::int64_t length);
/// For a pointer to one value, such as alpha.
void check_host_value(const void* value, const char* name);
/// `other` names what has `type`.
void check_same_type(const polychrome_array& array, polychrome_type type, const char* name,
                     const char* other);

/// Of any type and length.
void check_elements(const polychrome_array& array, const char* name);
void check_indices(const polychrome_array& array, const char* name);
/// Of any scalar type and length.
void check_values(const polychrome_array& array, const char* name);
void check_values(const polychrome_array& array, polychrome_type type, std::int64_t length,
                  const char* name);
void check_apart(const polychrome_array& input, const polychrome_array& output, const char* names);

}  // namespace polychrome::capi
