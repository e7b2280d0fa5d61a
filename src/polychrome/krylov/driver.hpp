// All that the Krylov methods share. A method says what a step queues, and the driver does the
// rest: checks, true residuals, restarts, sums across ranks, graph capture and timing.
//
// The scalars stay on the device, and the kernels themselves notice when a pass is over, after
// which they do nothing. So the host queues several steps at a time, and looks afterwards.
#pragma once

#include <limits>
#include <memory>
#include <vector>

#include <polychrome/backend/graph_capture.hpp>
#include <polychrome/backend/timeline.hpp>
#include <polychrome/krylov/method.hpp>
#include <polychrome/krylov/residual_kernels.hpp>

namespace polychrome {

template <class Scalar>
inline constexpr double epsilon_of = std::numeric_limits<Real<Scalar>>::epsilon();

template <class Scalar>
class Driver {
 public:
  using Sum = Wide<Scalar>;

  virtual ~Driver() = default;

  Result solve(const ConstArray<Scalar>& b, const Array<Scalar>& x,
               const LinearOperator<Scalar>* preconditioner, const Stopping& stopping,
               const RowWeights<Scalar>& weights);

 protected:
  /// Collective. A pass has at most `restart` steps, each with kernels of its own. If there is no
  /// restart, all steps queue the same. No kernel has more than sum_groups(steps a pass) groups.
  Driver(std::shared_ptr<const LinearOperator<Scalar>> matrix, const Patience& patience,
         std::optional<int> restart = std::nullopt, int (*sum_groups)(int) = nullptr);

  /// Called once, before the first solve that has a preconditioner. Must not communicate.
  virtual void allocate_for_preconditioner() = 0;
  /// How the method takes RowWeights::equilibrates.
  virtual Equilibration equilibration() const { return Equilibration::of_system; }
  /// The vector in which a pass finds the true residual.
  virtual Array<Scalar> residual() = 0;
  virtual void begin_pass(bool /*after_breakdown*/) {}
  /// `step` counts from 0 in each pass, and is always 0 if there is no restart.
  virtual void queue_step(int step) = 0;
  /// Brings x up to date with the steps that were taken, of which there is at least one. By its
  /// end, Progress::move_dot_move is that of the last of them.
  virtual void end_pass(int /*steps*/) {}

  const LinearOperator<Scalar>& matrix() const { return *matrix_; }
  /// That of the constructor, or the number of rows if that is less.
  int restart() const { return static_cast<int>(captures_.size()); }
  /// Under Equilibration::in_norms, D stands in for a missing one.
  bool has_preconditioner() const {
    return preconditioner_ != nullptr || equilibration_ == Equilibration::in_norms;
  }
  /// D's diagonal under Equilibration::in_norms, and otherwise null.
  const Real<Scalar>* norm_weights() const {
    return equilibration_ == Equilibration::in_norms ? weights_.data() : nullptr;
  }
  Scalar* solution() const { return x_; }
  /// The residuals that a method sees are scaled. What it adds to x must be multiplied by this.
  double unscale() const {
    return 1 / (equilibration_ == Equilibration::none ? scales_.plain : scales_.scaled);
  }
  Watch watch() const { return {progress_.data(), aim_}; }
  SolveTimes& seconds() { return seconds_; }

  /// One zeroed object on the device.
  template <class T>
  Array<T> make_record(const char* label) const {
    return to_device(matrix_->exec(), label, std::vector<T>(1));
  }

  // Under Equilibration::of_system, A stands for D A in the next three, and M for M D^-1.
  /// Queues z = M r and returns z, or returns r if there is no preconditioner.
  Array<Scalar> precondition(const Array<Scalar>& r, const Array<Scalar>& z);
  /// Queues y = A x.
  void multiply(const ConstArray<Scalar>& x, const Array<Scalar>& y);
  /// The same, and returns where with . y will be, until the next such call.
  const Sum* multiply_with_dot(const ConstArray<Scalar>& x, const Array<Scalar>& y,
                               const ConstArray<Scalar>& with);

  template <class Kernel>
  void update(const char* label, const Kernel& kernel) {
    loops_.update(label, kernel);
    charge(seconds_.updates);
  }

  /// Queues a kernel, its sums across ranks, and its conclusion. Returns where the sums will be.
  /// Those of a kernel with no conclusion, which has one group, stay until the next such kernel.
  template <class Kernel>
  const Sum* sum(const char* label, const Kernel& kernel, double& account, int groups = 1) {
    const bool alone = matrix_->comm().size() == 1;
    const int first = Kernel::concludes ? concluded_slot : kept_slot;
    Sum* const totals = sums_.data() + first;
    loops_.sum(label, kernel, groups, totals, alone);
    charge(account);
    if (alone) return totals;
    add_across_ranks(first, groups * Kernel::sum_count);
    if constexpr (Kernel::concludes) loops_.conclude(label, kernel, totals);
    return totals;
  }

  template <class Kernel>
  void conclude(const char* label, const Kernel& kernel) {
    loops_.conclude(label, kernel, nullptr);
  }

 private:
  /// Places in sums_: the operator's dot, sums that later kernels read, and ones used at once.
  enum Slot { operator_slot, kept_slot, concluded_slot = kept_slot + FusedLoops<Sum>::group_sums };

  Standing first_residual(const ConstArray<Scalar>& b, const Array<Scalar>& x);
  Standing true_residual(const ConstArray<Scalar>& b, const Array<Scalar>& x);
  void weigh(const ConstArray<Scalar>& x, const Array<Scalar>& y, bool is_inverse = false);
  PassState run_pass(Monitor& monitor, bool after_breakdown);
  void queue_or_launch_graph(int step);
  void add_across_ranks(int first, int count);
  const Progress& look();
  void set_timing(bool on);
  void charge(double& account);
  SolveTimes times(double total) const;

  std::shared_ptr<const LinearOperator<Scalar>> matrix_;
  Patience patience_;
  GlobalIndex global_rows_;
  bool restarts_;
  bool ready_for_preconditioner_ = false;
  FusedLoops<Sum> loops_;
  Array<Sum> sums_;
  PinnedArray<Sum> host_sums_;
  Array<Progress> progress_;
  PinnedArray<Progress> host_progress_;
  Timeline timeline_;
  /// D^-1 r, for the preconditioner.
  Array<Scalar> unweighted_;

  // The rest belongs to the present solve.
  struct StepCapture {
    int runs = 0;
    GraphCapture capture;
  };
  std::vector<StepCapture> captures_;
  const LinearOperator<Scalar>* preconditioner_ = nullptr;
  Scalar* x_ = nullptr;
  ConstArray<Real<Scalar>> weights_;
  Equilibration equilibration_ = Equilibration::none;
  NormScales scales_;
  double aim_ = 0;
  std::int64_t steps_queued_ = 0;
  bool times_all_ = false;
  bool is_timing_ = false;
  SolveTimes seconds_;
};

}  // namespace polychrome
