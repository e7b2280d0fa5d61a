// Algebraic multigrid by smoothed aggregation: a V-cycle with Chebyshev smoothers, over levels that
// are built on the device from the matrix alone.
#pragma once

#include <memory>
#include <vector>

#include <polychrome/core/precision.hpp>
#include <polychrome/linalg/operator.hpp>
#include <polychrome/precond/level_summary.hpp>
#include <polychrome/precond/near_nullspace.hpp>
#include <polychrome/precond/preconditioner.hpp>

namespace polychrome {

/// The same on every rank. Options explains them.
struct AmgSettings {
  double strength_threshold;
  int block_size;
  int smoother_degree;
  Precision precision = Precision::automatic;
};

template <class Scalar>
class Amg final : public Preconditioner<Scalar> {
 public:
  /// Collective. `product` is make_product_operator(matrix). Throws if a diagonal is zero or
  /// missing. The cycle is Hermitian if the matrix is, to the precision that it is stored in.
  Amg(const Matrix<Scalar>& matrix, std::shared_ptr<Operator<Scalar>> product,
      const AmgSettings& settings, const NearNullspace<Scalar>& nullspace = {});
  ~Amg() override;

  void apply(const ConstArray<Scalar>& r, const Array<Scalar>& z) const override;
  /// Keeps the prolongations and every pattern.
  void update_values(const Matrix<Scalar>& matrix) override;
  bool is_capturable() const override;

  /// From fine to coarse.
  std::vector<LevelSummary> summary() const;

 private:
  struct Hierarchy;
  std::unique_ptr<Hierarchy> hierarchy_;
};

}  // namespace polychrome
