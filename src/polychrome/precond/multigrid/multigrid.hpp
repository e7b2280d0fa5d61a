// A multigrid V-cycle, with one SYMGS step before and one after each coarse correction.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <polychrome/backend/graph_capture.hpp>
#include <polychrome/linalg/product.hpp>
#include <polychrome/precond/coarse_level.hpp>
#include <polychrome/precond/multigrid/injection.hpp>
#include <polychrome/precond/relaxation/gauss_seidel.hpp>

namespace polychrome {

template <class Scalar>
class Multigrid final : public Preconditioner<Scalar> {
 public:
  /// A coarsest level of the caller's is inverted if it has at most this many rows in all, and
  /// gets this many SYMGS steps otherwise.
  static constexpr GlobalIndex most_inverted_rows = 512;
  static constexpr int coarsest_steps = 8;

  /// Collective. The coarsest level gets one SYMGS step, so until a level is added this is SYMGS.
  explicit Multigrid(const OrderedMatrix<Scalar>& finest);

  /// Collective. `finest` was made from `matrix`, and `coarse` runs from fine to coarse. The cycle
  /// is Hermitian if the matrices are, and each restriction is a real multiple of the default one.
  Multigrid(const Matrix<Scalar>& matrix, const OrderedMatrix<Scalar>& finest,
            const std::vector<CoarseLevel<Scalar>>& coarse, RowOrder order);

  /// Collective. Row i of `matrix` is row fine_rows(i) of the level that was coarsest so far.
  /// Only for a hierarchy that has no CoarseLevel.
  void add_coarser_level(const OrderedMatrix<Scalar>& matrix, const ConstArray<Index>& fine_rows);

  void apply(const ConstArray<Scalar>& r, const Array<Scalar>& z) const override;
  /// Repeats the Galerkin products, down to the first level whose matrix the caller gave.
  void update_values(const Matrix<Scalar>& matrix) override;
  bool is_capturable() const override { return finest().comm().size() == 1; }

  const OrderedMatrix<Scalar>& finest() const { return levels_.front().matrix; }
  const SymmetricGaussSeidel<Scalar>& finest_smoother() const { return levels_.front().smoother; }

  /// The memory that the cycle works on, every level's matrix included.
  std::size_t bytes() const;
  /// The bytes that apply() must move.
  double traffic() const;

 private:
  struct Level {
    OrderedMatrix<Scalar> matrix;
    SymmetricGaussSeidel<Scalar> smoother;
  };

  /// What lies between a level and the next coarser one.
  struct Descent {
    std::shared_ptr<const LevelTransfer<Scalar>> transfer;
    Array<Scalar> smoothed;
    Array<Scalar> coarse_r;
    Array<Scalar> coarse_z;
  };

  class Galerkin;

  /// Returns the new level's matrix.
  Matrix<Scalar> add_level(const Matrix<Scalar>& fine, const CoarseLevel<Scalar>& level,
                           RowOrder order, bool is_coarsest);
  Descent descent_to(const VectorSpace<Scalar>& coarse,
                     std::shared_ptr<const LevelTransfer<Scalar>> transfer) const;
  void cycle(std::size_t level, const ConstArray<Scalar>& r, const Array<Scalar>& z) const;
  void solve_coarsest(const ConstArray<Scalar>& r, const Array<Scalar>& z) const;

  /// The levels that are smoothed.
  std::vector<Level> levels_;
  std::vector<Descent> descents_;
  /// The products that lead from the finest matrix to those that follow it.
  std::vector<std::shared_ptr<const Galerkin>> products_;
  /// Of the level below the last of `levels_`.
  std::optional<Product<Scalar>> inverse_;
  int last_level_steps_ = 1;
  Array<Scalar> last_level_guess_;
  mutable GraphCapture capture_;
};

}  // namespace polychrome
