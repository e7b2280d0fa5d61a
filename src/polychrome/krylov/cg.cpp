#include <polychrome/krylov/cg.hpp>
#include <polychrome/krylov/driver.hpp>

namespace polychrome {
namespace {

/// What a step leaves for the next.
struct LastStep {
  double r_dot_z;
  /// x has yet to gain alpha p. Zero if the step was refused.
  double alpha;
};

/// r . z is the sum that a kernel left, or r . r if there is no preconditioner.
template <class Scalar>
struct CgScalars {
  Watch watch;
  LastStep* last;
  const Wide<Scalar>* preconditioned_dot;

  KOKKOS_FORCEINLINE_FUNCTION double r_dot_z() const {
    return preconditioned_dot != nullptr ? real_part(*preconditioned_dot) : watch.progress->r_dot_r;
  }
};

/// p = z + beta p. First it does the last step's x += alpha p, which saves a pass over p.
template <class Scalar>
struct Turn : RowKernel {
  static constexpr bool descends = true;

  CgScalars<Scalar> scalars;
  double unscale;
  const Scalar* z;
  Scalar* p;
  Scalar* x;
  bool is_first = true;
  Real<Scalar> alpha = 0;
  Real<Scalar> beta = 0;

  KOKKOS_FORCEINLINE_FUNCTION bool start(int /*group*/) {
    is_first = scalars.watch.progress->steps == 0;
    alpha = static_cast<Real<Scalar>>(scalars.last->alpha * unscale);
    if (!is_first) beta = static_cast<Real<Scalar>>(scalars.r_dot_z() / scalars.last->r_dot_z);
    return scalars.watch.is_running();
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i) const {
    const auto preconditioned = load_item(z + i);
    if (is_first) {
      store_item(p + i, preconditioned);
      return;
    }
    const auto direction = load_item(p + i);
    store_item(x + i, plus_scaled(load_item(x + i), alpha, direction));
    store_item(p + i, plus_scaled(preconditioned, beta, direction));
  }
};

/// x += alpha p, for a step that no Turn follows.
template <class Scalar>
struct LastMove : RowKernel {
  static constexpr int sum_count = 1;
  static constexpr bool concludes = true;

  Progress* progress;
  const LastStep* last;
  double unscale;
  const Scalar* p;
  Scalar* x;
  Real<Scalar> alpha = 0;

  KOKKOS_FORCEINLINE_FUNCTION bool start(int /*group*/) {
    alpha = static_cast<Real<Scalar>>(last->alpha * unscale);
    return alpha != 0;
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i, LaneSums<Scalar>* sums) const {
    const auto direction = load_item(p + i);
    store_item(x + i, plus_scaled(load_item(x + i), alpha, direction));
    add_dot(sums[0], direction, direction);
  }

  KOKKOS_FUNCTION void conclude(const SumTeam& team, const Wide<Scalar>* totals) const {
    if (team.leads()) progress->move_dot_move = last->alpha * last->alpha * real_part(totals[0]);
  }
};

/// r -= alpha q, and r . r. It then decides whether the step stands. With weights it finds the
/// scaled norm first and the plain one second, and tracks the larger.
template <class Scalar, bool has_weights>
struct UpdateResidual : RowKernel {
  static constexpr int sum_count = has_weights ? 2 : 1;
  static constexpr bool concludes = true;
  static constexpr bool descends = true;

  CgScalars<Scalar> scalars;
  const Wide<Scalar>* p_dot_q;
  const Scalar* q;
  Scalar* r;
  const Real<Scalar>* weights = nullptr;
  Real<Scalar> minus_alpha = 0;
  double plain_weight = 1;

  KOKKOS_FORCEINLINE_FUNCTION bool start(int /*group*/) {
    minus_alpha = static_cast<Real<Scalar>>(-scalars.r_dot_z() / real_part(*p_dot_q));
    if constexpr (has_weights) plain_weight = scalars.watch.progress->plain_weight;
    return scalars.watch.is_running() && is_finite(minus_alpha);
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i, LaneSums<Scalar>* sums) const {
    const auto residual = plus_scaled(load_item(r + i), minus_alpha, load_item(q + i));
    if constexpr (has_weights) {
      add_squares(sums[0], weighted(load_item(weights + i), residual), 1);
      add_squares(sums[1], residual, plain_weight);
    } else {
      add_dot(sums[0], residual, residual);
    }
    store_item(r + i, residual);
  }

  KOKKOS_FUNCTION void conclude(const SumTeam& team, const Wide<Scalar>* totals) const {
    const Watch& watch = scalars.watch;
    if (!team.leads() || !watch.is_running()) return;
    const double r_dot_z = scalars.r_dot_z();
    const double curvature = real_part(*p_dot_q);
    const double r_dot_r = real_part(totals[0]);
    const double alpha = r_dot_z / curvature;
    LastStep& last = *scalars.last;
    // Both dot products keep their signs as long as both operators are definite.
    const bool signs_changed = watch.progress->steps > 0 && ((r_dot_z > 0) != (last.r_dot_z > 0) ||
                                                             (alpha > 0) != (last.alpha > 0));
    if (!is_finite(r_dot_z + curvature + r_dot_r)) watch.end_pass(PassState::not_finite);
    if (r_dot_z == 0 || curvature == 0 || signs_changed) watch.end_pass(PassState::indefinite);
    if (!is_finite(static_cast<Real<Scalar>>(alpha))) watch.end_pass(PassState::not_finite);
    // The residual grows by the root of the condition number at most, so this matrix is singular.
    constexpr double epsilon = epsilon_of<Scalar>;
    if (epsilon * epsilon * r_dot_r > watch.progress->first_r_dot_r) {
      watch.end_pass(PassState::indefinite);
    }
    last = {r_dot_z, watch.is_running() ? alpha : 0};
    if (watch.is_running()) watch.count_step(::fmax(r_dot_r, real_part(totals[sum_count - 1])));
  }
};

template <class Scalar>
class CgDriver final : public Driver<Scalar> {
 public:
  // The error falls in every step even while the residual does not, so only a standstill counts.
  explicit CgDriver(std::shared_ptr<const LinearOperator<Scalar>> product)
      : Driver<Scalar>(std::move(product), {100, 0.5, 30, true}) {
    this->matrix().comm().all_or_none([&] {
      for (Array<Scalar>* vector : {&r_, &p_, &q_}) *vector = this->matrix().make_vector();
      last_ = this->template make_record<LastStep>("polychrome::cg::last_step");
    });
  }

 private:
  void allocate_for_preconditioner() override { z_ = this->matrix().make_vector(); }
  Equilibration equilibration() const override { return Equilibration::in_norms; }
  Array<Scalar> residual() override { return r_; }

  // Beside the preconditioner and the matrix, a step makes 10 passes over vectors.
  void queue_step(int /*step*/) override {
    const Array<Scalar> z = this->precondition(r_, z_);
    CgScalars<Scalar> scalars{this->watch(), last_.data(), nullptr};
    if (this->has_preconditioner()) {
      scalars.preconditioned_dot = this->sum(
          "polychrome::cg::dot", Dot<Scalar>{{}, r_.data(), z.data()}, this->seconds().dots);
    }
    this->update("polychrome::cg::turn",
                 Turn<Scalar>{{}, scalars, this->unscale(), z.data(), p_.data(), this->solution()});
    const auto* const p_dot_q = this->multiply_with_dot(p_, q_, p_);
    const auto update_residual = [&](auto has_weights) {
      this->sum("polychrome::cg::update_residual",
                UpdateResidual<Scalar, decltype(has_weights)::value>{
                    {}, scalars, p_dot_q, q_.data(), r_.data(), this->norm_weights()},
                this->seconds().updates);
    };
    if (this->norm_weights() != nullptr) {
      update_residual(std::true_type{});
    } else {
      update_residual(std::false_type{});
    }
  }

  void end_pass(int /*steps*/) override {
    this->sum(
        "polychrome::cg::last_move",
        LastMove<Scalar>{
            {}, this->watch().progress, last_.data(), this->unscale(), p_.data(), this->solution()},
        this->seconds().updates);
  }

  Array<Scalar> r_;
  Array<Scalar> z_;
  Array<Scalar> p_;
  Array<Scalar> q_;
  Array<LastStep> last_;
};

}  // namespace

template <class Scalar>
ConjugateGradient<Scalar>::ConjugateGradient(std::shared_ptr<const LinearOperator<Scalar>> matrix)
    : KrylovMethod<Scalar>(
          [matrix = std::move(matrix)] { return std::make_unique<CgDriver<Scalar>>(matrix); }) {}

#define POLYCHROME_INSTANTIATE(Scalar) template class ConjugateGradient<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
