// Block preconditioners for a saddle point [F G; B C], with its fields in any order (Murphy, Golub
// and Wathen, 2000). They invert F and the Schur complement S = C - B F^-1 G approximately.
#pragma once

#include <memory>

#include <polychrome/linalg/linear_operator.hpp>
#include <polychrome/precond/structure.hpp>

namespace polychrome {

template <class Scalar>
class Schur final : public LinearOperator<Scalar> {
 public:
  /// Collective. The triangular form inverts [F G; 0 S]. The other inverts [F 0; 0 S] with the sign
  /// of S made that of F, so it is Hermitian and definite if F and its inverse are.
  Schur(const Matrix<Scalar>& matrix, const VectorSpace<Scalar>& vectors,
        const SaddlePoint<Scalar>& given, bool is_triangular, const InverseMaker<Scalar>& of_primal,
        const InverseMaker<Scalar>& of_dual);
  ~Schur() override;

  void apply(const ConstArray<Scalar>& r, const Array<Scalar>& z) const override;
  void update_values(const Matrix<Scalar>& matrix) override;
  bool is_capturable() const override;
  /// Those of F.
  std::vector<LevelSummary> levels() const override;

 private:
  struct Blocks;
  std::unique_ptr<Blocks> blocks_;
};

}  // namespace polychrome
