#include <algorithm>
#include <cmath>
#include <utility>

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
      restarts_(restart.has_value()) {
  const GlobalIndex length = restart.value_or(1);
  const GlobalIndex longest = matrix_->comm().reduce(Reduction::max, length);
  matrix_->comm().all_or_none([&] {
    if (length < 1) throw Error(message("restart must be 1 or more, not ", length, "."));
    if (length != longest) throw Error("The ranks disagree on the restart length.");
    restart_ = static_cast<int>(std::clamp<GlobalIndex>(global_rows_, 1, length));
    const int groups = sum_groups != nullptr ? sum_groups(restart_) : 1;
    const Offset sums = concluded_slot + Offset{groups} * FusedLoops<Sum>::group_sums;
    loops_ = FusedLoops<Sum>(matrix_->exec(), matrix_->size(), groups);
    sums_ = allocate<Sum>("polychrome::krylov::sums", sums);
    host_sums_ = allocate<Sum, PinnedSpace>("polychrome::krylov::host_sums", sums);
    progress_ = make_record<Progress>("polychrome::krylov::progress");
    host_progress_ = allocate<Progress, PinnedSpace>("polychrome::krylov::host_progress", 1);
  });
}

template <class Scalar>
void Driver<Scalar>::begin(StepQueue<Scalar>& queue, const ConstArray<Scalar>& b,
                           const Array<Scalar>& x, const LinearOperator<Scalar>* preconditioner,
                           const Stopping& stopping, const RowWeights<Scalar>& weights) {
  queue_ = &queue;
  b_ = b;
  x_ = x;
  preconditioner_ = preconditioner;
  weights_ = weights.values;
  equilibration_ = weights.equilibrates ? equilibration() : Equilibration::none;
  scales_ = {};
  trivial_.reset();
  result_ = {};
  monitor_.emplace(stopping, patience_, global_rows_, epsilon_of<Scalar>, result_);
  pass_ = PassState::running;
}

template <class Scalar>
void Driver<Scalar>::check_and_allocate() {
  matrix_->check_apart(b_, x_);
  if (!has_preconditioner()) return;
  if (equilibration_ == Equilibration::of_system && length(unweighted_) == 0) {
    unweighted_ = matrix_->make_vector();
  }
  if (ready_for_preconditioner_) return;
  allocate_for_preconditioner();
  ready_for_preconditioner_ = true;
}

template <class Scalar>
void Driver<Scalar>::queue_true_residual() {
  const Array<Scalar> r = residual();
  queue_->apply({matrix_.get(), &seconds().matrix, x_, r});
  sum("polychrome::krylov::true_residual",
      TrueResidual<Scalar>{{},
                           progress_.data(),
                           equilibration_,
                           scales_,
                           length(weights_) > 0 ? weights_.data() : nullptr,
                           b_.data(),
                           x_.data(),
                           r.data()},
      seconds().updates);
}

template <class Scalar>
void Driver<Scalar>::queue_look() {
  Kokkos::deep_copy(matrix_->exec(), host_progress_, progress_);
}

// A b that is far from 1 is scaled by a power of two, which changes no rounding. If b is zero, so
// is x.
template <class Scalar>
bool Driver<Scalar>::rescales() {
  // A norm that the method does not iterate in only has to keep its square in range.
  constexpr double harmless = 0x1p30;
  constexpr double in_range = 0x1p300;
  const Progress& progress = host_progress_(0);
  if (is_within(progress.rhs_norm, harmless) && is_within(progress.norms.rhs, in_range) &&
      is_within(progress.norms.scaled_rhs, in_range)) {
    return false;
  }
  const VectorOps<Scalar> ops{matrix_->exec(), matrix_->comm()};
  const double largest = ops.max_norm(b_);
  if (largest == 0 || !std::isfinite(largest)) {
    if (largest == 0) Kokkos::deep_copy(matrix_->exec(), x_, Scalar{0});
    trivial_ = Standing{largest, largest, largest, largest, 0};
    return false;
  }
  scales_.plain = scales_.scaled = scale_for<Scalar>(largest);
  if (length(weights_) > 0) {
    weigh(b_, residual());
    scales_.scaled = scale_for<Scalar>(ops.max_norm(residual()));
  }
  return true;
}

template <class Scalar>
Standing Driver<Scalar>::standing() const {
  const Progress& progress = host_progress_(0);
  const TrueNorms& norms = progress.norms;
  const double plain = norms.residual / norms.rhs;
  const double scaled = norms.scaled_residual / norms.scaled_rhs;
  const double leading = equilibration_ == Equilibration::none ? plain : scaled;
  return {plain, scaled, leading,
          equilibration_ == Equilibration::in_norms ? std::max(plain, scaled) : leading,
          std::sqrt(progress.move_dot_move) * (unscale() * scales_.scaled) / norms.x};
}

template <class Scalar>
bool Driver<Scalar>::stops_for(std::optional<StopReason> reason) {
  if (reason) result_.reason = *reason;
  return reason.has_value();
}

template <class Scalar>
bool Driver<Scalar>::stops_by_true_residual() {
  result_.rhs_norm = host_progress_(0).norms.rhs / scales_.plain;
  return stops_for(monitor_->judge(pass_, trivial_.value_or(standing())));
}

template <class Scalar>
bool Driver<Scalar>::stops_by_recurrence() {
  return stops_for(monitor_->judge_by_recurrence(pass_));
}

template <class Scalar>
void Driver<Scalar>::open_pass() {
  aim_ = monitor_->aim();
  begin_pass(std::exchange(pass_, PassState::running) == PassState::breakdown);
  steps_ = 0;
}

template <class Scalar>
int Driver<Scalar>::steps_to_queue() const {
  if (pass_ != PassState::running) return 0;
  const int steps = monitor_->iterations_to_queue(!tuning::on_gpu);
  return restarts_ ? std::min(steps, restart_ - steps_) : steps;
}

template <class Scalar>
void Driver<Scalar>::record_steps() {
  const Progress& progress = host_progress_(0);
  pass_ = progress.state;
  while (steps_ < progress.steps)
    monitor_->record(progress.residuals[steps_++ % Progress::steps_kept]);
}

template <class Scalar>
void Driver<Scalar>::close_pass() {
  if (steps_ > 0) end_pass(steps_);
}

template <class Scalar>
void Driver<Scalar>::weigh(const ConstArray<Scalar>& x, const Array<Scalar>& y, bool is_inverse) {
  update("polychrome::krylov::weigh",
         Weigh<Scalar>{{}, weights_.data(), is_inverse, x.data(), y.data()});
}

template <class Scalar>
Array<Scalar> Driver<Scalar>::precondition(const Array<Scalar>& r, const Array<Scalar>& z) {
  if (!has_preconditioner()) return r;
  if (preconditioner_ == nullptr) {
    weigh(r, z);
    return z;
  }
  const bool is_weighed = equilibration_ == Equilibration::of_system;
  if (is_weighed) weigh(r, unweighted_, /*is_inverse=*/true);
  queue_->apply({preconditioner_, &seconds().preconditioner, is_weighed ? unweighted_ : r, z});
  return z;
}

template <class Scalar>
void Driver<Scalar>::multiply(const ConstArray<Scalar>& x, const Array<Scalar>& y) {
  queue_->apply({matrix_.get(), &seconds().matrix, x, y});
  if (equilibration_ == Equilibration::of_system) weigh(y, y);
}

template <class Scalar>
const Wide<Scalar>* Driver<Scalar>::multiply_with_dot(const ConstArray<Scalar>& x,
                                                      const Array<Scalar>& y,
                                                      const ConstArray<Scalar>& with) {
  const Array<Sum> dot = part(sums_, operator_slot, 1);
  if (equilibration_ == Equilibration::of_system) {
    queue_->apply({matrix_.get(), &seconds().matrix, x, y});
    const WeighWithDot<Scalar> kernel{{}, weights_.data(), with.data(), y.data()};
    queue_->queue_kernel(seconds().matrix, [this, kernel, dot] {
      loops_.sum("polychrome::krylov::weigh_with_dot", kernel, 1, dot.data(),
                 /*conclude_too=*/false);
    });
  } else {
    queue_->apply({matrix_.get(), &seconds().matrix, x, y, with, dot});
  }
  if (matrix_->comm().size() > 1) add_across_ranks(operator_slot, 1);
  return dot.data();
}

template <class Scalar>
void Driver<Scalar>::add_across_ranks(int first, int count) {
  queue_->add_across_ranks({part(sums_, first, count), part(host_sums_, first, count)});
}

#define POLYCHROME_INSTANTIATE(Scalar) template class Driver<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
