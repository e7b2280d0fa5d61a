// What the objects behind the handles share, where the scalar type is in sight.
#pragma once

#include <polychrome/capi/staging.hpp>
#include <polychrome/linalg/matrix.hpp>

namespace polychrome::capi {

/// Collective.
template <class Scalar>
ConstArray<Scalar> values_to_keep(const Context& context, const polychrome_array& values) {
  ConstArray<Scalar> kept;
  together(context.comm(), [&] { kept = borrow_or_copy<Scalar>(context.queue().exec, values); });
  return kept;
}

inline IndexArray indices_to_keep(const Execution& exec, const polychrome_array& indices) {
  if (indices.type == POLYCHROME_INT32) return borrow_or_copy<std::int32_t>(exec, indices);
  return borrow_or_copy<std::int64_t>(exec, indices);
}

/// The object behind a matrix's handle.
template <class Scalar>
std::shared_ptr<AnyMatrix> to_object(const SharedContext& context, const Matrix<Scalar>& matrix);

}  // namespace polychrome::capi
