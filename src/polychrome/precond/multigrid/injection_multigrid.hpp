// HPCG's V-cycle: injection between the levels, and one SYMGS step before and one after each
// coarse correction.
#pragma once

#include <polychrome/backend/graph_capture.hpp>
#include <polychrome/precond/multigrid/cycle.hpp>
#include <polychrome/precond/multigrid/injection.hpp>

namespace polychrome {

class InjectionMultigrid final : public LinearOperator<double> {
 public:
  /// Collective. The coarsest level gets one SYMGS step, so until a level is added this is SYMGS.
  explicit InjectionMultigrid(const OrderedMatrix<double>& finest);

  /// Collective. Row i of `matrix` is row fine_rows(i) of the level that was coarsest so far.
  void add_coarser_level(const OrderedMatrix<double>& matrix, const ConstArray<Index>& fine_rows);

  void apply(const ConstArray<double>& r, const Array<double>& z) const override;
  bool is_capturable() const override { return comm().size() == 1; }

  const OrderedMatrix<double>& finest() const { return finest_smoother().matrix(); }
  const SymmetricGaussSeidel<double>& finest_smoother() const { return *sweeps_.front(); }

  /// The memory that the cycle works on, every level's matrix included.
  std::size_t bytes() const;
  /// The bytes that apply() must move.
  double traffic() const;

 private:
  std::vector<std::shared_ptr<const SymmetricGaussSeidel<double>>> sweeps_;
  std::vector<Injection<double>> injections_;
  Cycle<double> cycle_;
  mutable GraphCapture capture_;
};

}  // namespace polychrome
