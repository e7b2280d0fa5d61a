// The residual as if in twice the precision, for iterative refinement (Ogita, Rump and Oishi,
// 2005).
#pragma once

#include <polychrome/linalg/matrix.hpp>

namespace polychrome {

/// Collective. Queues r = b - A x, rounded once. Vectors are in natural order.
template <class Scalar>
void exact_residual(const Matrix<Scalar>& matrix, const ConstArray<Scalar>& b,
                    const ConstArray<Scalar>& x, const Array<Scalar>& r);

}  // namespace polychrome
