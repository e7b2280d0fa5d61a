// The vectors that a matrix maps to nearly zero, which algebraic multigrid keeps on every level.
#pragma once

#include <vector>

#include <polychrome/linalg/matrix.hpp>

namespace polychrome {

template <class Scalar>
struct NearNullspace {
  static constexpr int most_vectors = 16;

  /// Each has this rank's rows. Boundary conditions need not be met.
  std::vector<ConstArray<Scalar>> vectors;
  /// The unknowns at each node, if the option block_size is 0. Otherwise 0.
  int block_size = 0;
};

/// Collective. The translations and rotations of a body in 2 or 3 dimensions. Like the unknowns,
/// `coordinates` go node by node over this rank's nodes: x, y, z, x, y, z, ...
template <class Scalar = double>
NearNullspace<Scalar> rigid_body_modes(const Communicator& comm,
                                       const ConstArray<Real<Scalar>>& coordinates, int dimensions,
                                       const Execution& exec = {});

/// Collective. The vectors one after another. Throws unless they suit the matrix.
template <class Scalar>
Array<Wide<Scalar>> checked_vectors(const Matrix<Scalar>& matrix,
                                    const NearNullspace<Scalar>& nullspace);

}  // namespace polychrome
