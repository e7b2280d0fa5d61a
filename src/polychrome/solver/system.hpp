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

/// What the caller gives for the preconditioner. At most one is set.
template <class Scalar>
struct Hints {
  LinearMap<Scalar> preconditioner = {};
  std::optional<std::vector<CoarseLevel<Scalar>>> levels = std::nullopt;
  std::optional<NearNullspace<Scalar>> nullspace = std::nullopt;
  /// To make the preconditioner from, in place of the system's.
  std::optional<Matrix<Scalar>> matrix = std::nullopt;
  std::optional<SaddlePoint<Scalar>> saddle_point = std::nullopt;
  std::optional<EdgeElements<Scalar>> edges = std::nullopt;

  Preconditioning given() const {
    if (preconditioner) return Preconditioning::user;
    if (nullspace) return Preconditioning::amg;
    if (saddle_point) return Preconditioning::schur;
    if (edges) return Preconditioning::ams;
    return levels ? Preconditioning::multigrid : Preconditioning::automatic;
  }

  /// The cycle may then be unsymmetric.
  bool has_own_restriction() const {
    return levels && std::ranges::any_of(*levels, [](const CoarseLevel<Scalar>& level) {
             return level.restriction.has_value();
           });
  }
};

/// It has a matrix or a product.
template <class Scalar>
struct System {
  Execution exec;
  RowPartition partition;
  std::optional<Matrix<Scalar>> matrix;
  LinearMap<Scalar> product;
  Hints<Scalar> hints;

  /// What the preconditioner is made from, or null.
  const Matrix<Scalar>* preconditioner_matrix() const {
    return hints.matrix ? &*hints.matrix : matrix ? &*matrix : nullptr;
  }
};

template <class Scalar>
void check_square(const Matrix<Scalar>& matrix) {
  if (matrix.is_square()) return;
  throw CollectiveError(message("A solver needs a square matrix, with as many columns as rows on ",
                                "each rank. This one is ", matrix.partition().global_rows(), " x ",
                                matrix.column_partition().global_rows(), "."));
}

/// Checks a separate matrix for the preconditioner, and moves it to the system's instance.
template <class Scalar>
System<Scalar> with_checked_hints(System<Scalar> system) {
  std::optional<Matrix<Scalar>>& matrix = system.hints.matrix;
  if (!matrix) return system;
  system.partition.comm().all_or_none([&] {
    check_square(*matrix);
    check_same_shares(matrix->partition(), "rows of the preconditioner's matrix", system.partition,
                      "rows of the system");
  });
  matrix = matrix->on(system.exec).refreshed();
  return system;
}

template <class Scalar>
System<Scalar> system_of(const Matrix<Scalar>& matrix, Hints<Scalar> hints = {}) {
  check_square(matrix);
  return with_checked_hints<Scalar>(
      {matrix.exec(), matrix.partition(), matrix, {}, std::move(hints)});
}

template <class Scalar>
System<Scalar> system_of(const MatrixFree<Scalar>& matrix, Hints<Scalar> hints) {
  matrix.comm.all_or_none([&] {
    if (matrix.rows < 0) throw Error(message("The operator has ", matrix.rows, " rows."));
    if (!matrix.apply) throw Error("The operator has no function to apply.");
  });
  return with_checked_hints<Scalar>(
      {matrix.exec, RowPartition(matrix.comm, matrix.rows), {}, matrix.apply, std::move(hints)});
}

/// Collective. The options, which are checked, naming the preconditioner that the caller has
/// `given`.
Options settle(const Communicator& comm, Options options, Preconditioning given, bool has_entries);

}  // namespace polychrome
