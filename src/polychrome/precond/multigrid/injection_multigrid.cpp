#include <utility>

#include <polychrome/precond/multigrid/injection_multigrid.hpp>
#include <polychrome/precond/multigrid/sweep_smoother.hpp>

namespace polychrome {
namespace {

using Sweeps = SymmetricGaussSeidel<double>;

/// Asks the sweeps for the residual of the injected rows alone.
class InjectionTransfer final : public LevelTransfer<double> {
 public:
  InjectionTransfer(std::shared_ptr<const Sweeps> sweeps, Injection<double> injection)
      : sweeps_(std::move(sweeps)), injection_(std::move(injection)) {}

  void restrict_residual(const Smoother<double>& /*smoother*/, const ConstBlock<double>& r,
                         const Iterate<double>& iterate,
                         const Block<double>& coarse_r) const override {
    injection_.restrict_residual(*sweeps_, r[0], iterate.x[0], coarse_r[0]);
  }

  SparseChange<double> prolong_and_add(const Block<double>& coarse_z,
                                       const Block<double>& x) const override {
    return injection_.prolong_and_add(coarse_z[0], x[0]);
  }

 private:
  std::shared_ptr<const Sweeps> sweeps_;
  Injection<double> injection_;
};

}  // namespace

InjectionMultigrid::InjectionMultigrid(const OrderedMatrix<double>& finest)
    : LinearOperator(finest.space()),
      sweeps_{std::make_shared<Sweeps>(finest)},
      cycle_{{}, sweeps_.back()} {}

void InjectionMultigrid::add_coarser_level(const OrderedMatrix<double>& matrix,
                                           const ConstArray<Index>& fine_rows) {
  const auto fine = sweeps_.back();
  const auto coarse = std::make_shared<Sweeps>(matrix);
  const Injection<double> injection(fine->matrix(), matrix, fine_rows);
  Cycle<double>::Level level{std::make_shared<SweepSmoother<double>>(fine),
                             std::make_shared<InjectionTransfer>(fine, injection)};
  comm().all_or_none([&] {
    level.coarse_r = matrix.make_vector();
    level.coarse_z = matrix.make_vector();
  });
  sweeps_.push_back(coarse);
  injections_.push_back(injection);
  cycle_.levels.push_back(level);
  cycle_.coarse_solver = coarse;
  capture_ = {};
}

void InjectionMultigrid::apply(const ConstArray<double>& r, const Array<double>& z) const {
  check_apart(r, z);
  if (!is_capturable()) return cycle_.apply(r, z);
  capture_.run(exec(), r.data(), z.data(), [&] { cycle_.apply(r, z); });
}

std::size_t InjectionMultigrid::bytes() const {
  std::size_t total = 0;
  for (const auto& sweeps : sweeps_) total += sweeps->matrix().bytes() + sweeps->bytes();
  for (std::size_t index = 0; index < injections_.size(); ++index) {
    const auto& level = cycle_.levels[index];
    const std::size_t smoothed = (sweeps_[index]->size() + 1) * sizeof(double);
    total += injections_[index].bytes() + smoothed + bytes_of(level.coarse_r[0], level.coarse_z[0]);
  }
  return total;
}

double InjectionMultigrid::traffic() const {
  double total = sweeps_.back()->apply_traffic();
  for (std::size_t index = 0; index < injections_.size(); ++index) {
    const Sweeps& sweeps = *sweeps_[index];
    const Injection<double>& injection = injections_[index];
    total += sweeps.presmooth_traffic() + injection.restriction_traffic(sweeps) +
             injection.prolongation_traffic() + sweeps.improve_traffic(injection.changed_share());
  }
  return total;
}

}  // namespace polychrome
