#include <algorithm>
#include <cmath>
#include <utility>

#include <polychrome/precond/multigrid/richardson.hpp>

namespace polychrome {

template <class Scalar>
Richardson<Scalar>::Richardson(const Matrix<Scalar>& matrix,
                               std::shared_ptr<const LinearOperator<Scalar>> product,
                               const NamedParts<Scalar>& parts)
    : product_(std::move(product)),
      inverse_(parts.smoother(matrix, *product_)),
      ops_{product_->exec(), product_->comm()},
      steps_(parts.smoothing_steps) {
  ops_.comm.all_or_none([&] {
    residual_ = product_->make_vector();
    correction_ = product_->make_vector();
  });
  if (!parts.is_smoother_linear) return;
  // omega = 4 / (3 rho(M A)) damps the upper half of the spectrum best, each mode to a third.
  omega_ = static_cast<Real<Scalar>>(4 / std::max(3 * spectral_radius(), 4.0));
}

/// Of M A, by the power method. It may fall short by a third before a step diverges.
template <class Scalar>
double Richardson<Scalar>::spectral_radius() const {
  constexpr int iterations = 12;
  ops_.comm.all_or_none(
      [&] { product_->to_ordered(ops_.random(product_->rows(), -0.5, 0), correction_); });
  double radius = ops_.norms(correction_).plain;
  for (int count = 0; count < iterations && radius > 0 && std::isfinite(radius); ++count) {
    ops_.waxpby(scalar_cast<Scalar>(1 / radius), correction_, 0, correction_, correction_);
    product_->apply(correction_, residual_);
    inverse_->apply(residual_, correction_);
    radius = ops_.norms(correction_).plain;
  }
  if (!std::isfinite(radius)) throw CollectiveError("The smoother gives a NaN or an infinity.");
  return radius;
}

template <class Scalar>
Iterate<Scalar> Richardson<Scalar>::presmooth(const ConstBlock<Scalar>& r,
                                              const Block<Scalar>& z) const {
  inverse_->apply(r[0], correction_);
  ops_.waxpby(omega_, correction_, 0, correction_, z[0]);
  const Iterate<Scalar> iterate{z, residual_};
  for (int count = 1; count < steps_; ++count) step(r, iterate);
  return iterate;
}

template <class Scalar>
void Richardson<Scalar>::find_residual(const ConstBlock<Scalar>& r,
                                       const Iterate<Scalar>& iterate) const {
  product_->apply(iterate.x[0], iterate.work[0]);
  ops_.waxpby(1, r[0], -1, iterate.work[0], iterate.work[0]);
}

template <class Scalar>
void Richardson<Scalar>::postsmooth(const ConstBlock<Scalar>& r, const Iterate<Scalar>& iterate,
                                    const SparseChange<Scalar>& /*change*/,
                                    const Block<Scalar>& /*z*/) const {
  for (int count = 0; count < steps_; ++count) step(r, iterate);
}

template <class Scalar>
void Richardson<Scalar>::step(const ConstBlock<Scalar>& r, const Iterate<Scalar>& iterate) const {
  find_residual(r, iterate);
  inverse_->apply(iterate.work[0], correction_);
  ops_.waxpby(1, iterate.x[0], omega_, correction_, iterate.x[0]);
}

#define POLYCHROME_INSTANTIATE(Scalar) template class Richardson<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
