// One column of a solve, and all that the Krylov methods share. A method says what a step queues,
// and the driver does the rest: true residuals, scaling, sums across ranks and when to stop.
//
// The scalars stay on the device, and the kernels themselves notice when a pass is over, after
// which they do nothing. So the host queues several steps at a time, and looks afterwards.
#pragma once

#include <limits>
#include <memory>
#include <optional>

#include <polychrome/krylov/residual_kernels.hpp>
#include <polychrome/krylov/row_weights.hpp>
#include <polychrome/krylov/step_queue.hpp>

namespace polychrome {

template <class Scalar>
inline constexpr double epsilon_of = std::numeric_limits<Real<Scalar>>::epsilon();

template <class Scalar>
class Driver {
 public:
  using Sum = Wide<Scalar>;

  virtual ~Driver() = default;

  const LinearOperator<Scalar>& matrix() const { return *matrix_; }
  bool restarts() const { return restarts_; }
  /// That of the constructor, or the number of rows if that is less.
  int restart() const { return restart_; }

  // KrylovMethod calls the rest, in this order. The arguments of begin() outlast the solve.
  void begin(StepQueue<Scalar>& queue, const ConstArray<Scalar>& b, const Array<Scalar>& x,
             const LinearOperator<Scalar>* preconditioner, const Stopping& stopping,
             const RowWeights<Scalar>& weights);
  /// Does not communicate.
  void check_and_allocate();
  void queue_true_residual();
  /// Queues a copy of the progress, which the host reads once it has waited.
  void queue_look();
  /// Collective, after the first true residual. Whether it has to be found again, at a new scale.
  bool rescales();
  bool stops_by_true_residual();
  void open_pass();
  double aim() const { return aim_; }
  /// How many before the next look. Zero ends the pass.
  int steps_to_queue() const;
  /// `step` counts from 0 in each pass, and is always 0 if there is no restart.
  virtual void queue_step(int step) = 0;
  void record_steps();
  void close_pass();
  bool stops_by_recurrence();
  Result take_result() { return std::move(result_); }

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
  /// Brings x up to date with the steps that were taken, of which there is at least one. By its
  /// end, Progress::move_dot_move is that of the last of them.
  virtual void end_pass(int /*steps*/) {}

  /// Under Equilibration::in_norms, D stands in for a missing one.
  bool has_preconditioner() const {
    return preconditioner_ != nullptr || equilibration_ == Equilibration::in_norms;
  }
  /// D's diagonal under Equilibration::in_norms, and otherwise null.
  const Real<Scalar>* norm_weights() const {
    return equilibration_ == Equilibration::in_norms ? weights_.data() : nullptr;
  }
  Scalar* solution() const { return x_.data(); }
  /// The residuals that a method sees are scaled. What it adds to x must be multiplied by this.
  double unscale() const {
    return 1 / (equilibration_ == Equilibration::none ? scales_.plain : scales_.scaled);
  }
  Watch watch() const { return {progress_.data(), aim_}; }
  SolveTimes& seconds() { return queue_->seconds(); }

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
    queue_->queue_kernel(seconds().updates,
                         [this, label, kernel] { loops_.update(label, kernel); });
  }

  /// Queues a kernel, its sums across ranks, and its conclusion. Returns where the sums will be.
  /// Those of a kernel with no conclusion, which has one group, stay until the next such kernel.
  template <class Kernel>
  const Sum* sum(const char* label, const Kernel& kernel, double& account, int groups = 1) {
    const bool alone = matrix_->comm().size() == 1;
    const int first = Kernel::concludes ? concluded_slot : kept_slot;
    Sum* const totals = sums_.data() + first;
    queue_->queue_kernel(account, [=, this] { loops_.sum(label, kernel, groups, totals, alone); });
    if (alone) return totals;
    add_across_ranks(first, groups * Kernel::sum_count);
    if constexpr (Kernel::concludes) conclude(label, kernel, totals);
    return totals;
  }

  template <class Kernel>
  void conclude(const char* label, const Kernel& kernel, const Sum* totals = nullptr) {
    queue_->queue_kernel(seconds().updates, [=, this] { loops_.conclude(label, kernel, totals); });
  }

 private:
  /// Places in sums_: the operator's dot, sums that later kernels read, and ones used at once.
  enum Slot { operator_slot, kept_slot, concluded_slot = kept_slot + FusedLoops<Sum>::group_sums };

  Standing standing() const;
  bool stops_for(std::optional<StopReason> reason);
  void weigh(const ConstArray<Scalar>& x, const Array<Scalar>& y, bool is_inverse = false);
  void add_across_ranks(int first, int count);

  std::shared_ptr<const LinearOperator<Scalar>> matrix_;
  Patience patience_;
  GlobalIndex global_rows_;
  bool restarts_;
  int restart_ = 1;
  bool ready_for_preconditioner_ = false;
  FusedLoops<Sum> loops_;
  Array<Sum> sums_;
  PinnedArray<Sum> host_sums_;
  Array<Progress> progress_;
  PinnedArray<Progress> host_progress_;
  /// D^-1 r, for the preconditioner.
  Array<Scalar> unweighted_;

  // The rest belongs to the present solve.
  StepQueue<Scalar>* queue_ = nullptr;
  const LinearOperator<Scalar>* preconditioner_ = nullptr;
  ConstArray<Scalar> b_;
  Array<Scalar> x_;
  ConstArray<Real<Scalar>> weights_;
  Equilibration equilibration_ = Equilibration::none;
  NormScales scales_;
  /// What is known of a b that is zero or not finite, in place of its residual.
  std::optional<Standing> trivial_;
  Result result_;
  std::optional<Monitor> monitor_;
  double aim_ = 0;
  PassState pass_ = PassState::running;
  int steps_ = 0;
};

}  // namespace polychrome
