// The assemblers behind the handles, for each scalar type.
#include <polychrome/capi/typed_objects.hpp>
#include <polychrome/linalg/assembler.hpp>

namespace polychrome::capi {
namespace {

template <class Scalar>
class TypedAssembler final : public AnyAssembler {
 public:
  /// Collective.
  TypedAssembler(const SharedContext& owner, const AssemblyIndices& given) {
    context = owner;
    type = type_of<Scalar>;
    is_for_matrix = given.column_indices.has_value();
    contributions = given.row_indices.length;
    const Execution& exec = context->queue().exec;
    IndexArray rows;
    IndexArray columns;
    together(context->comm(), [&] {
      rows = indices_to_keep(exec, given.row_indices);
      if (given.column_indices) columns = indices_to_keep(exec, *given.column_indices);
    });
    const auto count = static_cast<Index>(given.rows);
    size = is_for_matrix
               ? matrix_.emplace(context->comm(), count, rows, columns, exec, given.base).entries()
               : vector_.emplace(context->comm(), count, rows, exec, given.base).rows();
  }

  void reserve(const polychrome_array& values, const polychrome_array& sums) override {
    forward_.reserve(values, sums);
    if (vector_) backward_.reserve(sums, values);
  }

  void assemble(const polychrome_array& values, const polychrome_array& sums) override {
    forward_.run(context->queue().exec, values, sums, false,
                 [&](const Array<Scalar>& in, const Array<Scalar>& out) {
                   if (matrix_) return matrix_->assemble(in, out);
                   vector_->assemble(in, out);
                 });
  }

  void gather(const polychrome_array& x, const polychrome_array& values) override {
    backward_.run(
        context->queue().exec, x, values, false,
        [&](const Array<Scalar>& in, const Array<Scalar>& out) { vector_->gather(in, out); });
  }

  std::shared_ptr<AnyMatrix> make_matrix(const polychrome_array& sums) const override {
    return to_object(context, matrix_->matrix(values_to_keep<Scalar>(*context, sums)));
  }

 private:
  /// One of the two.
  std::optional<VectorAssembler<Scalar>> vector_;
  std::optional<MatrixAssembler<Scalar>> matrix_;
  StagedVectors<Scalar> forward_;
  StagedVectors<Scalar> backward_;
};

}  // namespace

std::shared_ptr<AnyAssembler> make_assembler(const SharedContext& context, polychrome_type type,
                                             const AssemblyIndices& indices) {
  return for_scalar<std::shared_ptr<AnyAssembler>>(type, [&](auto zero) {
    return std::make_shared<TypedAssembler<decltype(zero)>>(context, indices);
  });
}

}  // namespace polychrome::capi
