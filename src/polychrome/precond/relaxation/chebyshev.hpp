// A Chebyshev polynomial in the matrix divided by its diagonal, which needs no dot products. It
// suits eigenvalues on or near the real axis, such as those of a definite Hermitian matrix.
#pragma once

#include <memory>

#include <polychrome/precond/relaxation/jacobi.hpp>

namespace polychrome {

template <class Scalar>
class Chebyshev final : public LinearOperator<Scalar> {
 public:
  /// Collective. `product` multiplies by `matrix`. Throws if a diagonal is zero or missing.
  Chebyshev(const Matrix<Scalar>& matrix, std::shared_ptr<const LinearOperator<Scalar>> product,
            int degree);

  /// `degree` steps from a zero guess, which take degree - 1 products.
  void apply(const ConstArray<Scalar>& r, const Array<Scalar>& z) const override;
  void update_values(const Matrix<Scalar>& matrix) override;
  void update_shared_values(const Matrix<Scalar>& matrix) override { update_values(matrix); }
  bool is_capturable() const override { return product_->is_capturable(); }

  /// The polynomial suits eigenvalues in this interval. No eigenvalue of the scaled matrix is above
  /// it, so the preconditioner is definite if the matrix is.
  double lowest() const;
  double highest() const { return highest_; }

 private:
  void bound_eigenvalues(const Matrix<Scalar>& matrix);

  std::shared_ptr<const LinearOperator<Scalar>> product_;
  int degree_;
  Jacobi<Scalar> jacobi_;
  HaloExchange<Scalar> halo_;
  /// A z, and the iterate that z does not hold.
  Array<Scalar> multiplied_;
  Array<Scalar> other_;
  double highest_ = 1;
};

}  // namespace polychrome
