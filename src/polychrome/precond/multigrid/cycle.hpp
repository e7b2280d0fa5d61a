// The one multigrid cycle (Trottenberg, Oosterlee and Schüller, 2001). Each kind of multigrid only
// builds its levels. Every vector is an ordered one of its level, and every call is collective.
// A Block has one column, unless all the parts of the cycle take more.
#pragma once

#include <memory>
#include <vector>

#include <polychrome/linalg/linear_operator.hpp>
#include <polychrome/sparse/sweep/symmetric_sweep.hpp>

namespace polychrome {

/// A level's x between its two smoothings, and a vector that the smoother works in.
template <class Scalar>
struct Iterate {
  Block<Scalar> x;
  Block<Scalar> work;
};

template <class Scalar>
class Smoother {
 public:
  virtual ~Smoother() = default;

  /// Queues the steps towards A z = r from zero. Either vector of the result may be z.
  virtual Iterate<Scalar> presmooth(const ConstBlock<Scalar>& r, const Block<Scalar>& z) const = 0;
  /// Queues iterate.work = r - A iterate.x.
  virtual void find_residual(const ConstBlock<Scalar>& r, const Iterate<Scalar>& iterate) const = 0;
  /// Queues the steps again, into z. `change` is what was added to the iterate, if that is known.
  virtual void postsmooth(const ConstBlock<Scalar>& r, const Iterate<Scalar>& iterate,
                          const SparseChange<Scalar>& change, const Block<Scalar>& z) const = 0;
};

template <class Scalar>
class LevelTransfer {
 public:
  virtual ~LevelTransfer() = default;

  /// Queues coarse_r = R (r - A iterate.x).
  virtual void restrict_residual(const Smoother<Scalar>& smoother, const ConstBlock<Scalar>& r,
                                 const Iterate<Scalar>& iterate,
                                 const Block<Scalar>& coarse_r) const = 0;
  /// Queues x += P coarse_z. Returns that change, if the smoother gains from knowing it.
  virtual SparseChange<Scalar> prolong_and_add(const Block<Scalar>& coarse_z,
                                               const Block<Scalar>& x) const = 0;
};

template <class Scalar>
struct Cycle {
  struct Level {
    std::shared_ptr<const Smoother<Scalar>> smoother;
    /// To the next level, or to `coarse_solver`. If there is none, this level is the last.
    std::shared_ptr<const LevelTransfer<Scalar>> transfer = nullptr;
    BlockStorage<Scalar> coarse_r = {};
    /// May go on past the length of coarse_r, with room for the transfer's halo.
    BlockStorage<Scalar> coarse_z = {};
    /// 1 in a V-cycle, and 2 in a W-cycle.
    int corrections = 1;
  };

  /// Queues z = M r for the levels from `first` down.
  void apply(const ConstBlock<Scalar>& r, const Block<Scalar>& z, std::size_t first = 0) const {
    if (first == levels.size()) return coarse_solver->apply_to_block(r, z, {}, {});
    const auto& [smoother, transfer, coarse_r, coarse_z, corrections] = levels[first];
    const Iterate<Scalar> iterate = smoother->presmooth(r, z);
    SparseChange<Scalar> change;
    for (int count = 0; transfer && count < corrections; ++count) {
      const Block<Scalar> residual = coarse_r.first(r.count);
      Block<Scalar> correction = coarse_z.first(r.count);
      correction.length = residual.length;
      transfer->restrict_residual(*smoother, r, iterate, residual);
      apply(residual.as_const(), correction, first + 1);
      change = transfer->prolong_and_add(coarse_z.first(r.count), iterate.x);
    }
    smoother->postsmooth(r, iterate, change, z);
  }

  /// Does not communicate.
  void reserve_columns(const Execution& exec, int count) {
    for (Level& level : levels) {
      if (!level.transfer) continue;
      level.coarse_r.reserve(exec, count);
      level.coarse_z.reserve(exec, count);
    }
    if (coarse_solver) coarse_solver->reserve_columns(count);
  }

  std::vector<Level> levels;
  std::shared_ptr<const LinearOperator<Scalar>> coarse_solver;
};

/// What the options name in place of a multigrid's own smoother and coarse solver.
template <class Scalar>
struct NamedParts {
  /// Either may be empty.
  InverseMaker<Scalar> smoother = {};
  InverseMaker<Scalar> coarse_solver = {};
  int smoothing_steps = 1;
  /// False if the smoother is a Krylov method, which chooses its own step lengths.
  bool is_smoother_linear = true;
  /// Whether all that they make is capturable on one rank.
  bool are_capturable = true;

  bool has_any() const { return smoother || coarse_solver; }
};

}  // namespace polychrome
