#include <algorithm>
#include <cmath>

#include <polychrome/core/stopwatch.hpp>
#include <polychrome/krylov/driver.hpp>
#include <polychrome/linalg/vector_ops.hpp>

namespace polychrome {
namespace {

/// The power of two that brings `largest` near 1.
template <class Scalar>
double scale_for(double largest) {
  constexpr int most = std::numeric_limits<Real<Scalar>>::max_exponent - 2;
  return largest == 0 ? 1 : std::ldexp(1.0, std::clamp(-std::ilogb(largest), -most, most));
}

bool is_within(double norm, double factor) {
  return norm > 1 / factor && norm < factor;
}

}  // namespace

template <class Scalar>
Driver<Scalar>::Driver(std::shared_ptr<const LinearOperator<Scalar>> matrix,
                       const Patience& patience, std::optional<int> restart, int (*sum_groups)(int))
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
    captures_.resize(std::clamp<GlobalIndex>(global_rows_, 1, length));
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
                             const LinearOperator<Scalar>* preconditioner, const Stopping& stopping,
                             const RowWeights<Scalar>& weights) {
  const Stopwatch watch;
  const Communicator& comm = matrix_->comm();
  check_stopping(comm, stopping);
  preconditioner_ = preconditioner;
  weights_ = weights.values;
  equilibration_ = weights.equilibrates ? equilibration() : Equilibration::none;
  comm.all_or_none([&] {
    matrix_->check_apart(b, x);
    if (preconditioner != nullptr && !preconditioner->has_layout_of(*matrix_)) {
      throw Error("The preconditioner and the operator order their vectors differently.");
    }
    if (!has_preconditioner()) return;
    if (equilibration_ == Equilibration::of_system && length(unweighted_) == 0) {
      unweighted_ = matrix_->make_vector();
    }
    if (ready_for_preconditioner_) return;
    allocate_for_preconditioner();
    ready_for_preconditioner_ = true;
  });
  x_ = x.data();
  steps_queued_ = 0;
  // A captured graph holds addresses, Kokkos's own scratch among them, that may not outlast a
  // solve.
  std::fill(captures_.begin(), captures_.end(), StepCapture{});
  // Beside the wait for other ranks, timing costs nothing. Timed steps are never captured.
  times_all_ = stopping.exact_times || comm.size() > 1;
  timeline_.collect();
  is_timing_ = false;
  seconds_ = {};

  Result result;
  Monitor monitor(stopping, patience_, global_rows_, epsilon_of<Scalar>, result);
  PassState last_pass = PassState::running;
  std::optional<StopReason> stop = monitor.judge(last_pass, first_residual(b, x));
  result.rhs_norm = host_progress_(0).norms.rhs / scales_.plain;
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
Standing Driver<Scalar>::first_residual(const ConstArray<Scalar>& b, const Array<Scalar>& x) {
  // A norm that the method does not iterate in only has to keep its square in range.
  constexpr double harmless = 0x1p30;
  constexpr double in_range = 0x1p300;
  scales_ = {};
  const Standing standing = true_residual(b, x);
  const Progress& progress = host_progress_(0);
  if (is_within(progress.rhs_norm, harmless) && is_within(progress.norms.rhs, in_range) &&
      is_within(progress.norms.scaled_rhs, in_range)) {
    return standing;
  }

  const VectorOps<Scalar> ops{matrix_->exec(), matrix_->comm()};
  const double largest = ops.max_norm(b);
  if (!std::isfinite(largest)) return {largest, largest, largest, largest, 0};
  if (largest == 0) {
    Kokkos::deep_copy(matrix_->exec(), x, Scalar{0});
    return {};
  }
  scales_.plain = scales_.scaled = scale_for<Scalar>(largest);
  if (length(weights_) > 0) {
    weigh(b, residual());
    scales_.scaled = scale_for<Scalar>(ops.max_norm(residual()));
  }
  return true_residual(b, x);
}

template <class Scalar>
Standing Driver<Scalar>::true_residual(const ConstArray<Scalar>& b, const Array<Scalar>& x) {
  const Array<Scalar> r = residual();
  set_timing(times_all_);
  matrix_->apply(x, r);
  charge(seconds_.matrix);
  sum("polychrome::krylov::true_residual",
      TrueResidual<Scalar>{{},
                           progress_.data(),
                           equilibration_,
                           scales_,
                           length(weights_) > 0 ? weights_.data() : nullptr,
                           b.data(),
                           x.data(),
                           r.data()},
      seconds_.updates);
  const Progress& progress = look();
  const TrueNorms& norms = progress.norms;
  const double plain = norms.residual / norms.rhs;
  const double scaled = norms.scaled_residual / norms.scaled_rhs;
  const double leading = equilibration_ == Equilibration::none ? plain : scaled;
  return {plain, scaled, leading,
          equilibration_ == Equilibration::in_norms ? std::max(plain, scaled) : leading,
          std::sqrt(progress.move_dot_move) * (unscale() * scales_.scaled) / norms.x};
}

template <class Scalar>
void Driver<Scalar>::weigh(const ConstArray<Scalar>& x, const Array<Scalar>& y, bool is_inverse) {
  update("polychrome::krylov::weigh",
         Weigh<Scalar>{{}, weights_.data(), is_inverse, x.data(), y.data()});
}

template <class Scalar>
PassState Driver<Scalar>::run_pass(Monitor& monitor, bool after_breakdown) {
  if (aim_ != monitor.aim()) std::fill(captures_.begin(), captures_.end(), StepCapture{});
  aim_ = monitor.aim();
  set_timing(times_all_);
  begin_pass(after_breakdown);
  PassState state = PassState::running;
  int steps = 0;
  while (state == PassState::running) {
    int batch = std::min(monitor.iterations_to_queue(!tuning::on_gpu), +Progress::steps_kept);
    if (restarts_) batch = std::min(batch, restart() - steps);
    if (batch == 0) break;
    for (int step = steps; step < steps + batch; ++step)
      queue_or_launch_graph(restarts_ ? step : 0);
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
void Driver<Scalar>::queue_or_launch_graph(int step) {
  // A prime, so that in time every step of a restarted method is sampled.
  constexpr int sampling_period = 17;
  // A capture costs about as much as this many launches of its graph save.
  constexpr int runs_before_capture = 8;
  set_timing(times_all_ || steps_queued_++ % sampling_period == 0);
  const bool capturable =
      matrix_->is_capturable() && (preconditioner_ == nullptr || preconditioner_->is_capturable());
  StepCapture& slot = captures_[step];
  if (is_timing_ || !capturable || ++slot.runs < runs_before_capture) {
    queue_step(step);
  } else {
    slot.capture.run(matrix_->exec(), this, x_, [&] { queue_step(step); });
  }
}

template <class Scalar>
Array<Scalar> Driver<Scalar>::precondition(const Array<Scalar>& r, const Array<Scalar>& z) {
  if (!has_preconditioner()) return r;
  if (preconditioner_ == nullptr) {
    weigh(r, z);
  } else if (equilibration_ == Equilibration::of_system) {
    weigh(r, unweighted_, /*is_inverse=*/true);
    preconditioner_->apply(unweighted_, z);
  } else {
    preconditioner_->apply(r, z);
  }
  charge(seconds_.preconditioner);
  return z;
}

template <class Scalar>
void Driver<Scalar>::multiply(const ConstArray<Scalar>& x, const Array<Scalar>& y) {
  matrix_->apply(x, y);
  charge(seconds_.matrix);
  if (equilibration_ == Equilibration::of_system) weigh(y, y);
}

template <class Scalar>
const Wide<Scalar>* Driver<Scalar>::multiply_with_dot(const ConstArray<Scalar>& x,
                                                      const Array<Scalar>& y,
                                                      const ConstArray<Scalar>& with) {
  if (equilibration_ == Equilibration::of_system) {
    matrix_->apply(x, y);
    loops_.sum("polychrome::krylov::weigh_with_dot",
               WeighWithDot<Scalar>{{}, weights_.data(), with.data(), y.data()}, 1,
               sums_.data() + operator_slot, /*conclude_too=*/false);
  } else {
    matrix_->apply_with_dot(x, y, with, part(sums_, operator_slot, 1));
  }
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
                                   const LinearOperator<Scalar>* preconditioner,
                                   const Stopping& stopping, const RowWeights<Scalar>& weights) {
  return driver_->solve(b, x, preconditioner, stopping, weights);
}

#define POLYCHROME_INSTANTIATE(Scalar) \
  template class Driver<Scalar>;       \
  template class KrylovMethod<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
