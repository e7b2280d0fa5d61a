// The symbols are those of Algorithm 4.1 in Elman, Silvester and Wathen (2014). That follows only
// the residual's norm in M, so r has a recurrence too (Choi, Paige and Saunders, 2011).
#include <polychrome/krylov/driver.hpp>
#include <polychrome/krylov/minres.hpp>

namespace polychrome {
namespace {

/// What a step leaves for the next.
struct Lanczos {
  /// That of the preconditioner.
  double sign;
  double gamma;
  double last_gamma;
  double eta;
  /// The last two rotations.
  double c;
  double s;
  double last_c;
  double last_s;
};

/// Starts from v = r. `next_z` is M r.
template <class Scalar>
struct Begin : RowKernel {
  static constexpr int sum_count = 1;
  static constexpr bool concludes = true;

  Watch watch;
  Lanczos* state;
  const Scalar* r;
  const Scalar* next_z;
  Scalar* z;
  Scalar* v;
  Scalar* zeroed[3];

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i, LaneSums<Scalar>* sums) const {
    const auto residual = load_item(r + i);
    const auto preconditioned = load_item(next_z + i);
    add_dot(sums[0], residual, preconditioned);
    store_item(v + i, residual);
    store_item(z + i, preconditioned);
    for (Scalar* const vector : zeroed) store_item(vector + i, ItemValues<Scalar>());
  }

  KOKKOS_FUNCTION void conclude(const SumTeam& team, const Wide<Scalar>* totals) const {
    if (!team.leads()) return;
    const double dot = real_part(totals[0]);
    const double gamma = ::sqrt(::fabs(dot));
    *state = {dot < 0 ? -1.0 : 1.0, gamma, 1, gamma, 1, 0, 1, 0};
    if (dot == 0) watch.end_pass(PassState::indefinite);
  }
};

/// The three-term recurrence for v, with q = A z.
template <class Scalar>
struct Extend : RowKernel {
  Watch watch;
  const Lanczos* state;
  const Wide<Scalar>* z_dot_q;
  const Scalar* q;
  Scalar* v;
  Scalar* last_v;
  Real<Scalar> of_q = 0;
  Real<Scalar> of_v = 0;
  Real<Scalar> of_last = 0;

  KOKKOS_FORCEINLINE_FUNCTION bool start(int /*group*/) {
    const double gamma = state->gamma;
    of_q = static_cast<Real<Scalar>>(state->sign / gamma);
    of_v = static_cast<Real<Scalar>>(-real_part(*z_dot_q) / (gamma * gamma) / gamma);
    of_last = static_cast<Real<Scalar>>(-gamma / state->last_gamma);
    return watch.is_running();
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i) const {
    const auto present = load_item(v + i);
    const auto next = plus_scaled(plus_scaled(scaled(of_q, load_item(q + i)), of_v, present),
                                  of_last, load_item(last_v + i));
    store_item(last_v + i, present);
    store_item(v + i, next);
  }
};

/// The rotation that removes the next gamma from the tridiagonal matrix.
struct Rotated {
  double alpha1;
  double alpha2;
  double alpha3;
  Lanczos next;

  KOKKOS_FORCEINLINE_FUNCTION Rotated(const Lanczos& now, double z_dot_q, double v_dot_z) {
    const double delta = z_dot_q / (now.gamma * now.gamma);
    const double gamma = ::sqrt(::fmax(now.sign * v_dot_z, 0.0));
    const double alpha0 = now.c * delta - now.last_c * now.s * now.gamma;
    alpha1 = ::hypot(alpha0, gamma);
    alpha2 = now.s * delta + now.last_c * now.c * now.gamma;
    alpha3 = now.last_s * now.gamma;
    next = {now.sign,        gamma,          now.gamma, -gamma / alpha1 * now.eta,
            alpha0 / alpha1, gamma / alpha1, now.c,     now.s};
  }
};

/// Finds the direction w, and moves x and r along it. With weights it tracks the larger of two
/// norms, as CG does.
template <class Scalar>
struct Move : RowKernel {
  enum { scaled_r_dot_r, r_dot_r, w_dot_w };
  static constexpr int sum_count = 3;
  static constexpr bool concludes = true;

  Watch watch;
  Lanczos* state;
  const Wide<Scalar>* z_dot_q;
  const Wide<Scalar>* v_dot_z;
  double unscale;
  const Real<Scalar>* weights;
  const Scalar* v;
  const Scalar* next_z;
  Scalar* z;
  Scalar* w;
  Scalar* last_w;
  Scalar* x;
  Scalar* r;
  Real<Scalar> of_z = 0;
  Real<Scalar> of_w = 0;
  Real<Scalar> of_last = 0;
  Real<Scalar> step = 0;
  Real<Scalar> of_r = 0;
  Real<Scalar> of_v = 0;
  double plain_weight = 1;

  KOKKOS_FORCEINLINE_FUNCTION bool start(int /*group*/) {
    const Rotated turn(*state, real_part(*z_dot_q), real_part(*v_dot_z));
    const double length = turn.next.c * state->eta;
    of_z = static_cast<Real<Scalar>>(state->sign / (state->gamma * turn.alpha1));
    of_w = static_cast<Real<Scalar>>(-turn.alpha2 / turn.alpha1);
    of_last = static_cast<Real<Scalar>>(-turn.alpha3 / turn.alpha1);
    step = static_cast<Real<Scalar>>(length * unscale);
    of_r = static_cast<Real<Scalar>>(turn.next.s * turn.next.s);
    of_v = static_cast<Real<Scalar>>(-length / turn.alpha1);
    plain_weight = watch.progress->plain_weight;
    return watch.is_running() && fault(turn) == PassState::running;
  }

  KOKKOS_FORCEINLINE_FUNCTION PassState fault(const Rotated& turn) const {
    const double square = state->sign * real_part(*v_dot_z);
    if (!is_finite(turn.alpha1 + square)) return PassState::not_finite;
    // At the end of the Krylov space, rounding may leave the square a little below zero.
    if (-square > epsilon_of<Scalar> * turn.alpha1 * turn.alpha1) return PassState::indefinite;
    return turn.alpha1 == 0 ? PassState::breakdown : PassState::running;
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i, LaneSums<Scalar>* sums) const {
    const auto present = load_item(w + i);
    const auto direction = plus_scaled(plus_scaled(scaled(of_z, load_item(z + i)), of_w, present),
                                       of_last, load_item(last_w + i));
    const auto residual = plus_scaled(scaled(of_r, load_item(r + i)), of_v, load_item(v + i));
    add_squares(sums[scaled_r_dot_r],
                weights != nullptr ? weighted(load_item(weights + i), residual) : residual, 1);
    if (weights != nullptr) add_squares(sums[r_dot_r], residual, plain_weight);
    add_dot(sums[w_dot_w], direction, direction);
    store_item(z + i, load_item(next_z + i));
    store_item(last_w + i, present);
    store_item(w + i, direction);
    store_item(x + i, plus_scaled(load_item(x + i), step, direction));
    store_item(r + i, residual);
  }

  KOKKOS_FUNCTION void conclude(const SumTeam& team, const Wide<Scalar>* totals) const {
    if (!team.leads() || !watch.is_running()) return;
    const Rotated turn(*state, real_part(*z_dot_q), real_part(*v_dot_z));
    watch.end_pass(fault(turn));
    if (!watch.is_running()) return;
    const double length = turn.next.c * state->eta;
    watch.progress->move_dot_move = length * length * real_part(totals[w_dot_w]);
    *state = turn.next;
    watch.count_step(::fmax(real_part(totals[scaled_r_dot_r]), real_part(totals[r_dot_r])));
  }
};

template <class Scalar>
class MinresDriver final : public Driver<Scalar> {
 public:
  // The residual may stand still for long while the method finds an eigenvalue near zero.
  explicit MinresDriver(std::shared_ptr<const LinearOperator<Scalar>> product)
      : Driver<Scalar>(std::move(product), {100, 0.5, 30}) {
    this->matrix().comm().all_or_none([&] {
      for (Array<Scalar>* vector : {&r_, &q_, &z_, &v_, &last_v_, &w_, &last_w_})
        *vector = this->matrix().make_vector();
      state_ = this->template make_record<Lanczos>("polychrome::minres::state");
    });
  }

 private:
  void allocate_for_preconditioner() override { next_z_ = this->matrix().make_vector(); }
  Equilibration equilibration() const override { return Equilibration::in_norms; }
  Array<Scalar> residual() override { return r_; }

  void begin_pass(bool /*after_breakdown*/) override {
    const Array<Scalar> next_z = this->precondition(r_, next_z_);
    this->sum("polychrome::minres::begin",
              Begin<Scalar>{{},
                            this->watch(),
                            state_.data(),
                            r_.data(),
                            next_z.data(),
                            z_.data(),
                            v_.data(),
                            {last_v_.data(), w_.data(), last_w_.data()}},
              this->seconds().updates);
  }

  // Beside the preconditioner and the matrix, a step makes 19 passes over vectors.
  void queue_step(int /*step*/) override {
    const auto* const z_dot_q = this->multiply_with_dot(z_, q_, z_);
    this->update(
        "polychrome::minres::extend",
        Extend<Scalar>{
            {}, this->watch(), state_.data(), z_dot_q, q_.data(), v_.data(), last_v_.data()});
    const Array<Scalar> next_z = this->precondition(v_, next_z_);
    const auto* const v_dot_z = this->sum(
        "polychrome::minres::dot", Dot<Scalar>{{}, v_.data(), next_z.data()}, this->seconds().dots);
    this->sum("polychrome::minres::move",
              Move<Scalar>{{},
                           this->watch(),
                           state_.data(),
                           z_dot_q,
                           v_dot_z,
                           this->unscale(),
                           this->norm_weights(),
                           v_.data(),
                           next_z.data(),
                           z_.data(),
                           w_.data(),
                           last_w_.data(),
                           this->solution(),
                           r_.data()},
              this->seconds().updates);
  }

  Array<Scalar> r_;
  Array<Scalar> q_;
  Array<Scalar> z_;
  Array<Scalar> next_z_;
  Array<Scalar> v_;
  Array<Scalar> last_v_;
  Array<Scalar> w_;
  Array<Scalar> last_w_;
  Array<Lanczos> state_;
};

}  // namespace

template <class Scalar>
Minres<Scalar>::Minres(std::shared_ptr<const LinearOperator<Scalar>> matrix)
    : KrylovMethod<Scalar>([matrix = std::move(matrix)] {
        return std::make_unique<MinresDriver<Scalar>>(matrix);
      }) {}

#define POLYCHROME_INSTANTIATE(Scalar) template class Minres<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
