// The transfer between two multigrid levels by any pair of sparse matrices.
#pragma once

#include <polychrome/linalg/product.hpp>
#include <polychrome/parallel/loops.hpp>
#include <polychrome/precond/multigrid/injection.hpp>

namespace polychrome {

/// Collective. The injection of a level into itself, whose restriction is the whole residual.
template <class Scalar>
Injection<Scalar> whole_residual(const OrderedMatrix<Scalar>& matrix) {
  Array<Index> rows;
  matrix.comm().all_or_none([&] {
    rows = tabulate<Index>(matrix.exec(), "polychrome::transfer::rows", matrix.rows(), IndexMap());
  });
  return {matrix, matrix, rows};
}

template <class Scalar>
class MatrixTransfer final : public LevelTransfer<Scalar> {
 public:
  /// Collective.
  MatrixTransfer(const OrderedMatrix<Scalar>& fine, const VectorSpace<Scalar>& coarse,
                 const Matrix<Scalar>& prolongation, const Matrix<Scalar>& restriction)
      : whole_residual_(whole_residual(fine)),
        prolongation_(prolongation, coarse, fine),
        restriction_(restriction, fine, coarse),
        vector_traffic_(2 * fine.vector_traffic() + coarse.vector_traffic()) {
    fine.comm().all_or_none([&] { residual_ = fine.make_vector(); });
  }

  void restrict_residual(const SymmetricGaussSeidel<Scalar>& smoother, const ConstArray<Scalar>& b,
                         const ConstArray<Scalar>& x,
                         const Array<Scalar>& coarse_b) const override {
    whole_residual_.restrict_residual(smoother, b, x, residual_);
    restriction_.apply(residual_, coarse_b);
  }

  SparseChange<Scalar> prolong_and_add(const ConstArray<Scalar>& coarse_x,
                                       const Array<Scalar>& x) const override {
    prolongation_.apply(coarse_x, x, 1, 1);
    return {};
  }

  std::size_t bytes() const override {
    return whole_residual_.bytes() + prolongation_.bytes() + restriction_.bytes() +
           bytes_of(residual_);
  }
  double restriction_traffic(const SymmetricGaussSeidel<Scalar>& smoother) const override {
    return whole_residual_.restriction_traffic(smoother) +
           static_cast<double>(restriction_.bytes()) + vector_traffic_;
  }
  double prolongation_traffic() const override {
    return static_cast<double>(prolongation_.bytes()) + vector_traffic_;
  }

 private:
  Injection<Scalar> whole_residual_;
  Product<Scalar> prolongation_;
  Product<Scalar> restriction_;
  Array<Scalar> residual_;
  /// Beside its matrices, each call passes twice over a fine vector and once over a coarse one.
  double vector_traffic_;
};

}  // namespace polychrome
