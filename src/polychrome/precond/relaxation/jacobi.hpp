// Division by the diagonal.
#pragma once

#include <polychrome/linalg/operator.hpp>
#include <polychrome/precond/preconditioner.hpp>

namespace polychrome {

/// Throws on this rank unless `method` can divide by the matrix's `diagonal`.
template <class Scalar>
void check_diagonal(const Matrix<Scalar>& matrix, const ConstArray<Scalar>& diagonal,
                    const char* method);

template <class Scalar>
class Jacobi final : public Preconditioner<Scalar> {
 public:
  /// Collective. For the ordered vectors of `space`. Throws if a diagonal is zero or missing.
  Jacobi(const Matrix<Scalar>& matrix, const VectorSpace<Scalar>& space);

  void apply(const ConstArray<Scalar>& r, const Array<Scalar>& z) const override;
  void update_values(const Matrix<Scalar>& matrix) override;
  bool is_capturable() const override { return true; }

  /// The reciprocals of the diagonal, as an ordered vector.
  ConstArray<Scalar> reciprocals() const { return reciprocals_; }

 private:
  VectorSpace<Scalar> space_;
  Array<Scalar> reciprocals_;
};

}  // namespace polychrome
