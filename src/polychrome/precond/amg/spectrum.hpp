// An estimate of how far from the real axis the eigenvalues of a matrix over its divisors lie, from
// a few steps of Lanczos's method.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <polychrome/core/hash.hpp>
#include <polychrome/linalg/linear_operator.hpp>
#include <polychrome/parallel/loops.hpp>

namespace polychrome::amg {

/// Less than this is rounding, or too little to matter.
inline constexpr double negligible_skew = 0.02;

/// An element of the product over the divisors, in which the inner product weights each row by the
/// magnitude of its divisor. Rows whose divisor is zero are left out.
template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION Scalar image_of(const Scalar& multiplied, const Scalar& divisor) {
  return divisor != Scalar{0} ? multiplied / divisor : Scalar{0};
}

/// Collective. Fills `start` at random, and returns its squared norm.
/// Rows that have only a diagonal get zero, since their columns may be on quite another scale.
template <class Scalar>
static double draw_start(const LinearOperator<Scalar>& product, const ConstArray<Scalar>& divisors,
                         const Array<Scalar>& start, const Array<Scalar>& multiplied) {
  constexpr double rounding = 4 * std::numeric_limits<float>::epsilon();
  const IndexMap position(product.positions());
  const GlobalIndex first_row = product.first_row();
  for_each(
      product.exec(), "polychrome::lanczos::draw", product.rows(), KOKKOS_LAMBDA(Index row) {
        const double size = magnitude(divisors(position(row)));
        start(position(row)) = scalar_cast<Scalar>(
            size > 0 ? (uniform_random(0, first_row + row) - 0.5) / ::sqrt(size) : 0.0);
      });
  product.apply(start, multiplied);
  const auto own = sum_of<double>(
      product.exec(), "polychrome::lanczos::start", product.size(), KOKKOS_LAMBDA(Index i) {
        const Scalar value = start(i);
        if (magnitude(image_of(multiplied(i), divisors(i)) - value) > rounding * magnitude(value))
          return squared_magnitude(value) * magnitude(divisors(i));
        start(i) = Scalar{0};
        return 0.0;
      });
  return product.comm().reduce(Reduction::sum, own);
}

/// Collective. Roughly the largest imaginary part of an eigenvalue.
template <class Scalar>
static double estimate_skew(const LinearOperator<Scalar>& product,
                            const ConstArray<Scalar>& divisors) {
  constexpr int steps = 4;
  using Pair = Kokkos::complex<double>;
  const Execution& exec = product.exec();
  const Communicator& comm = product.comm();
  Array<Scalar> present;
  Array<Scalar> past;
  Array<Scalar> multiplied;
  comm.all_or_none([&] {
    for (Array<Scalar>* vector : {&present, &past, &multiplied}) *vector = product.make_vector();
  });
  // The vectors are stored with these norms.
  double norm = std::sqrt(draw_start<Scalar>(product, divisors, present, multiplied));
  double past_norm = 1;
  double skew = 0;
  for (int step = 0; norm > (step == 0 ? 0 : 0.01); ++step, std::swap(present, past)) {
    product.apply(present, multiplied);
    const auto own = sum_of<Pair>(
        exec, "polychrome::lanczos::project", product.size(), KOKKOS_LAMBDA(Index i) {
          const Scalar image = image_of(multiplied(i), divisors(i));
          return Pair(real_part(dot_term(present(i), image)), real_part(dot_term(past(i), image))) *
                 magnitude(divisors(i));
        });
    double sums[] = {own.real(), own.imag()};
    comm.reduce(Reduction::sum, sums, 2);
    const double alpha = sums[0] / (norm * norm);
    const double beta = sums[1] / (norm * past_norm);
    if (step > 0) {
      // The Hermitian and the skew part add up to the step forward, and differ by the step back.
      skew = std::max(skew, 2 * norm * std::sqrt(std::clamp((1 - beta / norm) / 2, 0.0, 1.0)));
      if (step == steps || (step > 1 && skew < negligible_skew)) break;
    }
    const auto of_image = static_cast<Real<Scalar>>(1 / norm);
    const auto of_present = static_cast<Real<Scalar>>(alpha / norm);
    const auto of_past = static_cast<Real<Scalar>>(beta / past_norm);
    const auto share = sum_of<double>(
        exec, "polychrome::lanczos::advance", product.size(), KOKKOS_LAMBDA(Index i) {
          past(i) = of_image * image_of(multiplied(i), divisors(i)) - of_present * present(i) -
                    of_past * past(i);
          return squared_magnitude(past(i)) * magnitude(divisors(i));
        });
    past_norm = std::exchange(norm, std::sqrt(comm.reduce(Reduction::sum, share)));
  }
  return skew;
}

}  // namespace polychrome::amg
