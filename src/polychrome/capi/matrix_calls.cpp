// The entry points for matrices.
#include <polychrome/capi/arguments.hpp>
#include <polychrome/capi/objects.hpp>

namespace polychrome::capi {
namespace {

void check_row_array(const MatrixArrays& arrays) {
  if (arrays.format == Format::csr) {
    check_indices(arrays.row_array, "row_offsets");
    if (arrays.rows == 0 && arrays.row_array.length == 0) return;
    return check_length(arrays.row_array, arrays.rows + 1, "row_offsets");
  }
  check_indices(arrays.row_array, "row_indices");
  check_length(arrays.row_array, arrays.values.length, "row_indices");
  if (arrays.row_array.type != arrays.column_indices.type) {
    throw Refusal(POLYCHROME_TYPE_MISMATCH, "row_indices and column_indices differ in type.");
  }
}

/// Collective. Checks what all ways of making a matrix take, and `check` for the rest.
template <class Check>
SharedContext check_creation(polychrome_context context, polychrome_type type,
                             const polychrome_matrix* matrix, const Check& check) {
  SharedContext owner = look_up<Context>(context);
  together(owner->comm(), [&] {
    check();
    check_scalar_type(type, "the matrix");
    check_given(matrix, "matrix");
  });
  agree(owner->comm(), type, POLYCHROME_TYPE_MISMATCH, "the type of the matrix");
  return owner;
}

void create_from_arrays(polychrome_context context, const MatrixArrays& arrays,
                        polychrome_matrix* matrix) {
  const auto owner = check_creation(context, arrays.values.type, matrix, [&] {
    check_count(arrays.rows, "rows");
    check_count(arrays.columns, "columns");
    check_index_base(arrays.base);
    check_values(arrays.values, "values");
    check_indices(arrays.column_indices, "column_indices");
    check_length(arrays.column_indices, arrays.values.length, "column_indices");
    check_row_array(arrays);
  });
  agree(owner->comm(), static_cast<int>(arrays.format), POLYCHROME_BAD_VALUE, "CSR or COO");
  hand_out(make_matrix(owner, arrays), matrix);
}

void check_has_entries(const MatrixUser& user) {
  if (user.has_entries) return;
  throw Refusal(POLYCHROME_UNSUPPORTED, "The matrix is an operator callback, and has no entries.");
}

}  // namespace

void check_update(const MatrixUser& user, const polychrome_array& values) {
  together(user.context->comm(), [&] {
    check_has_entries(user);
    check_values(values, user.info.type, user.info.entries, "values");
  });
}

void check_and_update(MatrixUser& user, const polychrome_array& values) {
  check_update(user, values);
  user.update_values(values);
}

}  // namespace polychrome::capi

using namespace polychrome::capi;

polychrome_status polychrome_matrix_create_csr(polychrome_context context, int64_t rows,
                                               int64_t columns, int base,
                                               polychrome_array row_offsets,
                                               polychrome_array column_indices,
                                               polychrome_array values, polychrome_matrix* matrix) {
  const MatrixArrays arrays{Format::csr, rows, columns, base, row_offsets, column_indices, values};
  return guard(
      POLYCHROME_CALL(context, rows, columns, base, row_offsets, column_indices, values, matrix),
      [&] { create_from_arrays(context, arrays, matrix); });
}

polychrome_status polychrome_matrix_create_coo(polychrome_context context, int64_t rows,
                                               int64_t columns, int base,
                                               polychrome_array row_indices,
                                               polychrome_array column_indices,
                                               polychrome_array values, polychrome_matrix* matrix) {
  const MatrixArrays arrays{Format::coo, rows, columns, base, row_indices, column_indices, values};
  return guard(
      POLYCHROME_CALL(context, rows, columns, base, row_indices, column_indices, values, matrix),
      [&] { create_from_arrays(context, arrays, matrix); });
}

polychrome_status polychrome_matrix_create_operator(polychrome_context context, int64_t rows,
                                                    polychrome_type type, polychrome_memory memory,
                                                    polychrome_apply_callback apply,
                                                    void* user_data, polychrome_matrix* matrix) {
  return guard(POLYCHROME_CALL(context, rows, type, memory, apply, user_data, matrix), [&] {
    const auto owner = check_creation(context, type, matrix, [&] {
      check_count(rows, "rows");
      check_memory(memory, "the callback");
      check_given(apply, "apply");
    });
    hand_out(make_operator(owner, rows, type, {memory, apply, user_data}), matrix);
  });
}

polychrome_status polychrome_matrix_read(polychrome_context context, const char* path,
                                         polychrome_type type, polychrome_matrix* matrix) {
  return guard(POLYCHROME_CALL(context, path, type, matrix), [&] {
    const auto owner = check_creation(context, type, matrix, [&] { check_given(path, "path"); });
    hand_out(read_matrix(owner, path, type), matrix);
  });
}

polychrome_status polychrome_matrix_destroy(polychrome_matrix matrix) {
  return guard(POLYCHROME_CALL(matrix), [&] { destroy<AnyMatrix>(matrix); });
}

polychrome_status polychrome_matrix_get_info(polychrome_matrix matrix,
                                             polychrome_matrix_info* info) {
  return guard(POLYCHROME_CALL(matrix, info), [&] {
    const auto self = look_up<AnyMatrix>(matrix);
    check_given(info, "info");
    *info = self->info;
  });
}

polychrome_status polychrome_matrix_update_values(polychrome_matrix matrix,
                                                  polychrome_array values) {
  return guard(POLYCHROME_CALL(matrix, values),
               [&] { check_and_update(*look_up<AnyMatrix>(matrix), values); });
}

polychrome_status polychrome_matrix_multiply(polychrome_matrix matrix, const void* alpha,
                                             polychrome_array x, const void* beta,
                                             polychrome_array y) {
  return guard(POLYCHROME_CALL(matrix, alpha, x, beta, y), [&] {
    const auto self = look_up<AnyMatrix>(matrix);
    together(self->context->comm(), [&] {
      check_has_entries(*self);
      check_host_value(alpha, "alpha");
      check_host_value(beta, "beta");
      check_values(x, self->info.type, self->info.columns, "x");
      check_values(y, self->info.type, self->info.rows, "y");
      check_apart(x, y, "x and y");
      if (x.memory == POLYCHROME_HOST || y.memory == POLYCHROME_HOST) self->context->check_queued();
      self->reserve(x, y);
    });
    self->multiply(alpha, x, beta, y);
  });
}
