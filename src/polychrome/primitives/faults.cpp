#include <limits>

#include <polychrome/primitives/faults.hpp>

namespace polychrome::primitives {
namespace {

constexpr Offset largest_index = std::numeric_limits<Index>::max();

void check_not_negative(Offset count, const char* what, const char* name) {
  if (count < 0) throw ArgumentError(Fault::negative_size, what, name, " is ", count, ".");
}

}  // namespace

void check_dimension(Offset count, const char* name) {
  check_not_negative(count, "", name);
  if (count >= largest_index) {
    throw ArgumentError(Fault::size_too_large, name, " is ", count, ", but must be below ",
                        largest_index, ".");
  }
}

void check_entries(Offset count, const char* name) {
  check_not_negative(count, "", name);
  if (count >= Offset{1} << 56)
    throw ArgumentError(Fault::size_too_large, name, " is ", count, ", but must be below 2^56.");
}

void check_apart(const void* first, std::size_t first_bytes, const void* second,
                 std::size_t second_bytes, const char* names) {
  const auto a = reinterpret_cast<std::uintptr_t>(first);
  const auto b = reinterpret_cast<std::uintptr_t>(second);
  if (first_bytes > 0 && second_bytes > 0 && a < b + second_bytes && b < a + first_bytes)
    throw ArgumentError(Fault::invalid_pointer, names, " overlap.");
}

void check_base(int base) {
  if (base != 0 && base != 1)
    throw ArgumentError(Fault::bad_base, "base is ", base, ", but must be 0 or 1.");
}

void check_array(const void* data, Offset size, Offset needed, const char* name) {
  check_not_negative(size, "The length of ", name);
  if (data == nullptr && (size > 0 || needed > 0))
    throw ArgumentError(Fault::null_pointer, name, " is null.");
  if (size != needed) {
    throw ArgumentError(Fault::size_mismatch, name, " has ", size, " elements, but needs ", needed,
                        ".");
  }
}

void check_fits(Offset largest, const ConstIndices& indices, const char* name) {
  if (!indices.is_wide() && largest > largest_index) {
    throw ArgumentError(Fault::size_too_large, name, " must hold ", largest,
                        ", which needs 64 bits.");
  }
}

void check_shape(const CsrPattern& pattern) {
  check_dimension(pattern.rows, "rows");
  check_dimension(pattern.columns, "columns");
  check_base(pattern.base);
  const bool has_offsets = pattern.rows > 0 || pattern.row_offsets.size() != 0;
  check_array(pattern.row_offsets, has_offsets ? pattern.rows + 1 : 0, "row_offsets");
  const bool has_room = pattern.rows > 0 && pattern.columns > 0;
  check_array(pattern.column_indices, has_room ? pattern.entries() : 0, "column_indices");
}

}  // namespace polychrome::primitives
