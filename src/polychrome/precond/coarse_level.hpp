// What a caller gives for each coarse level of a multigrid hierarchy.
#pragma once

#include <optional>

#include <polychrome/linalg/matrix.hpp>

namespace polychrome {

template <class Scalar>
struct CoarseLevel {
  /// From this level to the next finer one.
  Matrix<Scalar> prolongation;
  /// By default, the conjugate transpose of the prolongation.
  std::optional<Matrix<Scalar>> restriction = std::nullopt;
  /// By default, restriction * finer matrix * prolongation, which follows update_values().
  std::optional<Matrix<Scalar>> matrix = std::nullopt;
};

}  // namespace polychrome
