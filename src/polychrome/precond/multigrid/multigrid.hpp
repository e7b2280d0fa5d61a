// Multigrid over the caller's levels. Unless other parts are named, it takes one SYMGS step before
// and one after each coarse correction.
#pragma once

#include <polychrome/backend/graph_capture.hpp>
#include <polychrome/precond/coarse_level.hpp>
#include <polychrome/precond/multigrid/cycle.hpp>
#include <polychrome/precond/relaxation/gauss_seidel.hpp>

namespace polychrome {

template <class Scalar>
class Multigrid final : public LinearOperator<Scalar> {
 public:
  /// The coarsest level is inverted if it has at most this many rows in all, and gets this many
  /// SYMGS steps otherwise.
  static constexpr GlobalIndex most_inverted_rows = 512;
  static constexpr int coarsest_steps = 8;

  /// Collective. `finest` was made from `matrix`, and `coarse` runs from fine to coarse. The cycle
  /// is Hermitian if the matrices are, and each restriction is a real multiple of the default one.
  Multigrid(const Matrix<Scalar>& matrix, const OrderedMatrix<Scalar>& finest,
            const std::vector<CoarseLevel<Scalar>>& coarse, RowOrder order,
            NamedParts<Scalar> parts = {});

  void apply(const ConstArray<Scalar>& r, const Array<Scalar>& z) const override;
  /// Repeats the Galerkin products, down to the first level whose matrix the caller gave.
  void update_values(const Matrix<Scalar>& matrix) override;
  void update_shared_values(const Matrix<Scalar>& matrix) override;
  bool is_capturable() const override { return this->comm().size() == 1 && parts_.are_capturable; }

 private:
  class Galerkin;

  /// A smoothed level.
  struct Level {
    std::shared_ptr<OrderedMatrix<Scalar>> matrix;
    /// Null if the smoother is a named one.
    std::shared_ptr<SymmetricGaussSeidel<Scalar>> sweeps;
  };

  void add_smoothed_level(const Matrix<Scalar>& matrix, const OrderedMatrix<Scalar>& ordered);
  /// Returns the new level's matrix.
  Matrix<Scalar> add_level(const Matrix<Scalar>& fine, const CoarseLevel<Scalar>& level,
                           RowOrder order, bool is_coarsest);
  void set_up_coarse_solver(const Matrix<Scalar>& matrix, RowOrder order);
  void update_smoother(std::size_t level, const Matrix<Scalar>& matrix);

  NamedParts<Scalar> parts_;
  std::vector<Level> levels_;
  /// The products that lead from the finest matrix to those that follow it.
  std::vector<std::shared_ptr<const Galerkin>> products_;
  /// Gives the coarse solver the new values of its level.
  std::function<SharedOperator<Scalar>(const Matrix<Scalar>&)> update_coarse_solver_;
  Cycle<Scalar> cycle_;
  mutable GraphCapture capture_;
};

}  // namespace polychrome
