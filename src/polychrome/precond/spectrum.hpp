// An estimate of where the eigenvalues of a matrix divided by its diagonal lie, by Lanczos's
// method.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include <polychrome/core/hash.hpp>
#include <polychrome/core/parallel.hpp>
#include <polychrome/linalg/operator.hpp>

namespace polychrome {

struct Spectrum {
  /// The largest real part: at least 1, and for a definite matrix usually a few percent short.
  double top = 1;
  /// Roughly the largest imaginary part.
  double skew = 0;
};

/// Of a symmetric tridiagonal matrix, by bisection. beside[i] lies between rows i and i + 1.
inline double top_of_tridiagonal(const std::vector<double>& diagonal,
                                 const std::vector<double>& beside) {
  double low = *std::max_element(diagonal.begin(), diagonal.end());
  if (beside.empty()) return low;
  double high = low + 2 * *std::max_element(beside.begin(), beside.end());
  for (int halving = 0; halving < 40; ++halving) {
    const double middle = (low + high) / 2;
    double pivot = middle - diagonal.front();
    for (std::size_t i = 1; i < diagonal.size() && pivot > 0; ++i)
      pivot = middle - diagonal[i] - beside[i - 1] * beside[i - 1] / pivot;
    (pivot > 0 ? high : low) = middle;
  }
  return high;
}

/// A row's weight in the inner product: the magnitude of its diagonal.
template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION double weight_from(const Scalar& reciprocal) {
  return reciprocal != Scalar{0} ? 1 / magnitude(reciprocal) : 0;
}

/// Collective. Fills `start` at random, and returns its squared norm.
/// Rows that have only a diagonal get zero, since their columns may be on quite another scale.
template <class Scalar>
static double draw_start(const Operator<Scalar>& product, const ConstArray<Scalar>& reciprocals,
                         const Array<Scalar>& start, const Array<Scalar>& multiplied) {
  constexpr double rounding = 4 * std::numeric_limits<Real<Scalar>>::epsilon();
  const IndexMap position(product.positions());
  const GlobalIndex first_row = product.first_row();
  for_each(
      product.exec(), "polychrome::lanczos::draw", product.rows(), KOKKOS_LAMBDA(Index row) {
        const Index i = position(row);
        start(i) = scalar_cast<Scalar>((uniform_random(0, first_row + row) - 0.5) *
                                       ::sqrt(magnitude(reciprocals(i))));
      });
  product.apply(start, multiplied);
  const auto own = sum_of<double>(
      product.exec(), "polychrome::lanczos::start", product.size(), KOKKOS_LAMBDA(Index i) {
        const Scalar value = start(i);
        if (magnitude(reciprocals(i) * multiplied(i) - value) > rounding * magnitude(value))
          return squared_magnitude(value) * weight_from(reciprocals(i));
        start(i) = Scalar{0};
        return 0.0;
      });
  return product.comm().reduce(Reduction::sum, own);
}

/// Collective. Rows whose reciprocal is zero are left out. The other arguments are ordered vectors
/// to work in.
template <class Scalar>
static Spectrum estimate_spectrum(const Operator<Scalar>& product,
                                  const ConstArray<Scalar>& reciprocals, Array<Scalar> present,
                                  Array<Scalar> past, const Array<Scalar>& multiplied) {
  constexpr std::size_t steps = 6;
  using Pair = Kokkos::complex<double>;
  const Execution& exec = product.exec();
  const Communicator& comm = product.comm();
  std::vector<double> diagonal;
  std::vector<double> beside;
  // The vectors are stored with these norms.
  double norm = std::sqrt(draw_start<Scalar>(product, reciprocals, present, multiplied));
  double past_norm = 1;
  double skew = 0;
  if (!(norm > 0)) return {};
  Kokkos::deep_copy(exec, past, Scalar{0});
  for (;; std::swap(present, past)) {
    product.apply(present, multiplied);
    const auto own = sum_of<Pair>(
        exec, "polychrome::lanczos::project", product.size(), KOKKOS_LAMBDA(Index i) {
          const Scalar image = reciprocals(i) * multiplied(i);
          return Pair(real_part(dot_term(present(i), image)), real_part(dot_term(past(i), image))) *
                 weight_from(reciprocals(i));
        });
    double sums[] = {own.real(), own.imag()};
    comm.reduce(Reduction::sum, sums, 2);
    const double alpha = sums[0] / (norm * norm);
    const double beta = sums[1] / (norm * past_norm);
    if (!diagonal.empty()) {
      // The Hermitian and the skew part add up to the step forward, and differ by the step back.
      const double skew_share = std::clamp((1 - beta / norm) / 2, 0.0, 1.0);
      beside.push_back(norm * std::sqrt(1 - skew_share));
      skew = std::max(skew, 2 * norm * std::sqrt(skew_share));
    }
    diagonal.push_back(alpha);
    if (diagonal.size() == steps) break;

    const auto of_image = static_cast<Real<Scalar>>(1 / norm);
    const auto of_present = static_cast<Real<Scalar>>(alpha / norm);
    const auto of_past = static_cast<Real<Scalar>>(beta / past_norm);
    const auto share = sum_of<double>(
        exec, "polychrome::lanczos::advance", product.size(), KOKKOS_LAMBDA(Index i) {
          const Scalar next = of_image * (reciprocals(i) * multiplied(i)) -
                              of_present * present(i) - of_past * past(i);
          past(i) = next;
          return squared_magnitude(next) * weight_from(reciprocals(i));
        });
    past_norm = std::exchange(norm, std::sqrt(comm.reduce(Reduction::sum, share)));
    if (!(norm > 0.01)) break;
  }
  return {std::max(1.0, top_of_tridiagonal(diagonal, beside)), skew};
}

}  // namespace polychrome
