// Makes a smoother of any preconditioner M: x += omega M (r - A x).
#pragma once

#include <polychrome/linalg/vector_ops.hpp>
#include <polychrome/precond/multigrid/cycle.hpp>

namespace polychrome {

template <class Scalar>
class Richardson final : public Smoother<Scalar> {
 public:
  /// Collective. `product` multiplies by `matrix`, from which parts.smoother makes M.
  Richardson(const Matrix<Scalar>& matrix, std::shared_ptr<const LinearOperator<Scalar>> product,
             const NamedParts<Scalar>& parts);

  Iterate<Scalar> presmooth(const ConstBlock<Scalar>& r, const Block<Scalar>& z) const override;
  void find_residual(const ConstBlock<Scalar>& r, const Iterate<Scalar>& iterate) const override;
  void postsmooth(const ConstBlock<Scalar>& r, const Iterate<Scalar>& iterate,
                  const SparseChange<Scalar>& change, const Block<Scalar>& z) const override;

 private:
  double spectral_radius() const;
  void step(const ConstBlock<Scalar>& r, const Iterate<Scalar>& iterate) const;

  std::shared_ptr<const LinearOperator<Scalar>> product_;
  SharedOperator<Scalar> inverse_;
  VectorOps<Scalar> ops_;
  int steps_;
  Real<Scalar> omega_ = 1;
  Array<Scalar> residual_;
  Array<Scalar> correction_;
};

}  // namespace polychrome
