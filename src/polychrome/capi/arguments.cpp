#include <array>
#include <limits>

#include <polychrome/capi/arguments.hpp>
#include <polychrome/capi/objects.hpp>
#include <polychrome/core/index.hpp>

namespace polychrome::capi {
namespace {

struct TypeFacts {
  const char* name;
  std::size_t size;
};

bool is_known(polychrome_type type) {
  return type >= POLYCHROME_FLOAT && type <= POLYCHROME_INT64;
}

TypeFacts facts_of(polychrome_type type) {
  static constexpr std::array<TypeFacts, 7> facts{{{"unknown", 0},
                                                   {"float", 4},
                                                   {"double", 8},
                                                   {"complex float", 8},
                                                   {"complex double", 16},
                                                   {"int32", 4},
                                                   {"int64", 8}}};
  return facts[is_known(type) ? type : 0];
}

bool is_index_type(polychrome_type type) {
  return type == POLYCHROME_INT32 || type == POLYCHROME_INT64;
}

void check_type(polychrome_type type, bool wants_indices, const char* name) {
  if (!is_known(type)) {
    throw Refusal(POLYCHROME_BAD_ENUM, "The type of ", name, " is ", type,
                  ", which is no polychrome_type.");
  }
  if (is_index_type(type) != wants_indices) {
    throw Refusal(POLYCHROME_TYPE_MISMATCH, "The type of ", name, " must be ",
                  wants_indices ? "int32 or int64" : "real or complex", ", not ", name_of(type),
                  ".");
  }
}

void check_array(const polychrome_array& array, bool wants_indices, const char* name) {
  check_type(array.type, wants_indices, name);
  check_memory(array.memory, name);
  if (array.length < 0) {
    throw Refusal(POLYCHROME_NEGATIVE_SIZE, "The length of ", name, " is ", array.length, ".");
  }
  if (array.length == 0) return;
  const std::size_t size = size_of(array.type);
  if (static_cast<std::size_t>(array.length) > std::numeric_limits<std::ptrdiff_t>::max() / size) {
    throw Refusal(POLYCHROME_SIZE_TOO_LARGE, "The length of ", name, " is ", array.length,
                  ", which no memory can hold.");
  }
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
  return reinterpret_cast<std::uintptr_t>(data) % alignment == 0;
}

void check_count(std::int64_t count, const char* name) {
  constexpr Index most = std::numeric_limits<Index>::max() - 2;
  if (count < 0) throw Refusal(POLYCHROME_NEGATIVE_SIZE, name, " is negative: ", count, ".");
  if (count > most) {
    throw Refusal(POLYCHROME_SIZE_TOO_LARGE, name, " is ", count, ", but at most ", most,
                  " fit on one rank.");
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
  check_type(type, false, name);
}

void check_indices(const polychrome_array& array, const char* name) {
  check_array(array, true, name);
}

void check_values(const polychrome_array& array, const char* name) {
  check_array(array, false, name);
}

void check_values(const polychrome_array& array, polychrome_type type, std::int64_t length,
                  const char* name) {
  check_values(array, name);
  if (array.type != type) {
    throw Refusal(POLYCHROME_TYPE_MISMATCH, "The type of ", name, " is ", name_of(array.type),
                  ", but that of the matrix is ", name_of(type), ".");
  }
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
