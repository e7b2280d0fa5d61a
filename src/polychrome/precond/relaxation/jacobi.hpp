// Division by the diagonal.
#pragma once

#include <polychrome/linalg/linear_operator.hpp>

namespace polychrome {

/// Throws on this rank unless `method` can divide by the matrix's `diagonal`.
template <class Scalar>
void check_diagonal(const Matrix<Scalar>& matrix, const ConstArray<Scalar>& diagonal,
                    const char* method);

template <class Scalar>
class Jacobi final : public LinearOperator<Scalar> {
 public:
  /// Collective. Throws if a diagonal is zero or missing.
  Jacobi(const Matrix<Scalar>& matrix, const VectorSpace<Scalar>& vectors);

  void apply(const ConstArray<Scalar>& r, const Array<Scalar>& z) const override;
  void update_values(const Matrix<Scalar>& matrix) override;
  bool takes_blocks() const override { return true; }
  bool is_capturable() const override { return true; }

  /// The reciprocals of the diagonal, as an ordered vector.
  ConstArray<Scalar> reciprocals() const { return reciprocals_; }

 private:
  Array<Scalar> reciprocals_;
};

}  // namespace polychrome
