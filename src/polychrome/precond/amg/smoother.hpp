// A level's Chebyshev smoother, as Jacobi steps whose sizes are the reciprocals of the polynomial's
// roots. Each step is one kernel.
#pragma once

#include <cmath>
#include <vector>

#include <polychrome/core/precision.hpp>
#include <polychrome/precond/amg/row_measures.hpp>
#include <polychrome/precond/amg/sell_level.hpp>
#include <polychrome/precond/multigrid/cycle.hpp>

namespace polychrome::amg {

/// The steps damp what lies in an ellipse through zero. Under convection, whose eigenvalues have
/// imaginary parts up to `skew`, its foci close in and then move out, until it is blunt enough.
inline std::vector<double> step_sizes(int degree, double skew) {
  // Of the ends of the interval that is damped best.
  const double ratio = 2 + degree * degree;
  const double bluntness = 1.4 * skew * skew;
  const double centre = std::max(eigenvalue_bound * (1 + 1 / ratio) / 2, bluntness);
  const double spread = std::min((ratio - 1) / (ratio + 1), std::sqrt(1 - bluntness / centre));
  std::vector<double> sizes;
  for (int step = 0; step < degree; ++step) {
    // Small and large roots take turns, so that no iterate grows much.
    const int root = step % 2 == 0 ? step / 2 : degree - 1 - step / 2;
    sizes.push_back(1 / (centre * (1 + spread * std::cos(M_PI * (root + 0.5) / degree))));
  }
  return sizes;
}

/// Queues result(i) = given(i) / divisors(i), or zero where the divisor is.
template <class Scalar>
static void divide(const Execution& exec, Index size, const Scalar* given, const Scalar* divisors,
                   Scalar* result) {
  for_each(
      exec, "polychrome::amg::divide", size, KOKKOS_LAMBDA(Index i) {
        const bool is_zero = divisors[i] == Scalar{0};
        result[i] = (is_zero ? Scalar{0} : given[i]) / (is_zero ? Scalar{1} : divisors[i]);
      });
}

template <class Scalar>
static void scale(const Execution& exec, Index size, Real<Scalar> factor, const Scalar* given,
                  Scalar* result) {
  for_each(
      exec, "polychrome::amg::scale", size,
      KOKKOS_LAMBDA(Index i) { result[i] = factor * given[i]; });
}

template <class Scalar>
static LevelRows<Scalar> over_divisors(const MeasuredRows<Scalar>& rows) {
  const Graph graph = rows.graph;
  const auto given = rows.values;
  const auto divisors = rows.divisors;
  const auto values = allocate<Scalar>("polychrome::amg::over_divisors", graph.entries());
  for_each_row(
      rows.exec, "polychrome::amg::over_divisors", graph,
      KOKKOS_LAMBDA(Index row, const Subgroup& subgroup) {
        const Scalar factor = divisors(row) != Scalar{0} ? Scalar{1} / divisors(row) : Scalar{0};
        graph.for_each_entry(row, subgroup, [&](Offset k) { values(k) = factor * given(k); });
      });
  return {rows, values};
}

/// As a LinearOperator, it is the level's matrix.
template <class Scalar>
class ChebyshevSmoother final : public LinearOperator<Scalar>, public Smoother<Scalar> {
 public:
  /// Does not communicate, and nor does fill().
  ChebyshevSmoother(const VectorSpace<Scalar>& vectors, const LevelGraph& level,
                    Precision precision)
      : LinearOperator<Scalar>(vectors),
        is_single_(precision != Precision::full || std::is_same_v<Scalar, Single<Scalar>>),
        exchange_(level.exec, level.comm(), level.halo, vectors.positions()),
        divisors_(vectors.make_vector()) {}

  /// `pattern` is LevelLayout's.
  void fill(const MeasuredRows<Scalar>& rows, const SellPattern* pattern) {
    const LevelLayout layout{this->positions(), pattern};
    this->to_ordered(rows.divisors, divisors_);
    if (is_single_) {
      single_.fill(rows.scaled, layout);
    } else {
      full_.fill(over_divisors(rows), layout);
    }
  }

  /// Makes the vectors that smoothing needs, which can wait until the set-up's peak has passed.
  void fit(std::vector<double> sizes) {
    sizes_ = std::move(sizes);
    if (length(b_) > 0) return;
    b_ = this->make_vector();
    spare_ = this->make_vector();
  }

  const Array<Scalar>& divisors() const { return divisors_; }
  /// Free for the caller to use between cycles.
  const Array<Scalar>& spare() const { return spare_; }

  void apply(const ConstArray<Scalar>& x, const Array<Scalar>& y) const override {
    step(x, {nullptr, divisors_.data(), 0, nullptr, -1}, y);
  }

  /// r may be spare().
  Iterate<Scalar> presmooth(const ConstArray<Scalar>& r, const Array<Scalar>& z) const override {
    divide(this->exec(), this->size(), r.data(), divisors_.data(), b_.data());
    // The first two steps are one, and each later one changes places, so that the last writes z.
    if (sizes_.size() == 1) {
      scale(this->exec(), this->size(), real(sizes_[0]), b_.data(), spare_.data());
      return {spare_, z};
    }
    step(b_,
         {nullptr, nullptr, real(sizes_[0] + sizes_[1]), b_.data(), real(sizes_[0] * sizes_[1])},
         z);
    return advance(2, {z, spare_});
  }

  void find_residual(const ConstArray<Scalar>& /*r*/,
                     const Iterate<Scalar>& iterate) const override {
    step(iterate.x, {nullptr, divisors_.data(), 1, b_.data(), 1}, iterate.work);
  }

  void postsmooth(const ConstArray<Scalar>& /*r*/, const Iterate<Scalar>& iterate,
                  const SparseChange<Scalar>& /*change*/,
                  const Array<Scalar>& /*z*/) const override {
    advance(0, iterate);
  }

 private:
  static Real<Scalar> real(double value) { return static_cast<Real<Scalar>>(value); }

  Iterate<Scalar> advance(std::size_t first, Iterate<Scalar> iterate) const {
    auto& [x, next] = iterate;
    for (std::size_t i = first; i < sizes_.size(); ++i) {
      step(x, {x.data(), nullptr, real(sizes_[i]), b_.data(), real(sizes_[i])}, next);
      std::swap(x, next);
    }
    return iterate;
  }

  void step(const ConstArray<Scalar>& x, const Relaxation<Scalar>& relaxation,
            const Array<Scalar>& y) const {
    if (is_single_) {
      single_.apply(this->exec(), exchange_, x, relaxation, y.data());
    } else {
      full_.apply(this->exec(), exchange_, x, relaxation, y.data());
    }
  }

  bool is_single_;
  SellLevel<Single<Scalar>> single_;
  SellLevel<Scalar> full_;
  HaloExchange<Scalar> exchange_;
  Array<Scalar> divisors_;
  std::vector<double> sizes_;
  /// r over the divisors.
  Array<Scalar> b_;
  Array<Scalar> spare_;
};

}  // namespace polychrome::amg
