// HPCG's model problem: the 27-point stencil on a grid, generated on the device.
#pragma once

#include <polychrome/gallery/grid.hpp>
#include <polychrome/linalg/matrix.hpp>

namespace polychrome::gallery {

/// Collective. 26 on the diagonal and -1 for each neighbour, with each rank's points numbered after
/// the last rank's. A `perturbation` in (0, 1] shrinks each -1 by a random share up to that much;
/// the matrix stays symmetric and positive definite.
Matrix<double> stencil_matrix(const Execution& exec, const Communicator& comm, const Grid& grid,
                              double perturbation = 0);

/// 27 less each row's length: the unperturbed matrix times a vector of ones.
Array<double> stencil_rhs(const Matrix<double>& matrix);

/// Collective. Checks every row of an unperturbed matrix, its halo and its right-hand side, if that
/// is not empty, against the definition. Throws on a mismatch.
void check_stencil(const Matrix<double>& matrix, const Grid& grid, const ConstArray<double>& rhs);

}  // namespace polychrome::gallery
