// A multigrid V-cycle, with one SYMGS step before and one after each coarse correction.
#pragma once

#include <vector>

#include <polychrome/core/replay.hpp>
#include <polychrome/precond/coarse_level.hpp>
#include <polychrome/precond/gauss_seidel.hpp>
#include <polychrome/precond/injection.hpp>

namespace polychrome {

template <class Scalar>
class Multigrid final : public Preconditioner<Scalar> {
 public:
  /// Collective. The coarsest level gets one SYMGS step, so until a level is added this is SYMGS.
  explicit Multigrid(const OrderedMatrix<Scalar>& finest);

  /// Collective. `finest` was made from `matrix`, and `coarse` runs from fine to coarse.
  Multigrid(const Matrix<Scalar>& matrix, const OrderedMatrix<Scalar>& finest,
            const std::vector<CoarseLevel<Scalar>>& coarse, RowOrder order);

  /// Collective. Row i of `matrix` is row fine_rows(i) of the level that was coarsest so far.
  void add_coarser_level(const OrderedMatrix<Scalar>& matrix, const ConstArray<Index>& fine_rows);

  void apply(const ConstArray<Scalar>& r, const Array<Scalar>& z) const override;

  const OrderedMatrix<Scalar>& finest() const { return levels_.front().matrix; }
  const SymmetricGaussSeidel<Scalar>& finest_smoother() const { return levels_.front().smoother; }

  /// The memory held, every level's matrix included.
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
    Injection<Scalar> injection;
    Array<Scalar> smoothed;
    Array<Scalar> coarse_r;
    Array<Scalar> coarse_z;
  };

  void cycle(std::size_t level, const ConstArray<Scalar>& r, const Array<Scalar>& z) const;

  std::vector<Level> levels_;
  std::vector<Descent> descents_;
  mutable Replay replay_;
};

}  // namespace polychrome
