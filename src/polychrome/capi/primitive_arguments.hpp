// The arguments of the primitives, from their C forms to their C++ ones. Only what C++ cannot see
// is checked here: enums, types, where an array lies, and that two descriptions agree.
#pragma once

#include <polychrome/capi/staging.hpp>
#include <polychrome/primitives/bsr.hpp>
#include <polychrome/primitives/coo.hpp>
#include <polychrome/primitives/dense.hpp>
#include <polychrome/primitives/faults.hpp>
#include <polychrome/primitives/scatter.hpp>
#include <polychrome/primitives/triangular.hpp>

namespace polychrome::capi {

// Enums. Each of C's has the numbers 1 and 2.

template <class Enum>
Enum one_of(int given, Enum first, Enum second, const char* name) {
  if (given == 1 || given == 2) return given == 1 ? first : second;
  throw Refusal(POLYCHROME_BAD_ENUM, "The ", name, " is ", given, ", which is no polychrome_", name,
                ".");
}

inline primitives::Format from_c(polychrome_format format) {
  return one_of(format, primitives::Format::csr, primitives::Format::csc, "format");
}

inline primitives::Order from_c(polychrome_order order) {
  return one_of(order, primitives::Order::row_major, primitives::Order::column_major, "order");
}

inline primitives::Triangle from_c(polychrome_triangle triangle) {
  return one_of(triangle, primitives::Triangle::lower, primitives::Triangle::upper, "triangle");
}

inline primitives::Diagonal from_c(polychrome_diagonal diagonal) {
  return one_of(diagonal, primitives::Diagonal::stored, primitives::Diagonal::unit, "diagonal");
}

// Arrays

/// Nothing is staged for a primitive, so the kernels must be able to use the array as it is.
inline void check_in_place(const polychrome_array& array, const char* name) {
  if (array.length == 0) return;
  if (POLYCHROME_GPU && array.memory != POLYCHROME_DEVICE) {
    throw Refusal(POLYCHROME_INVALID_POINTER, name, " must be in device memory.");
  }
  if (!is_aligned(array.data, size_of(array.type))) {
    throw Refusal(POLYCHROME_INVALID_POINTER, "The data of ", name, " is not aligned to ",
                  size_of(array.type), " bytes.");
  }
}

inline primitives::Indices indices_of(const polychrome_array& array, const char* name) {
  check_indices(array, name);
  check_in_place(array, name);
  void* const data = output_of(array);
  if (array.type == POLYCHROME_INT32) return {static_cast<std::int32_t*>(data), array.length};
  return {static_cast<std::int64_t*>(data), array.length};
}

inline primitives::Indices permutation_of(const polychrome_array* permutation) {
  return permutation == nullptr ? primitives::Indices() : indices_of(*permutation, "permutation");
}

template <class Span>
Span elements_of(const polychrome_array& array, const char* name) {
  check_elements(array, name);
  check_in_place(array, name);
  return {output_of(array), array.length, size_of(array.type)};
}

inline primitives::Workspace workspace_of(const polychrome_array* workspace) {
  if (workspace == nullptr) return {};
  return {elements_of<primitives::Elements>(*workspace, "workspace").data, size_of(*workspace)};
}

struct Named {
  const polychrome_array& array;
  const char* name;
};

/// Calls `work` with a View of each array. They hold scalars of one type.
template <class Work, class... Others>
void with_values(const Work& work, const Named& first, const Others&... others) {
  for (const Named& named : {first, others...}) {
    check_values(named.array, named.name);
    check_same_type(named.array, first.array.type, named.name, first.name);
    check_in_place(named.array, named.name);
  }
  for_scalar(first.array.type, [&](auto zero) {
    using Scalar = decltype(zero);
    work(view_in_place<Scalar>(first.array), view_in_place<Scalar>(others.array)...);
  });
}

template <class View>
using ScalarOf = typename std::decay_t<View>::value_type;

/// One host value, of the type of `values`.
template <class Scalar>
Scalar value_like(const Array<Scalar>& /*values*/, const void* value, const char* name) {
  check_host_value(value, name);
  return read_scalar<Scalar>(value);
}

/// Gives one integer to the caller: by on_host() if it is wanted there, or by on_device(element).
/// One that does not fit its type becomes -1.
template <class OnHost, class OnDevice>
void deliver(const polychrome_array& answer, const char* name, const OnHost& on_host,
             const OnDevice& on_device) {
  check_indices(answer, name);
  check_length(answer, 1, name);
  if (answer.memory == POLYCHROME_DEVICE) return on_device(indices_of(answer, name));
  const Offset number = on_host();
  if (answer.type == POLYCHROME_INT64) {
    *static_cast<std::int64_t*>(output_of(answer)) = number;
  } else {
    *static_cast<std::int32_t*>(output_of(answer)) =
        number > INT32_MAX ? -1 : static_cast<std::int32_t>(number);
  }
}

// Matrices

/// The description, once it is known to be there and to have a size.
template <class Matrix>
const Matrix& described(const Matrix* matrix, const char* name) {
  check_given(matrix, name);
  primitives::check_dimension(matrix->rows, "rows");
  primitives::check_dimension(matrix->columns, "columns");
  return *matrix;
}

template <class First, class Second>
void check_same_size(const First* first, const char* first_name, const Second* second,
                     const char* second_name) {
  const First& a = described(first, first_name);
  const Second& b = described(second, second_name);
  if (a.rows == b.rows && a.columns == b.columns) return;
  throw Refusal(POLYCHROME_SIZE_MISMATCH, first_name, " is ", a.rows, " by ", a.columns, ", but ",
                second_name, " is ", b.rows, " by ", b.columns, ".");
}

inline void check_same_base(int input, int output) {
  if (input == output) return;
  throw Refusal(POLYCHROME_BAD_VALUE, "The input has base ", input, ", and the output base ",
                output, ", but both must be 0 or both 1.");
}

inline bool is_csr(const polychrome_sparse& matrix) {
  return from_c(matrix.format) == primitives::Format::csr;
}

inline polychrome_sparse as_csr(const polychrome_sparse& matrix) {
  if (is_csr(matrix)) return matrix;
  throw Refusal(POLYCHROME_UNSUPPORTED, "This call takes CSR, and not CSC.");
}

/// The lines of a CSC matrix are the rows of its transpose.
template <class Pattern = primitives::CsrPattern>
Pattern lines_of(const polychrome_sparse& matrix) {
  const bool by_rows = is_csr(matrix);
  return {by_rows ? matrix.rows : matrix.columns, by_rows ? matrix.columns : matrix.rows,
          indices_of(matrix.offsets, "offsets"), indices_of(matrix.indices, "indices"),
          matrix.base};
}

template <class Pattern = primitives::MutableCooPattern>
Pattern triplets_of(const polychrome_coo& matrix) {
  return {matrix.rows, matrix.columns, indices_of(matrix.row_indices, "row_indices"),
          indices_of(matrix.column_indices, "column_indices"), matrix.base};
}

inline primitives::BlockFormat block_format_of(const polychrome_bsr& matrix) {
  return {matrix.block_size, from_c(matrix.order), matrix.base};
}

inline primitives::BsrPattern blocks_of(const polychrome_bsr& matrix) {
  return {matrix.rows, matrix.columns, indices_of(matrix.offsets, "bsr.offsets"),
          indices_of(matrix.indices, "bsr.indices"), block_format_of(matrix)};
}

template <class Value>
primitives::DenseMatrix<Value> dense_of(const polychrome_dense& matrix,
                                        const Array<std::remove_const_t<Value>>& values) {
  return {{matrix.rows, matrix.columns, from_c(matrix.order), matrix.leading_dimension}, values};
}

template <class Value>
primitives::CompressedMatrix<Value> compressed_of(const polychrome_sparse& matrix,
                                                  const Array<std::remove_const_t<Value>>& values) {
  return {from_c(matrix.format), indices_of(matrix.offsets, "offsets"),
          indices_of(matrix.indices, "indices"), values, matrix.base};
}

inline polychrome_status status_of(primitives::Fault fault) {
  using primitives::Fault;
  switch (fault) {
    case Fault::null_pointer:
      return POLYCHROME_NULL_POINTER;
    case Fault::invalid_pointer:
      return POLYCHROME_INVALID_POINTER;
    case Fault::negative_size:
      return POLYCHROME_NEGATIVE_SIZE;
    case Fault::size_mismatch:
      return POLYCHROME_SIZE_MISMATCH;
    case Fault::size_too_large:
      return POLYCHROME_SIZE_TOO_LARGE;
    case Fault::bad_block_size:
      return POLYCHROME_BAD_BLOCK_SIZE;
    case Fault::bad_block_count:
      return POLYCHROME_BAD_BLOCK_COUNT;
    case Fault::bad_leading_dimension:
      return POLYCHROME_BAD_LEADING_DIMENSION;
    case Fault::small_workspace:
      return POLYCHROME_SMALL_WORKSPACE;
    case Fault::bad_base:
    case Fault::bad_value:
      break;
  }
  return POLYCHROME_BAD_VALUE;
}

}  // namespace polychrome::capi
