// What a caller may tell a solver of the structure of its system.
#pragma once

#include <optional>

#include <polychrome/linalg/matrix.hpp>

namespace polychrome {

/// For `schur`. The solver finds for itself what is left out.
template <class Scalar>
struct SaddlePoint {
  /// For each of this rank's rows: 0 for a primal unknown, such as a velocity, and 1 for a
  /// multiplier, such as a pressure.
  ConstArray<int> fields = {};
  /// Near to any multiple of the Schur complement, as a pressure mass matrix is. Each rank has the
  /// rows of its own multipliers, which are numbered among themselves, in their order.
  std::optional<Matrix<Scalar>> schur_complement = std::nullopt;
};

/// For `ams`: the mesh of lowest-order edge elements.
template <class Scalar>
struct EdgeElements {
  /// A row for each edge, with -1 at the node where it starts and 1 where it ends. Each rank has
  /// the rows that it has of the matrix, and any share of the nodes.
  Matrix<Scalar> gradient;
  /// Node by node over that share: x, y, z, x, y, z, ...
  ConstArray<Real<Scalar>> coordinates;
  /// 2 or 3.
  int dimensions = 3;
};

}  // namespace polychrome
