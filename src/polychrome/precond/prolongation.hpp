// The values of the prolongation in smoothed aggregation (Vanek, Mandel and Brezina, 1996).
#pragma once

#include <polychrome/linalg/matrix.hpp>
#include <polychrome/precond/coarsening.hpp>
#include <polychrome/precond/near_nullspace.hpp>

namespace polychrome::amg {

/// Collective. Checks the caller's vectors, and returns their values row by row.
template <class Scalar>
Array<Scalar> interleave(const Matrix<Scalar>& matrix, const NearNullspace<Scalar>& nullspace);

/// Collective. `vectors` holds `count` values for each row, and becomes the coarse vectors that the
/// result maps to them. The columns of an aggregate are orthonormal, or zero where the vectors
/// depend on each other there. With no vectors, every entry is 1.
template <class Scalar>
Matrix<Scalar> tentative_prolongation(const std::shared_ptr<const Pattern>& pattern, int count,
                                      Array<Scalar>& vectors);

/// The values of I - damping * A / diagonal, for joined `rows` whose entries have been moved to the
/// diagonal where `kept` has no_index. Those between different `unknowns` are left out.
template <class Scalar>
void write_jacobi_step(const Execution& exec, const Csr<Scalar>& rows,
                       const ConstArray<Scalar>& diagonal, const Index* kept,
                       const Unknowns& unknowns, double damping, Scalar* values);

}  // namespace polychrome::amg
