// A level's Chebyshev smoother, as Jacobi steps whose sizes are the reciprocals of the polynomial's
// roots. Each step is one kernel.
#pragma once

#include <cmath>
#include <vector>

#include <polychrome/core/precision.hpp>
#include <polychrome/parallel/column_loop.hpp>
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

/// result(i) = given(i) / divisors(i), or zero where the divisor is.
template <class Scalar>
struct Divide {
  ConstBlock<Scalar> given;
  const Scalar* divisors;
  Block<Scalar> result;

  template <class Columns>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i, const Columns& all) const {
    const Scalar divisor = divisors[i];
    const bool is_zero = divisor == Scalar{0};
    Scalar values[Columns::width] = {};
    all.for_each([&](int j) { values[j] = given.columns[j][i]; });
    all.for_each([&](int j) {
      result.columns[j][i] = (is_zero ? Scalar{0} : values[j]) / (is_zero ? Scalar{1} : divisor);
    });
  }
};

/// result(i) = factor * factors(i) * given(i). With no factors, they are 1.
template <class Scalar>
struct Scale {
  Real<Scalar> factor;
  const Scalar* factors;
  ConstBlock<Scalar> given;
  Block<Scalar> result;

  template <class Columns>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i, const Columns& all) const {
    const Scalar own = factors != nullptr ? factor * factors[i] : Scalar{factor};
    Scalar values[Columns::width] = {};
    all.for_each([&](int j) { values[j] = given.columns[j][i]; });
    all.for_each([&](int j) { result.columns[j][i] = own * values[j]; });
  }
};

/// Queues a Divide or a Scale over ordered vectors.
template <class Scalar, class Kernel>
void for_each_element(const VectorSpace<Scalar>& space, const Kernel& kernel) {
  constexpr int resident = 16;
  for_each_column_thread<resident>(space.exec(), "polychrome::amg::scale", space.size(),
                                   kernel.result.count, kernel);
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
    if (!b_.is_empty()) return;
    b_ = this->make_vector();
    spare_ = this->make_vector();
  }

  void reserve_columns(int count) const override {
    b_.reserve(this->exec(), count);
    spare_.reserve(this->exec(), count);
  }

  const Array<Scalar>& divisors() const { return divisors_; }
  /// Free for the caller to use between cycles.
  Block<Scalar> spare(int columns) const { return spare_.first(columns); }

  void apply(const ConstArray<Scalar>& x, const Array<Scalar>& y) const override {
    step(x, {{}, divisors_.data(), 0, {}, -1}, y);
  }

  /// r may be spare().
  Iterate<Scalar> presmooth(const ConstBlock<Scalar>& r, const Block<Scalar>& z) const override {
    for_each_element(this->space(), Divide<Scalar>{r, divisors_.data(), b_.first(r.count)});
    const ConstBlock<Scalar> b = b_.first(r.count).as_const();
    // The first two steps are one, and each later one changes places, so that the last writes z.
    if (sizes_.size() == 1) {
      for_each_element(this->space(), Scale<Scalar>{real(sizes_[0]), nullptr, b, spare(r.count)});
      return {spare(r.count), z};
    }
    step(b, {{}, nullptr, real(sizes_[0] + sizes_[1]), b, real(sizes_[0] * sizes_[1])}, z);
    return advance(2, {z, spare(r.count)});
  }

  void find_residual(const ConstBlock<Scalar>& r, const Iterate<Scalar>& iterate) const override {
    step(iterate.x.as_const(), {{}, divisors_.data(), 1, b_.first(r.count).as_const(), 1},
         iterate.work);
  }

  void postsmooth(const ConstBlock<Scalar>& /*r*/, const Iterate<Scalar>& iterate,
                  const SparseChange<Scalar>& /*change*/,
                  const Block<Scalar>& /*z*/) const override {
    advance(0, iterate);
  }

 private:
  static Real<Scalar> real(double value) { return static_cast<Real<Scalar>>(value); }

  Iterate<Scalar> advance(std::size_t first, Iterate<Scalar> iterate) const {
    const ConstBlock<Scalar> b = b_.first(iterate.x.count).as_const();
    for (std::size_t i = first; i < sizes_.size(); ++i) {
      const ConstBlock<Scalar> x = iterate.x.as_const();
      step(x, {x, nullptr, real(sizes_[i]), b, real(sizes_[i])}, iterate.work);
      std::swap(iterate.x, iterate.work);
    }
    return iterate;
  }

  void step(const ConstBlock<Scalar>& x, const Relaxation<Scalar>& relaxation,
            const Block<Scalar>& y) const {
    if (is_single_) {
      single_.apply(this->exec(), exchange_, x, relaxation, y);
    } else {
      full_.apply(this->exec(), exchange_, x, relaxation, y);
    }
  }

  bool is_single_;
  SellLevel<Single<Scalar>> single_;
  SellLevel<Scalar> full_;
  HaloExchange<Scalar> exchange_;
  Array<Scalar> divisors_;
  std::vector<double> sizes_;
  /// r over the divisors.
  mutable BlockStorage<Scalar> b_;
  mutable BlockStorage<Scalar> spare_;
};

}  // namespace polychrome::amg
