// Algebraic multigrid by smoothed aggregation or classical coarsening: a V-cycle with Chebyshev
// smoothers, over levels that are built on the device from the matrix alone.
#pragma once

#include <memory>
#include <vector>

#include <polychrome/core/precision.hpp>
#include <polychrome/linalg/sell_operator.hpp>
#include <polychrome/precond/multigrid/cycle.hpp>
#include <polychrome/precond/near_nullspace.hpp>

namespace polychrome {

/// The largest level for a dense inverse.
inline constexpr int most_inverted_rows = 128;

/// The same on every rank. Options explains them.
struct AmgSettings {
  double strength_threshold;
  int block_size;
  int smoother_degree;
  Precision precision = Precision::automatic;
  int coarse_rows = most_inverted_rows;
  bool is_classical = false;
};

template <class Scalar>
class Amg final : public LinearOperator<Scalar> {
 public:
  /// Collective. `product` was made from `matrix`. Throws if a diagonal is zero or missing.
  /// A coarse level of more than most_inverted_rows needs a named solver.
  /// The cycle is Hermitian if the matrix is, to the precision that it is stored in.
  Amg(const Matrix<Scalar>& matrix, std::shared_ptr<SellOperator<Scalar>> product,
      const AmgSettings& settings, const NearNullspace<Scalar>& nullspace = {},
      const NamedParts<Scalar>& parts = {});
  ~Amg() override;

  void apply(const ConstArray<Scalar>& r, const Array<Scalar>& z) const override;
  bool takes_blocks() const override;
  void reserve_columns(int count) const override;
  void apply_to_block(const ConstBlock<Scalar>& r, const Block<Scalar>& z,
                      const ConstBlock<Scalar>& with,
                      const Block<Wide<Scalar>>& dots) const override;
  /// Keeps the prolongations and every pattern.
  void update_values(const Matrix<Scalar>& matrix) override;
  bool is_capturable() const override;
  std::vector<LevelSummary> levels() const override;

 private:
  struct Hierarchy;
  std::unique_ptr<Hierarchy> hierarchy_;
};

}  // namespace polychrome
