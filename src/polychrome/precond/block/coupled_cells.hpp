// Preconditioners for several unknowns in each cell. Each first divides the equations by their
// diagonal blocks, which alone is block Jacobi. ILU0 of what is left is block ILU0. The constrained
// pressure residual method (Wallis, 1983) solves the elliptic unknown's equations before that.
#pragma once

#include <memory>

#include <polychrome/linalg/linear_operator.hpp>

namespace polychrome {

template <class Scalar>
class CoupledCells final : public LinearOperator<Scalar> {
 public:
  /// Collective. The matrix goes cell by cell, with whole cells on each rank. Block Jacobi has no
  /// maker, and block ILU0 has only the first.
  CoupledCells(const Matrix<Scalar>& matrix, const VectorSpace<Scalar>& vectors, int cell_size,
               const InverseMaker<Scalar>& of_whole, const InverseMaker<Scalar>& of_pressure);
  ~CoupledCells() override;

  void apply(const ConstArray<Scalar>& r, const Array<Scalar>& z) const override;
  void update_values(const Matrix<Scalar>& matrix) override;
  bool is_capturable() const override;
  /// Those of the pressure.
  std::vector<LevelSummary> levels() const override;

 private:
  struct Pressure;
  struct Stages;
  std::unique_ptr<Stages> stages_;
};

}  // namespace polychrome
