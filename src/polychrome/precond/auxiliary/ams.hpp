// The auxiliary-space Maxwell preconditioner for curl curl + sigma on edge elements (Hiptmair and
// Xu, 2007; Kolev and Vassilevski, 2009). Between two smoothings it corrects in two nodal spaces:
// the gradients of scalars, and vector fields.
#pragma once

#include <memory>

#include <polychrome/linalg/sell_operator.hpp>
#include <polychrome/precond/structure.hpp>

namespace polychrome {

template <class Scalar>
class Ams final : public LinearOperator<Scalar> {
 public:
  /// Collective. `product` was made from `matrix`. `make_inverse` gets two nodal Laplacians.
  Ams(const Matrix<Scalar>& matrix, std::shared_ptr<SellOperator<Scalar>> product,
      const EdgeElements<Scalar>& mesh, int smoother_degree,
      const InverseMaker<Scalar>& make_inverse);
  ~Ams() override;

  void apply(const ConstArray<Scalar>& r, const Array<Scalar>& z) const override;
  void update_values(const Matrix<Scalar>& matrix) override;
  bool is_capturable() const override;
  /// Those for the vector fields.
  std::vector<LevelSummary> levels() const override;

 private:
  struct Spaces;
  std::unique_ptr<Spaces> spaces_;
};

}  // namespace polychrome
