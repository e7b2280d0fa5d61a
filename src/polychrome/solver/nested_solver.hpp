// A method inside another: a preconditioner, alone or under a Krylov method, on another's vectors.
#pragma once

#include <polychrome/precond/multigrid/cycle.hpp>
#include <polychrome/solver/recipe.hpp>

namespace polychrome {

/// It has no fallback, and an inner solve that stops short is no error.
template <class Scalar>
class NestedSolver final : public LinearOperator<Scalar> {
 public:
  /// Collective. `options` name the preconditioner, and the Krylov method if there is to be one.
  NestedSolver(const Matrix<Scalar>& matrix, const VectorSpace<Scalar>& vectors,
               const Options& options);
  /// Collective. The stage's preconditioner alone.
  NestedSolver(const Matrix<Scalar>& matrix, const VectorSpace<Scalar>& vectors,
               const Options& options, const Stage& stage);

  void apply(const ConstArray<Scalar>& r, const Array<Scalar>& z) const override;
  void update_values(const Matrix<Scalar>& matrix) override;
  bool is_capturable() const override;
  std::vector<LevelSummary> levels() const override;

 private:
  void set_up(const Matrix<Scalar>& matrix, const Options& options, const Stage& stage);
  void find_held_rows(const Matrix<Scalar>& matrix);
  void solve(const ConstArray<Scalar>& r, const Array<Scalar>& z) const;
  const VectorSpace<Scalar>& inner_space() const {
    return stored_.product ? stored_.product->space() : this->space();
  }

  bool holds_rows_ = false;
  std::vector<Index> held_rows_;
  StoredMatrix<Scalar> stored_;
  SharedOperator<Scalar> preconditioner_;
  std::unique_ptr<KrylovMethod<Scalar>> method_;
  Stopping stopping_;
  double absolute_tolerance_ = 0;
  /// Empty if the inner layout is the outer one.
  Array<Scalar> inner_r_;
  Array<Scalar> inner_z_;
};

/// The smoother and the coarse solver that `options` name for a multigrid.
template <class Scalar>
NamedParts<Scalar> named_parts(const Options& options);

}  // namespace polychrome
