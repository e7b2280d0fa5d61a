#include <algorithm>
#include <chrono>
#include <cmath>
#include <limits>

#include <polychrome/krylov/cg.hpp>
#include <polychrome/krylov/cg_kernels.hpp>

namespace polychrome {
namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

void check_stopping(const Stopping& stopping) {
  if (!(stopping.tolerance >= 0)) {
    throw Error(message("The tolerance must be 0 or more, not ", stopping.tolerance, "."));
  }
  if (stopping.max_iterations < 0) {
    throw Error(message("max_iterations must be 0 or more, not ", stopping.max_iterations, "."));
  }
}

/// How many iterations to queue before the host looks. Those past the tolerance are wasted, so a
/// GPU queues half of what the rate so far predicts, and a CPU, which loses nothing by looking,
/// one.
int iterations_to_queue(const Result& so_far, const Stopping& stopping, int most) {
  most = std::min(most, stopping.max_iterations - so_far.iterations);
  if (stopping.tolerance == 0) return most;
  if (!tuning::on_gpu || so_far.iterations < 2) return 1;
  constexpr double most_at_risk = 8;
  const double rate = std::log(so_far.history.back() / so_far.history.front()) / so_far.iterations;
  const double left =
      rate < 0 ? std::log(stopping.tolerance / so_far.history.back()) / rate : 2 * most_at_risk;
  return std::min(most, static_cast<int>(std::clamp(left / 2, 1.0, most_at_risk)));
}

}  // namespace

template <class Scalar>
struct ConjugateGradient<Scalar>::Run {
  ConstArray<Scalar> b;
  Array<Scalar> x;
  const Preconditioner<Scalar>* preconditioner;
  Stopping stopping;
  CgKernels<Scalar> kernels;
  Result result;
};

template <class Scalar>
ConjugateGradient<Scalar>::ConjugateGradient(std::shared_ptr<const Operator<Scalar>> matrix)
    : matrix_(std::move(matrix)),
      vectors_{matrix_->exec(), matrix_->comm()},
      timeline_(matrix_->exec()) {
  matrix_->comm().all_or_none([&] {
    for (Array<Scalar>* vector : {&r_, &z_, &p_, &q_}) *vector = matrix_->make_vector();
    constexpr Index size = CgScalars<Scalar>::size;
    scalars_ = allocate_filled(matrix_->exec(), "polychrome::cg::scalars", size, Scalar{0});
    host_scalars_ = allocate<Scalar, PinnedSpace>("polychrome::cg::host_scalars", size);
  });
}

template <class Scalar>
Result ConjugateGradient<Scalar>::solve(const ConstArray<Scalar>& b, const Array<Scalar>& x,
                                        const Preconditioner<Scalar>* preconditioner,
                                        const Stopping& stopping) {
  const auto start = Clock::now();
  matrix_->comm().all_or_none([&] {
    matrix_->check_apart(b, x);
    check_stopping(stopping);
  });
  const double rhs_norm = std::sqrt(vectors_.dot(b, b));
  const double target = stopping.tolerance * rhs_norm;
  if (rhs_norm == 0 && vectors_.max_norm(b) > 0) {
    throw CollectiveError("b is so small that its squares underflow. Scale the system.");
  }
  if (rhs_norm == 0) Kokkos::deep_copy(matrix_->exec(), x, Scalar{0});

  const CgKernels<Scalar> kernels{
      matrix_->exec(), matrix_->size(), {scalars_.data(), target * target}};
  Run run{b, x, preconditioner, stopping, kernels, {}};
  Result& result = run.result;
  result.rhs_norm = rhs_norm;

  // Each pass starts from the true residual. Another follows if only the recurrence got there.
  std::optional<StopReason> stop;
  for (double last_norm = std::numeric_limits<double>::infinity();;) {
    const double norm = recompute_residual(run);
    result.relative_residual = rhs_norm > 0 ? norm / rhs_norm : norm;
    if (!std::isfinite(norm) || !std::isfinite(rhs_norm)) {
      stop = StopReason::not_finite;
    } else if (norm <= target) {
      stop = StopReason::converged;
    } else if (stop == StopReason::recurrence_met_tolerance) {
      stop = norm < last_norm / 2 ? std::nullopt : std::optional(StopReason::stagnated);
    }
    if (stop) break;
    last_norm = norm;
    stop = iterate(run);
    if (stopping.test == ResidualTest::recurrence) break;
  }
  matrix_->exec().fence();
  result.reason = *stop;
  result.seconds.total = seconds_since(start);
  return std::move(result);
}

template <class Scalar>
double ConjugateGradient<Scalar>::recompute_residual(Run& run) {
  SolveTimes& seconds = run.result.seconds;
  constexpr auto r_dot_r = CgScalars<Scalar>::r_dot_r;
  const auto total = part(scalars_, CgScalars<Scalar>::slot(0, r_dot_r), 1);
  timeline_.start();
  matrix_->apply(run.x, q_);
  timeline_.charge(seconds.matrix);
  vectors_.waxpby(1, run.b, -1, q_, r_);
  timeline_.charge(seconds.updates);
  vectors_.dot_share(r_, r_, total);
  timeline_.charge(seconds.dots);
  sum_across_ranks(run, total);
  fetch_scalars();
  return std::sqrt(host_scalars_(CgScalars<Scalar>::slot(0, r_dot_r)));
}

template <class Scalar>
StopReason ConjugateGradient<Scalar>::iterate(Run& run) {
  // A step looks back at the two before it.
  constexpr int most_in_flight = CgScalars<Scalar>::steps_kept - 2;
  std::optional<StopReason> stop;
  int queued = 0;
  while (!stop && run.result.iterations < run.stopping.max_iterations) {
    const int first = queued + 1;
    queued += iterations_to_queue(run.result, run.stopping, most_in_flight);
    timeline_.start();
    for (int step = first; step <= queued; ++step) queue_iteration(run, step);
    fetch_scalars();
    for (int step = first; step <= queued && !stop; ++step) stop = record_iteration(run, step);
  }
  if (queued > 0) run.kernels.finish(queued, p_.data(), run.x.data());
  return stop.value_or(StopReason::iteration_limit);
}

// Beside the preconditioner and the matrix, an iteration makes 10 passes over vectors.
template <class Scalar>
void ConjugateGradient<Scalar>::queue_iteration(Run& run, int step) {
  using Scalars = CgScalars<Scalar>;
  SolveTimes& seconds = run.result.seconds;
  const auto r_dot_z = part(scalars_, Scalars::slot(step, Scalars::r_dot_z), 1);
  const auto p_dot_q = part(scalars_, Scalars::slot(step, Scalars::p_dot_q), 1);
  const auto r_dot_r = part(scalars_, Scalars::slot(step, Scalars::r_dot_r), 1);
  const Array<Scalar>& z = run.preconditioner != nullptr ? z_ : r_;

  if (run.preconditioner != nullptr) run.preconditioner->apply(r_, z);
  timeline_.charge(seconds.preconditioner);

  vectors_.dot_share(r_, z, r_dot_z);
  timeline_.charge(seconds.dots);
  sum_across_ranks(run, r_dot_z);

  run.kernels.turn(step, z.data(), p_.data(), run.x.data());
  timeline_.charge(seconds.updates);

  matrix_->apply_with_dot(p_, q_, p_, p_dot_q);
  timeline_.charge(seconds.matrix);
  sum_across_ranks(run, p_dot_q);

  run.kernels.update_residual(step, q_.data(), r_.data(), r_dot_r);
  timeline_.charge(seconds.updates);
  sum_across_ranks(run, r_dot_r);
}

template <class Scalar>
std::optional<StopReason> ConjugateGradient<Scalar>::record_iteration(Run& run, int step) const {
  using Scalars = CgScalars<Scalar>;
  const Scalars known{host_scalars_.data(), run.kernels.scalars.threshold};
  if (!known.is_taken(step)) {
    const Scalar r_dot_z = known.at(step, Scalars::r_dot_z);
    const Scalar p_dot_q = known.at(step, Scalars::p_dot_q);
    if (known.at(step - 1, Scalars::r_dot_r) <= known.threshold) {
      return StopReason::recurrence_met_tolerance;
    }
    return std::isfinite(r_dot_z + p_dot_q) ? StopReason::indefinite : StopReason::not_finite;
  }
  const Scalar r_dot_r = known.at(step, Scalars::r_dot_r);
  Result& result = run.result;
  ++result.iterations;
  result.relative_residual = std::sqrt(r_dot_r) / result.rhs_norm;
  result.history.push_back(result.relative_residual);
  if (!std::isfinite(r_dot_r)) return StopReason::not_finite;
  if (r_dot_r <= known.threshold) return StopReason::recurrence_met_tolerance;
  return std::nullopt;
}

template <class Scalar>
void ConjugateGradient<Scalar>::sum_across_ranks(Run& run, const Array<Scalar>& scalar) {
  if (matrix_->comm().size() == 1) return;
  const Execution& exec = matrix_->exec();
  const auto on_host = part(host_scalars_, scalar.data() - scalars_.data(), 1);
  Kokkos::deep_copy(exec, on_host, scalar);
  exec.fence();
  const auto start = Clock::now();
  matrix_->comm().reduce(Reduction::sum, on_host.data(), 1);
  run.result.seconds.reductions += seconds_since(start);
  Kokkos::deep_copy(exec, scalar, on_host);
  timeline_.charge(run.result.seconds.dots);
}

template <class Scalar>
void ConjugateGradient<Scalar>::fetch_scalars() {
  Kokkos::deep_copy(matrix_->exec(), host_scalars_, scalars_);
  timeline_.collect();
  matrix_->exec().fence();
}

#define POLYCHROME_INSTANTIATE(Scalar) template class ConjugateGradient<Scalar>;
POLYCHROME_INSTANTIATE(double)

}  // namespace polychrome
