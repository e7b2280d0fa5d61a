// What a caller gives for each coarse level of a multigrid hierarchy.
#pragma once

#include <optional>
#include <utility>

#include <polychrome/linalg/matrix.hpp>

namespace polychrome {

template <class Scalar>
struct CoarseLevel {
  // Default member initialisers would do, but they crash GCC 12 in nested braces.
  CoarseLevel(Matrix<Scalar> up, std::optional<Matrix<Scalar>> down = std::nullopt,
              std::optional<Matrix<Scalar>> coarse = std::nullopt)
      : prolongation(std::move(up)), restriction(std::move(down)), matrix(std::move(coarse)) {}

  /// From this level to the next finer one.
  Matrix<Scalar> prolongation;
  /// By default, the conjugate transpose of the prolongation.
  std::optional<Matrix<Scalar>> restriction;
  /// By default, restriction * finer matrix * prolongation, which follows update_values().
  std::optional<Matrix<Scalar>> matrix;
};

}  // namespace polychrome
