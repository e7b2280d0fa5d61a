// The entry points for assembly.
#include <polychrome/capi/arguments.hpp>
#include <polychrome/capi/objects.hpp>

namespace polychrome::capi {
namespace {

void create_assembler(polychrome_context context, polychrome_type type,
                      const AssemblyIndices& indices, polychrome_assembler* assembler) {
  const SharedContext owner = look_up<Context>(context);
  const auto& columns = indices.column_indices;
  together(owner->comm(), [&] {
    check_count(indices.rows, "rows");
    check_scalar_type(type, "the assembler");
    check_index_base(indices.base);
    check_indices(indices.row_indices, columns ? "row_indices" : "indices");
    if (columns) {
      check_indices(*columns, "column_indices");
      check_length(*columns, indices.row_indices.length, "column_indices");
    }
    check_given(assembler, "assembler");
  });
  agree(owner->comm(), type, POLYCHROME_TYPE_MISMATCH, "the type of the assembler");
  agree(owner->comm(), columns ? 1 : 0, POLYCHROME_BAD_VALUE, "a vector or a matrix");
  hand_out(make_assembler(owner, type, indices), assembler);
}

void check_arrays(AnyAssembler& self, const polychrome_array& values, const polychrome_array& sums,
                  const char* name_of_sums) {
  check_values(values, self.type, self.contributions, "values");
  check_values(sums, self.type, self.size, name_of_sums);
  check_apart(values, sums, "The two arrays");
  self.reserve(values, sums);
}

}  // namespace
}  // namespace polychrome::capi

using namespace polychrome::capi;

polychrome_status polychrome_assembler_create_vector(polychrome_context context, int64_t rows,
                                                     polychrome_type type, int base,
                                                     polychrome_array indices,
                                                     polychrome_assembler* assembler) {
  return guard(POLYCHROME_CALL(context, rows, type, base, indices, assembler), [&] {
    create_assembler(context, type, {rows, base, indices, std::nullopt}, assembler);
  });
}

polychrome_status polychrome_assembler_create_matrix(polychrome_context context, int64_t rows,
                                                     polychrome_type type, int base,
                                                     polychrome_array row_indices,
                                                     polychrome_array column_indices,
                                                     polychrome_assembler* assembler) {
  return guard(
      POLYCHROME_CALL(context, rows, type, base, row_indices, column_indices, assembler), [&] {
        create_assembler(context, type, {rows, base, row_indices, column_indices}, assembler);
      });
}

polychrome_status polychrome_assembler_destroy(polychrome_assembler assembler) {
  return guard(POLYCHROME_CALL(assembler), [&] { destroy<AnyAssembler>(assembler); });
}

polychrome_status polychrome_assembler_get_size(polychrome_assembler assembler, int64_t* size) {
  return guard(POLYCHROME_CALL(assembler, size), [&] {
    const auto self = look_up<AnyAssembler>(assembler);
    check_given(size, "size");
    *size = self->size;
  });
}

polychrome_status polychrome_assembler_assemble(polychrome_assembler assembler,
                                                polychrome_array values, polychrome_array sums) {
  return guard(POLYCHROME_CALL(assembler, values, sums), [&] {
    const auto self = look_up<AnyAssembler>(assembler);
    together(self->context->comm(), [&] { check_arrays(*self, values, sums, "sums"); });
    self->assemble(values, sums);
  });
}

polychrome_status polychrome_assembler_gather(polychrome_assembler assembler, polychrome_array x,
                                              polychrome_array values) {
  return guard(POLYCHROME_CALL(assembler, x, values), [&] {
    const auto self = look_up<AnyAssembler>(assembler);
    together(self->context->comm(), [&] {
      if (self->is_for_matrix)
        throw Refusal(POLYCHROME_UNSUPPORTED, "The assembler is for a matrix.");
      check_arrays(*self, values, x, "x");
    });
    self->gather(x, values);
  });
}

polychrome_status polychrome_matrix_create_assembled(polychrome_assembler assembler,
                                                     polychrome_array sums,
                                                     polychrome_matrix* matrix) {
  return guard(POLYCHROME_CALL(assembler, sums, matrix), [&] {
    const auto self = look_up<AnyAssembler>(assembler);
    together(self->context->comm(), [&] {
      if (!self->is_for_matrix)
        throw Refusal(POLYCHROME_UNSUPPORTED, "The assembler is for a vector.");
      check_values(sums, self->type, self->size, "sums");
      check_given(matrix, "matrix");
    });
    hand_out(self->make_matrix(sums), matrix);
  });
}
