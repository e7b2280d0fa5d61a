// The transfer between two multigrid levels by any pair of sparse matrices.
#pragma once

#include <polychrome/linalg/product.hpp>
#include <polychrome/precond/multigrid/cycle.hpp>

namespace polychrome {

template <class Scalar>
class MatrixTransfer final : public LevelTransfer<Scalar> {
 public:
  /// Collective.
  MatrixTransfer(const VectorSpace<Scalar>& fine, const VectorSpace<Scalar>& coarse,
                 const Matrix<Scalar>& prolongation, const Matrix<Scalar>& restriction)
      : prolongation_(prolongation, coarse, fine), restriction_(restriction, fine, coarse) {}

  void restrict_residual(const Smoother<Scalar>& smoother, const ConstBlock<Scalar>& r,
                         const Iterate<Scalar>& iterate,
                         const Block<Scalar>& coarse_r) const override {
    smoother.find_residual(r, iterate);
    restriction_.apply(iterate.work[0], coarse_r[0]);
  }

  SparseChange<Scalar> prolong_and_add(const Block<Scalar>& coarse_z,
                                       const Block<Scalar>& x) const override {
    prolongation_.apply(coarse_z[0], x[0], 1, 1);
    return {};
  }

 private:
  Product<Scalar> prolongation_;
  Product<Scalar> restriction_;
};

}  // namespace polychrome
