// Kernels that the methods share: the true residual in both norms, a dot product, and the row
// equilibration D.
#pragma once

#include <polychrome/krylov/fused_loops.hpp>
#include <polychrome/krylov/progress.hpp>

namespace polychrome {

/// What a method sees of the residual r.
enum class Equilibration {
  none,
  /// r itself, since D A is not Hermitian. Its recurrence tracks the norms of both r and D r.
  in_norms,
  /// D r, as the residual of D A x = D b.
  of_system
};

/// Powers of two that bring the largest elements of b and of D b near 1.
struct NormScales {
  double plain = 1;
  double scaled = 1;
};

/// Turns r from A x into the residual that a method sees, and starts a pass from it.
template <class Scalar>
struct TrueResidual : RowKernel {
  enum { b_dot_b, r_dot_r, scaled_b_dot_b, scaled_r_dot_r, x_dot_x };
  static constexpr int sum_count = 5;
  static constexpr bool concludes = true;

  Progress* progress;
  Equilibration equilibration;
  NormScales scales;
  /// Null for D = I.
  const Real<Scalar>* weights;
  const Scalar* b;
  const Scalar* x;
  Scalar* r;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i, LaneSums<Scalar>* sums) const {
    const auto rhs = load_item(b + i);
    const auto residual = plus_scaled(rhs, Real<Scalar>{-1}, load_item(r + i));
    const auto scaled_rhs = weights != nullptr ? weighted(load_item(weights + i), rhs) : rhs;
    const auto scaled_residual =
        weights != nullptr ? weighted(load_item(weights + i), residual) : residual;
    add_squares(sums[b_dot_b], rhs, scales.plain);
    add_squares(sums[r_dot_r], residual, scales.plain);
    add_squares(sums[scaled_b_dot_b], scaled_rhs, scales.scaled);
    add_squares(sums[scaled_r_dot_r], scaled_residual, scales.scaled);
    add_squares(sums[x_dot_x], load_item(x + i), scales.scaled);
    const double scale = equilibration == Equilibration::none ? scales.plain : scales.scaled;
    store_item(r + i,
               scaled(static_cast<Real<Scalar>>(scale),
                      equilibration == Equilibration::of_system ? scaled_residual : residual));
  }

  KOKKOS_FUNCTION void conclude(const SumTeam& team, const Wide<Scalar>* totals) const {
    if (!team.leads()) return;
    const auto norm = [totals](int sum) { return ::sqrt(real_part(totals[sum])); };
    const TrueNorms norms{norm(b_dot_b), norm(r_dot_r), norm(scaled_b_dot_b), norm(scaled_r_dot_r),
                          norm(x_dot_x)};
    const bool is_plain = equilibration == Equilibration::none;
    progress->state = PassState::running;
    progress->steps = 0;
    progress->norms = norms;
    progress->rhs_norm = is_plain ? norms.rhs : norms.scaled_rhs;
    progress->plain_weight = scales.plain / scales.scaled * (norms.scaled_rhs / norms.rhs);
    progress->first_r_dot_r = progress->r_dot_r =
        real_part(totals[is_plain ? r_dot_r : scaled_r_dot_r]);
  }
};

/// r . z.
template <class Scalar>
struct Dot : RowKernel {
  static constexpr int sum_count = 1;

  const Scalar* r;
  const Scalar* z;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i, LaneSums<Scalar>* sums) const {
    add_dot(sums[0], load_item(r + i), load_item(z + i));
  }
};

/// y = D x, or D^-1 x. They may be the same vector.
template <class Scalar>
struct Weigh : RowKernel {
  const Real<Scalar>* weights;
  bool is_inverse;
  const Scalar* x;
  Scalar* y;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i) const {
    auto factors = load_item(weights + i);
    if (is_inverse) {
      for (int lane = 0; lane < tuning::rows_per_item; ++lane) factors[lane] = 1 / factors[lane];
    }
    store_item(y + i, weighted(factors, load_item(x + i)));
  }
};

/// y = D y, and with . y.
template <class Scalar>
struct WeighWithDot : RowKernel {
  static constexpr int sum_count = 1;

  const Real<Scalar>* weights;
  const Scalar* with;
  Scalar* y;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i, LaneSums<Scalar>* sums) const {
    const auto product = weighted(load_item(weights + i), load_item(y + i));
    add_dot(sums[0], load_item(with + i), product);
    store_item(y + i, product);
  }
};

}  // namespace polychrome
