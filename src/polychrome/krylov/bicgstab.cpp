#include <polychrome/core/hash.hpp>
#include <polychrome/krylov/bicgstab.hpp>
#include <polychrome/krylov/driver.hpp>

namespace polychrome {
namespace {

/// What a step leaves for the next.
template <class Scalar>
struct Carried {
  /// shadow . r
  Wide<Scalar> rho;
  double shadow_norm;
};

/// The direction starts as r. So does the shadow residual, unless that has led to a breakdown.
template <class Scalar>
struct Begin : RowKernel {
  static constexpr int sum_count = 2;
  static constexpr bool concludes = true;

  Carried<Scalar>* carried;
  /// That of a random shadow, or zero for none.
  std::uint64_t seed;
  const Scalar* r;
  Scalar* shadow;
  Scalar* p;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i, LaneSums<Scalar>* sums) const {
    const auto residual = load_item(r + i);
    auto chosen = residual;
    for (int lane = 0; seed != 0 && lane < tuning::rows_per_item; ++lane) {
      chosen[lane] = scalar_cast<Scalar>(uniform_random(seed, i + lane) - 0.5);
    }
    store_item(p + i, residual);
    store_item(shadow + i, chosen);
    add_dot(sums[0], chosen, residual);
    add_dot(sums[1], chosen, chosen);
  }

  KOKKOS_FUNCTION void conclude(const SumTeam& team, const Wide<Scalar>* totals) const {
    if (team.leads()) *carried = {totals[0], ::sqrt(real_part(totals[1]))};
  }
};

/// s = r - alpha v, in place of r.
template <class Scalar>
struct HalfStep : RowKernel {
  Watch watch;
  const Carried<Scalar>* carried;
  const Wide<Scalar>* shadow_dot_v;
  const Scalar* v;
  Scalar* r;
  Scalar minus_alpha{};

  KOKKOS_FORCEINLINE_FUNCTION bool start(int /*group*/) {
    minus_alpha = scalar_cast<Scalar>(-carried->rho / *shadow_dot_v);
    return watch.is_running() && is_finite(minus_alpha);
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i) const {
    store_item(r + i, plus_scaled(load_item(r + i), minus_alpha, load_item(v + i)));
  }
};

/// The factors of the rest of a step.
template <class Scalar>
struct Factors {
  /// Those by which x gains the two preconditioned vectors.
  Scalar of_p;
  Scalar of_s;
  Scalar minus_omega;
  Scalar beta;
  /// Whether no step can follow this one.
  bool is_last;
};

/// All the dot products of the second half. They give the next rho before r is formed, so that one
/// kernel can update x, r and p.
template <class Scalar>
struct Stabilise : RowKernel {
  enum { t_dot_s, t_dot_t, s_dot_s, shadow_dot_s, shadow_dot_t };
  static constexpr int sum_count = 5;
  static constexpr bool concludes = true;

  Watch watch;
  Carried<Scalar>* carried;
  Factors<Scalar>* factors;
  const Wide<Scalar>* shadow_dot_v;
  double unscale;
  const Scalar* s;
  const Scalar* t;
  const Scalar* shadow;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i, LaneSums<Scalar>* sums) const {
    const auto half = load_item(s + i);
    const auto product = load_item(t + i);
    const auto test = load_item(shadow + i);
    add_dot(sums[t_dot_s], product, half);
    add_dot(sums[t_dot_t], product, product);
    add_dot(sums[s_dot_s], half, half);
    add_dot(sums[shadow_dot_s], test, half);
    add_dot(sums[shadow_dot_t], test, product);
  }

  KOKKOS_FUNCTION void conclude(const SumTeam& team, const Wide<Scalar>* totals) const {
    using Sum = Wide<Scalar>;
    constexpr double epsilon = epsilon_of<Scalar>;
    if (!team.leads() || !watch.is_running()) return;
    const Sum alpha = carried->rho / *shadow_dot_v;
    const double s_norm = ::sqrt(real_part(totals[s_dot_s]));
    const double t_norm = ::sqrt(real_part(totals[t_dot_t]));
    if (!is_finite(*shadow_dot_v)) watch.end_pass(PassState::not_finite);
    // After such growth, no digit of the residual that the pass began with is left.
    const bool has_digits = epsilon * s_norm < ::sqrt(watch.progress->first_r_dot_r);
    if (!is_finite(scalar_cast<Scalar>(alpha)) || !has_digits) watch.end_pass(PassState::breakdown);

    const bool stabilises = magnitude(totals[t_dot_s]) > epsilon * s_norm * t_norm;
    const Sum omega = stabilises ? totals[t_dot_s] / real_part(totals[t_dot_t]) : Sum{0};
    const Sum rho = totals[shadow_dot_s] - omega * totals[shadow_dot_t];
    const auto beta = scalar_cast<Scalar>(rho / carried->rho * (alpha / omega));
    const bool goes_on = stabilises && is_finite(beta) &&
                         magnitude(rho) > epsilon * epsilon * carried->shadow_norm * s_norm;
    *factors = {scalar_cast<Scalar>(alpha * unscale), scalar_cast<Scalar>(omega * unscale),
                scalar_cast<Scalar>(-omega), goes_on ? beta : Scalar{0}, !goes_on};
    carried->rho = rho;
    if (!is_finite(t_norm) || !is_finite(factors->of_p) || !is_finite(factors->of_s)) {
      watch.end_pass(PassState::not_finite);
    }
  }
};

/// x += alpha M p + omega M s; r = s - omega t; p = r + beta (p - omega v); and the lengths of r
/// and of the change to x.
template <class Scalar>
struct Advance : RowKernel {
  static constexpr int sum_count = 2;
  static constexpr bool concludes = true;

  Watch watch;
  const Factors<Scalar>* factors;
  double scale;
  const Scalar* preconditioned_p;
  const Scalar* preconditioned_s;
  const Scalar* t;
  const Scalar* v;
  Scalar* r;
  Scalar* p;
  Scalar* x;
  Factors<Scalar> by{};

  KOKKOS_FORCEINLINE_FUNCTION bool start(int /*group*/) {
    by = *factors;
    return watch.is_running();
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i, LaneSums<Scalar>* sums) const {
    const auto move = plus_scaled(scaled(by.of_p, load_item(preconditioned_p + i)), by.of_s,
                                  load_item(preconditioned_s + i));
    const auto improved = plus_scaled(load_item(x + i), Real<Scalar>{1}, move);
    const auto residual = plus_scaled(load_item(r + i), by.minus_omega, load_item(t + i));
    const auto kept = plus_scaled(load_item(p + i), by.minus_omega, load_item(v + i));
    store_item(x + i, improved);
    store_item(r + i, residual);
    store_item(p + i, plus_scaled(residual, by.beta, kept));
    add_dot(sums[0], residual, residual);
    add_squares(sums[1], move, scale);
  }

  KOKKOS_FUNCTION void conclude(const SumTeam& team, const Wide<Scalar>* totals) const {
    if (!team.leads() || !watch.is_running()) return;
    watch.progress->move_dot_move = real_part(totals[1]);
    watch.count_step(real_part(totals[0]));
    if (factors->is_last) watch.end_pass(PassState::breakdown);
  }
};

template <class Scalar>
class BiCgStabDriver final : public Driver<Scalar> {
 public:
  explicit BiCgStabDriver(std::shared_ptr<const LinearOperator<Scalar>> product)
      : Driver<Scalar>(std::move(product), {100, 0.2, 10}) {
    this->matrix().comm().all_or_none([&] {
      for (Array<Scalar>* vector : {&r_, &shadow_, &p_, &v_, &t_}) {
        *vector = this->matrix().make_vector();
      }
      carried_ = this->template make_record<Carried<Scalar>>("polychrome::bicgstab::carried");
      factors_ = this->template make_record<Factors<Scalar>>("polychrome::bicgstab::factors");
    });
  }

 private:
  void allocate_for_preconditioner() override {
    preconditioned_p_ = this->matrix().make_vector();
    preconditioned_s_ = this->matrix().make_vector();
  }
  Array<Scalar> residual() override { return r_; }

  // A random shadow is not zero between the rows, but all that it is multiplied with is.
  void begin_pass(bool after_breakdown) override {
    breakdowns_ = after_breakdown ? breakdowns_ + 1 : 0;
    const std::uint64_t seed =
        after_breakdown ? scramble(breakdowns_) + this->matrix().comm().rank() : 0;
    this->sum("polychrome::bicgstab::begin",
              Begin<Scalar>{{}, carried_.data(), seed, r_.data(), shadow_.data(), p_.data()},
              this->seconds().updates);
  }

  // Beside the preconditioner and the matrix, a step makes 17 passes over vectors.
  void queue_step(int /*step*/) override {
    const Watch pass = this->watch();
    const Array<Scalar> first = this->precondition(p_, preconditioned_p_);
    const auto* const shadow_dot_v = this->multiply_with_dot(first, v_, shadow_);
    this->update("polychrome::bicgstab::half_step",
                 HalfStep<Scalar>{{}, pass, carried_.data(), shadow_dot_v, v_.data(), r_.data()});
    const Array<Scalar> second = this->precondition(r_, preconditioned_s_);
    this->multiply(second, t_);
    this->sum("polychrome::bicgstab::stabilise",
              Stabilise<Scalar>{{},
                                pass,
                                carried_.data(),
                                factors_.data(),
                                shadow_dot_v,
                                this->unscale(),
                                r_.data(),
                                t_.data(),
                                shadow_.data()},
              this->seconds().dots);
    this->sum("polychrome::bicgstab::advance",
              Advance<Scalar>{{},
                              pass,
                              factors_.data(),
                              1 / this->unscale(),
                              first.data(),
                              second.data(),
                              t_.data(),
                              v_.data(),
                              r_.data(),
                              p_.data(),
                              this->solution()},
              this->seconds().updates);
  }

  /// Holds s between the two halves of a step.
  Array<Scalar> r_;
  Array<Scalar> shadow_;
  Array<Scalar> p_;
  Array<Scalar> v_;
  Array<Scalar> t_;
  Array<Scalar> preconditioned_p_;
  Array<Scalar> preconditioned_s_;
  Array<Carried<Scalar>> carried_;
  Array<Factors<Scalar>> factors_;
  /// How many passes in a row have broken down.
  std::uint64_t breakdowns_ = 0;
};

}  // namespace

template <class Scalar>
BiCgStab<Scalar>::BiCgStab(std::shared_ptr<const LinearOperator<Scalar>> matrix)
    : KrylovMethod<Scalar>([matrix = std::move(matrix)] {
        return std::make_unique<BiCgStabDriver<Scalar>>(matrix);
      }) {}

#define POLYCHROME_INSTANTIATE(Scalar) template class BiCgStab<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
