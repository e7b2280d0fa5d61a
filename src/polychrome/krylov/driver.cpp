#include <algorithm>
#include <cmath>

#include <polychrome/core/stopwatch.hpp>
#include <polychrome/krylov/driver.hpp>
#include <polychrome/linalg/vector_ops.hpp>

namespace polychrome {
namespace {

/// Turns r from A x into scale (b - A x), and starts a pass from it.
template <class Scalar>
struct TrueResidual : RowKernel {
  static constexpr int sum_count = 2;
  static constexpr bool concludes = true;

  Progress* progress;
  Real<Scalar> scale;
  const Scalar* b;
  Scalar* r;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i, LaneSums<Scalar>* sums) const {
    const auto rhs = scaled(scale, load_item(b + i));
    const auto residual = plus_scaled(rhs, -scale, load_item(r + i));
    store_item(r + i, residual);
    add_dot(sums[0], rhs, rhs);
    add_dot(sums[1], residual, residual);
  }

  KOKKOS_FUNCTION void conclude(const Squad& squad, const Wide<Scalar>* totals) const {
    if (!squad.leads()) return;
    progress->state = PassState::running;
    progress->steps = 0;
    progress->rhs_norm = ::sqrt(real_part(totals[0]));
    progress->first_r_dot_r = progress->r_dot_r = real_part(totals[1]);
  }
};

}  // namespace

template <class Scalar>
Driver<Scalar>::Driver(std::shared_ptr<const Operator<Scalar>> matrix, const Patience& patience,
                       std::optional<int> restart, int (*sum_groups)(int))
    : matrix_(matrix ? std::move(matrix) : throw Error("A Krylov method needs an operator.")),
      patience_(patience),
      global_rows_(matrix_->comm().reduce(Reduction::sum, GlobalIndex{matrix_->rows()})),
      restarts_(restart.has_value()),
      timeline_(matrix_->exec()) {
  const GlobalIndex length = restart.value_or(1);
  const GlobalIndex longest = matrix_->comm().reduce(Reduction::max, length);
  matrix_->comm().all_or_none([&] {
    if (length < 1) throw Error(message("restart must be 1 or more, not ", length, "."));
    if (length != longest) throw Error("The ranks disagree on the restart length.");
    replays_.resize(std::clamp<GlobalIndex>(global_rows_, 1, length));
    const int groups = sum_groups != nullptr ? sum_groups(this->restart()) : 1;
    const Offset sums = concluded_slot + Offset{groups} * FusedLoops<Sum>::group_sums;
    loops_ = FusedLoops<Sum>(matrix_->exec(), matrix_->size(), groups);
    sums_ = allocate<Sum>("polychrome::krylov::sums", sums);
    host_sums_ = allocate<Sum, PinnedSpace>("polychrome::krylov::host_sums", sums);
    progress_ = make_record<Progress>("polychrome::krylov::progress");
    host_progress_ = allocate<Progress, PinnedSpace>("polychrome::krylov::host_progress", 1);
  });
}

template <class Scalar>
Result Driver<Scalar>::solve(const ConstArray<Scalar>& b, const Array<Scalar>& x,
                             const Preconditioner<Scalar>* preconditioner,
                             const Stopping& stopping) {
  const Stopwatch watch;
  const Communicator& comm = matrix_->comm();
  check_stopping(comm, stopping);
  comm.all_or_none([&] {
    matrix_->check_apart(b, x);
    if (preconditioner == nullptr || ready_for_preconditioner_) return;
    allocate_for_preconditioner();
    ready_for_preconditioner_ = true;
  });
  preconditioner_ = preconditioner;
  x_ = x.data();
  steps_queued_ = 0;
  // A recording holds addresses, Kokkos's own scratch among them, that may not outlast a solve.
  std::fill(replays_.begin(), replays_.end(), StepReplay{});
  // Beside the wait for other ranks, timing costs nothing. Timed steps are never recorded.
  times_all_ = stopping.exact_times || comm.size() > 1;
  timeline_.collect();
  is_timing_ = false;
  seconds_ = {};

  Result result;
  Monitor monitor(stopping, patience_, global_rows_, epsilon_of<Scalar>, result);
  PassState last_pass = PassState::running;
  std::optional<StopReason> stop = monitor.judge(last_pass, first_residual(b, x));
  result.rhs_norm = host_progress_(0).rhs_norm / scale_;
  while (!stop) {
    last_pass = run_pass(monitor, last_pass == PassState::breakdown);
    stop = monitor.judge_by_recurrence(last_pass);
    if (!stop) stop = monitor.judge(last_pass, true_residual(b, x));
  }
  matrix_->exec().fence();
  timeline_.collect();
  result.reason = *stop;
  result.seconds = times(watch.seconds());
  return result;
}

// A b that is far from 1 is scaled by a power of two, which changes no rounding. If b is zero, so
// is x.
template <class Scalar>
double Driver<Scalar>::first_residual(const ConstArray<Scalar>& b, const Array<Scalar>& x) {
  constexpr double harmless = 0x1p30;
  scale_ = 1;
  const double residual = true_residual(b, x);
  const double rhs_norm = host_progress_(0).rhs_norm;
  if (rhs_norm > 1 / harmless && rhs_norm < harmless) return residual;

  const double largest = VectorOps<Scalar>{matrix_->exec(), matrix_->comm()}.max_norm(b);
  if (!std::isfinite(largest)) return largest;
  if (largest == 0) {
    Kokkos::deep_copy(matrix_->exec(), x, Scalar{0});
    return 0;
  }
  constexpr int most = std::numeric_limits<Real<Scalar>>::max_exponent - 2;
  scale_ = std::ldexp(1.0, std::clamp(-std::ilogb(largest), -most, most));
  return true_residual(b, x);
}

template <class Scalar>
double Driver<Scalar>::true_residual(const ConstArray<Scalar>& b, const Array<Scalar>& x) {
  const Array<Scalar> r = residual();
  set_timing(times_all_);
  multiply(x, r);
  sum("polychrome::krylov::true_residual",
      TrueResidual<Scalar>{
          {}, progress_.data(), static_cast<Real<Scalar>>(scale_), b.data(), r.data()},
      seconds_.updates);
  const Progress& progress = look();
  return std::sqrt(progress.r_dot_r) / progress.rhs_norm;
}

template <class Scalar>
PassState Driver<Scalar>::run_pass(Monitor& monitor, bool after_breakdown) {
  if (aim_ != monitor.aim()) std::fill(replays_.begin(), replays_.end(), StepReplay{});
  aim_ = monitor.aim();
  set_timing(times_all_);
  begin_pass(after_breakdown);
  PassState state = PassState::running;
  int steps = 0;
  while (state == PassState::running) {
    int batch = std::min(monitor.iterations_to_queue(!tuning::on_gpu), +Progress::steps_kept);
    if (restarts_) batch = std::min(batch, restart() - steps);
    if (batch == 0) break;
    for (int step = steps; step < steps + batch; ++step) queue_or_replay(restarts_ ? step : 0);
    const Progress& progress = look();
    state = progress.state;
    while (steps < progress.steps)
      monitor.record(progress.residuals[steps++ % Progress::steps_kept]);
  }
  set_timing(times_all_);
  if (steps > 0) end_pass(steps);
  return state;
}

template <class Scalar>
void Driver<Scalar>::queue_or_replay(int step) {
  // A prime, so that in time every step of a restarted method is sampled.
  constexpr int sampling_period = 17;
  // Making a recording costs about as much as this many replays save.
  constexpr int runs_before_recording = 8;
  set_timing(times_all_ || steps_queued_++ % sampling_period == 0);
  const bool recordable =
      matrix_->is_recordable() && (preconditioner_ == nullptr || preconditioner_->is_recordable());
  StepReplay& slot = replays_[step];
  if (is_timing_ || !recordable || ++slot.runs < runs_before_recording) {
    queue_step(step);
  } else {
    slot.replay.run(matrix_->exec(), this, x_, [&] { queue_step(step); });
  }
}

template <class Scalar>
Array<Scalar> Driver<Scalar>::precondition(const Array<Scalar>& r, const Array<Scalar>& z) {
  if (preconditioner_ == nullptr) return r;
  preconditioner_->apply(r, z);
  charge(seconds_.preconditioner);
  return z;
}

template <class Scalar>
void Driver<Scalar>::multiply(const ConstArray<Scalar>& x, const Array<Scalar>& y) {
  matrix_->apply(x, y);
  charge(seconds_.matrix);
}

template <class Scalar>
const Wide<Scalar>* Driver<Scalar>::multiply_with_dot(const ConstArray<Scalar>& x,
                                                      const Array<Scalar>& y,
                                                      const ConstArray<Scalar>& with) {
  matrix_->apply_with_dot(x, y, with, part(sums_, operator_slot, 1));
  charge(seconds_.matrix);
  if (matrix_->comm().size() > 1) add_across_ranks(operator_slot, 1);
  return sums_.data() + operator_slot;
}

template <class Scalar>
void Driver<Scalar>::add_across_ranks(int first, int count) {
  const Execution& exec = matrix_->exec();
  const auto on_device = part(sums_, first, count);
  const auto on_host = part(host_sums_, first, count);
  Kokkos::deep_copy(exec, on_host, on_device);
  exec.fence();
  const Stopwatch watch;
  matrix_->comm().reduce(Reduction::sum, reinterpret_cast<double*>(on_host.data()),
                         is_complex<Sum> ? 2 * count : count);
  seconds_.reductions += watch.seconds();
  Kokkos::deep_copy(exec, on_device, on_host);
  charge(seconds_.dots);
}

template <class Scalar>
const Progress& Driver<Scalar>::look() {
  Kokkos::deep_copy(matrix_->exec(), host_progress_, progress_);
  matrix_->exec().fence();
  timeline_.collect();
  is_timing_ = false;
  return host_progress_(0);
}

template <class Scalar>
void Driver<Scalar>::set_timing(bool on) {
  if (on && !is_timing_) timeline_.start();
  is_timing_ = on;
}

template <class Scalar>
void Driver<Scalar>::charge(double& account) {
  if (is_timing_) timeline_.charge(account);
}

// If only some steps were timed, the whole time is shared out as theirs was.
template <class Scalar>
SolveTimes Driver<Scalar>::times(double total) const {
  SolveTimes all = seconds_;
  all.total = total;
  const double timed = all.preconditioner + all.matrix + all.dots + all.updates;
  if (times_all_ || timed == 0) return all;
  for (double* account : {&all.preconditioner, &all.matrix, &all.dots, &all.updates}) {
    *account *= total / timed;
  }
  return all;
}

template <class Scalar>
KrylovMethod<Scalar>::KrylovMethod(std::unique_ptr<Driver<Scalar>> driver)
    : driver_(std::move(driver)) {}
template <class Scalar>
KrylovMethod<Scalar>::KrylovMethod(KrylovMethod&&) noexcept = default;
template <class Scalar>
KrylovMethod<Scalar>& KrylovMethod<Scalar>::operator=(KrylovMethod&&) noexcept = default;
template <class Scalar>
KrylovMethod<Scalar>::~KrylovMethod() = default;

template <class Scalar>
Result KrylovMethod<Scalar>::solve(const ConstArray<Scalar>& b, const Array<Scalar>& x,
                                   const Preconditioner<Scalar>* preconditioner,
                                   const Stopping& stopping) {
  return driver_->solve(b, x, preconditioner, stopping);
}

#define POLYCHROME_INSTANTIATE(Scalar) \
  template class Driver<Scalar>;       \
  template class KrylovMethod<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
