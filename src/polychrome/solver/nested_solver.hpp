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
               const Options& options, const Stage& stage, const Hints<Scalar>& hints = {});

  void apply(const ConstArray<Scalar>& r, const Array<Scalar>& z) const override;
  bool takes_blocks() const override { return !method_ && preconditioner_->takes_blocks(); }
  void reserve_columns(int count) const override;
  void apply_to_block(const ConstBlock<Scalar>& r, const Block<Scalar>& z,
                      const ConstBlock<Scalar>& with,
                      const Block<Wide<Scalar>>& dots) const override;
  void update_values(const Matrix<Scalar>& matrix) override;
  bool is_capturable() const override;
  std::vector<LevelSummary> levels() const override;

 private:
  void set_up(const Matrix<Scalar>& matrix, const Options& options, const Stage& stage,
              const Hints<Scalar>& hints);
  void find_held_rows(const Matrix<Scalar>& matrix);
  void apply_inside(const ConstBlock<Scalar>& r, const Block<Scalar>& z) const;
  const VectorSpace<Scalar>& inner_space() const {
    return stored_.product ? stored_.product->space() : this->space();
  }

  /// The parts may borrow the arrays of its pattern.
  std::shared_ptr<const Pattern> pattern_;
  bool holds_rows_ = false;
  std::vector<Index> held_rows_;
  StoredMatrix<Scalar> stored_;
  SharedOperator<Scalar> preconditioner_;
  std::unique_ptr<KrylovMethod<Scalar>> method_;
  Stopping stopping_;
  double absolute_tolerance_ = 0;
  /// Empty if the inner layout is the outer one.
  mutable BlockStorage<Scalar> inner_r_;
  mutable BlockStorage<Scalar> inner_z_;
};

template <class Scalar>
InverseMaker<Scalar> nested_maker(const Options& options) {
  return [options](const Matrix<Scalar>& matrix, const VectorSpace<Scalar>& space) {
    return std::make_shared<NestedSolver<Scalar>>(matrix, space, options);
  };
}

/// The smoother and the coarse solver that `options` name for a multigrid.
template <class Scalar>
NamedParts<Scalar> named_parts(const Options& options);

}  // namespace polychrome
