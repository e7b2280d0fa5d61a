#include <array>
#include <limits>

#include <polychrome/capi/arguments.hpp>
#include <polychrome/capi/objects.hpp>
#include <polychrome/core/index.hpp>

namespace polychrome::capi {
namespace {

/// What an argument must hold, or what a type is good for.
enum class Role { index, value, any };

struct TypeFacts {
  const char* name;
  std::size_t size;
  Role role;
};

bool is_known(polychrome_type type) {
  return type >= POLYCHROME_FLOAT && type <= POLYCHROME_BFLOAT16;
}

const TypeFacts& facts_of(polychrome_type type) {
  static constexpr std::array<TypeFacts, 10> facts{{{"unknown", 0, Role::any},
                                                    {"float", 4, Role::value},
                                                    {"double", 8, Role::value},
                                                    {"complex float", 8, Role::value},
                                                    {"complex double", 16, Role::value},
                                                    {"int32", 4, Role::index},
                                                    {"int64", 8, Role::index},
                                                    {"int8", 1, Role::any},
                                                    {"half", 2, Role::any},
                                                    {"bfloat16", 2, Role::any}}};
  return facts[is_known(type) ? type : 0];
}

void check_type(polychrome_type type, Role role, const char* name) {
  if (!is_known(type)) {
    throw Refusal(POLYCHROME_BAD_ENUM, "The type of ", name, " is ", type,
                  ", which is no polychrome_type.");
  }
  if (role != Role::any && facts_of(type).role != role) {
    throw Refusal(POLYCHROME_TYPE_MISMATCH, "The type of ", name, " must be ",
                  role == Role::index ? "int32 or int64" : "float, double or complex", ", not ",
                  name_of(type), ".");
  }
}

void check_extent(polychrome_type type, std::int64_t length, const char* name) {
  if (length < 0)
    throw Refusal(POLYCHROME_NEGATIVE_SIZE, "The length of ", name, " is ", length, ".");
  std::ptrdiff_t bytes = 0;
  if (__builtin_mul_overflow(length, size_of(type), &bytes)) {
    throw Refusal(POLYCHROME_SIZE_TOO_LARGE, "The length of ", name, " is ", length,
                  ", which no memory can hold.");
  }
}

void check_array(const polychrome_array& array, Role role, const char* name) {
  check_type(array.type, role, name);
  check_memory(array.memory, name);
  check_extent(array.type, array.length, name);
  if (array.length == 0) return;
  const std::size_t size = size_of(array.type);
  if (array.data == nullptr) {
    throw Refusal(POLYCHROME_NULL_POINTER, "The data of ", name, " is null, but its length is ",
                  array.length, ".");
  }
  if (!is_aligned(array.data, is_complex_type(array.type) ? size / 2 : size)) {
    throw Refusal(POLYCHROME_INVALID_POINTER, "The data of ", name, " is not aligned for ",
                  name_of(array.type), ".");
  }
  if (!is_in_memory(array.data, array.memory)) {
    throw Refusal(POLYCHROME_INVALID_POINTER, "The data of ", name, " is not in ",
                  array.memory == POLYCHROME_HOST ? "host" : "this rank's device", " memory.");
  }
}

}  // namespace

const char* name_of(polychrome_type type) {
  return facts_of(type).name;
}

std::size_t size_of(polychrome_type type) {
  return facts_of(type).size;
}

std::size_t size_of(const polychrome_array& array) {
  return static_cast<std::size_t>(array.length) * size_of(array.type);
}

bool is_complex_type(polychrome_type type) {
  return type == POLYCHROME_COMPLEX_FLOAT || type == POLYCHROME_COMPLEX_DOUBLE;
}

bool is_aligned(const void* data, std::size_t alignment) {
  return (reinterpret_cast<std::uintptr_t>(data) & (alignment - 1)) == 0;
}

void check_count(std::int64_t count, const char* name) {
  constexpr Index most = std::numeric_limits<Index>::max() - 2;
  if (count < 0) throw Refusal(POLYCHROME_NEGATIVE_SIZE, name, " is negative: ", count, ".");
  if (count > most) {
    throw Refusal(POLYCHROME_SIZE_TOO_LARGE, name, " is ", count, ", but at most ", most,
                  " fit on one rank.");
  }
}

void check_index_base(int base) {
  if (base != 0 && base != 1) {
    throw Refusal(POLYCHROME_BAD_VALUE, "base must be 0 or 1, not ", base, ".");
  }
}

void check_length(const polychrome_array& array, std::int64_t needed, const char* name) {
  if (array.length == needed) return;
  throw Refusal(POLYCHROME_SIZE_MISMATCH, "The length of ", name, " is ", array.length, ", not ",
                needed, ".");
}

void check_memory(polychrome_memory memory, const char* name) {
  if (memory == POLYCHROME_HOST || memory == POLYCHROME_DEVICE) return;
  throw Refusal(POLYCHROME_BAD_ENUM, "The memory of ", name, " is ", memory,
                ", not POLYCHROME_HOST or POLYCHROME_DEVICE.");
}

void check_scalar_type(polychrome_type type, const char* name) {
  check_type(type, Role::value, name);
}

void check_allocation(polychrome_type type, std::int64_t length) {
  check_type(type, Role::any, "the array");
  check_extent(type, length, "the array");
}

void check_host_value(const void* value, const char* name) {
  check_given(value, name);
  if (is_in_memory(value, POLYCHROME_HOST)) return;
  throw Refusal(POLYCHROME_INVALID_POINTER, name, " must be in host memory.");
}

void check_same_type(const polychrome_array& array, polychrome_type type, const char* name,
                     const char* other) {
  if (array.type == type) return;
  throw Refusal(POLYCHROME_TYPE_MISMATCH, "The type of ", name, " is ", name_of(array.type),
                ", but that of ", other, " is ", name_of(type), ".");
}

void check_elements(const polychrome_array& array, const char* name) {
  check_array(array, Role::any, name);
}

void check_indices(const polychrome_array& array, const char* name) {
  check_array(array, Role::index, name);
}

void check_values(const polychrome_array& array, const char* name) {
  check_array(array, Role::value, name);
}

void check_values(const polychrome_array& array, polychrome_type type, std::int64_t length,
                  const char* name) {
  check_values(array, name);
  check_same_type(array, type, name, "the matrix");
  check_length(array, length, name);
}

void check_apart(const polychrome_array& input, const polychrome_array& output, const char* names) {
  if (input.length == 0 || output.length == 0) return;
  const auto in = reinterpret_cast<std::uintptr_t>(input.data);
  const auto out = reinterpret_cast<std::uintptr_t>(output.data);
  if (in < out + size_of(output) && out < in + size_of(input)) {
    throw Refusal(POLYCHROME_INVALID_POINTER, names, " overlap in memory.");
  }
}

}  // namespace polychrome::capi
