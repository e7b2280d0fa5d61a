// What a Solver is made from, checked.
#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include <polychrome/solver/solver.hpp>

namespace polychrome {

template <class Scalar>
inline constexpr bool is_single = std::is_same_v<Real<Scalar>, float>;

/// It has a matrix or a product.
template <class Scalar>
struct System {
  Execution exec;
  RowPartition partition;
  std::optional<Matrix<Scalar>> matrix;
  LinearMap<Scalar> product;
  LinearMap<Scalar> preconditioner;
  std::optional<std::vector<CoarseLevel<Scalar>>> levels;
  std::optional<NearNullspace<Scalar>> nullspace = std::nullopt;

  Preconditioning given() const {
    if (preconditioner) return Preconditioning::user;
    if (nullspace) return Preconditioning::amg;
    return levels ? Preconditioning::multigrid : Preconditioning::automatic;
  }

  /// The cycle may then be unsymmetric.
  bool has_own_restriction() const {
    return levels &&
           std::any_of(levels->begin(), levels->end(), [](const CoarseLevel<Scalar>& level) {
             return level.restriction.has_value();
           });
  }
};

template <class Scalar>
System<Scalar> system_of(const Matrix<Scalar>& matrix, LinearMap<Scalar> preconditioner,
                         std::optional<std::vector<CoarseLevel<Scalar>>> levels = std::nullopt) {
  if (!matrix.is_square()) {
    throw CollectiveError(
        message("A solver needs a square matrix, with as many columns as rows on ",
                "each rank. This one is ", matrix.partition().global_rows(), " x ",
                matrix.column_partition().global_rows(), "."));
  }
  return {matrix.exec(),    matrix.partition(), matrix, {}, std::move(preconditioner),
          std::move(levels)};
}

template <class Scalar>
System<Scalar> system_of(const Matrix<Scalar>& matrix, const NearNullspace<Scalar>& nullspace) {
  System<Scalar> system = system_of(matrix, LinearMap<Scalar>());
  system.nullspace = nullspace;
  return system;
}

template <class Scalar>
System<Scalar> system_of(const MatrixFree<Scalar>& matrix, LinearMap<Scalar> preconditioner) {
  matrix.comm.all_or_none([&] {
    if (matrix.rows < 0) throw Error(message("The operator has ", matrix.rows, " rows."));
    if (!matrix.apply) throw Error("The operator has no function to apply.");
  });
  return {matrix.exec,
          RowPartition(matrix.comm, matrix.rows),
          {},
          matrix.apply,
          std::move(preconditioner),
          {}};
}

/// Collective. The options, checked, and naming the preconditioner that the caller has `given`.
Options settle(const Communicator& comm, Options options, Preconditioning given, bool has_entries);

}  // namespace polychrome
