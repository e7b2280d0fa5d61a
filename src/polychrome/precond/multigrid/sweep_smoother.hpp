// One SYMGS step as a smoother, whose residual reuses the sums of its first smoothing.
#pragma once

#include <optional>

#include <polychrome/precond/multigrid/cycle.hpp>
#include <polychrome/precond/multigrid/injection.hpp>

namespace polychrome {

template <class Scalar>
class SweepSmoother final : public Smoother<Scalar> {
 public:
  /// Collective. `all_rows` is the injection of the level into itself, which only find_residual()
  /// needs.
  explicit SweepSmoother(std::shared_ptr<const SymmetricGaussSeidel<Scalar>> sweeps,
                         std::optional<Injection<Scalar>> all_rows = std::nullopt)
      : sweeps_(std::move(sweeps)), all_rows_(std::move(all_rows)) {
    sweeps_->comm().all_or_none([&] { smoothed_ = sweeps_->make_vector(); });
  }

  Iterate<Scalar> presmooth(const ConstBlock<Scalar>& r, const Block<Scalar>& z) const override {
    sweeps_->presmooth(r[0], smoothed_);
    return {smoothed_, z};
  }

  void find_residual(const ConstBlock<Scalar>& r, const Iterate<Scalar>& iterate) const override {
    all_rows_.value().restrict_residual(*sweeps_, r[0], iterate.x[0], iterate.work[0]);
  }

  void postsmooth(const ConstBlock<Scalar>& r, const Iterate<Scalar>& iterate,
                  const SparseChange<Scalar>& change, const Block<Scalar>& z) const override {
    sweeps_->improve(r[0], iterate.x[0], z[0], change);
  }

 private:
  std::shared_ptr<const SymmetricGaussSeidel<Scalar>> sweeps_;
  std::optional<Injection<Scalar>> all_rows_;
  Array<Scalar> smoothed_;
};

}  // namespace polychrome
