// ILU0 and IC0 within each rank, eliminating in the order of the matrix.
#pragma once

#include <memory>

#include <polychrome/linalg/linear_operator.hpp>
#include <polychrome/linalg/ordered_matrix.hpp>

namespace polychrome {

enum class Factorisation {
  /// ILU0. A zero or missing pivot is an error that names its row.
  lu,
  /// IC0, in the form L D L^H, for a Hermitian matrix whose diagonal has one sign. If a pivot has
  /// the other sign, it starts again with a larger diagonal, so the result is always definite.
  cholesky
};

template <class Scalar>
class IncompleteFactors final : public LinearOperator<Scalar> {
 public:
  /// Collective. `ordered` was made from `matrix`. The factors of a Hermitian matrix are Hermitian,
  /// whatever is stored in one of its triangles alone.
  IncompleteFactors(const Matrix<Scalar>& matrix, const OrderedMatrix<Scalar>& ordered,
                    Factorisation kind);

  void apply(const ConstArray<Scalar>& r, const Array<Scalar>& z) const override;
  void update_values(const Matrix<Scalar>& matrix) override;
  bool is_capturable() const override { return true; }

  /// The share by which IC0 had to enlarge this rank's diagonal.
  double shift() const;

 private:
  struct Parts;
  std::shared_ptr<Parts> parts_;
};

}  // namespace polychrome
