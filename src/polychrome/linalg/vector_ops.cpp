#include <cmath>
#include <limits>

#include <polychrome/core/hash.hpp>
#include <polychrome/linalg/vector_ops.hpp>
#include <polychrome/parallel/loops.hpp>

namespace polychrome {
namespace {

void check_same_length(Index first, Index second) {
  if (first != second)
    throw Error(message("The vectors have ", first, " and ", second, " elements."));
}

template <class Scalar>
struct DotTerms {
  const Scalar* x;
  const Scalar* y;

  KOKKOS_FORCEINLINE_FUNCTION Wide<Scalar> operator()(Index i) const {
    return dot_term(x[i], y[i]);
  }
};

}  // namespace

template <class Scalar>
void VectorOps<Scalar>::waxpby(Scalar alpha, const ConstArray<Scalar>& x, Scalar beta,
                               const ConstArray<Scalar>& y, const Array<Scalar>& w) const {
  check_same_length(length(x), length(w));
  check_same_length(length(y), length(w));
  for_each(
      exec, "polychrome::vector::waxpby", length(w),
      KOKKOS_LAMBDA(Index i) { w(i) = alpha * x(i) + beta * y(i); });
}

template <class Scalar>
void VectorOps<Scalar>::dot_share(const ConstArray<Scalar>& x, const ConstArray<Scalar>& y,
                                  const Array<Wide<Scalar>>& total) const {
  check_same_length(length(x), length(y));
  sum_into(exec, "polychrome::vector::dot", length(x), DotTerms<Scalar>{x.data(), y.data()}, total);
}

template <class Scalar>
Wide<Scalar> VectorOps<Scalar>::dot(const ConstArray<Scalar>& x,
                                    const ConstArray<Scalar>& y) const {
  check_same_length(length(x), length(y));
  const auto share = sum_of<Wide<Scalar>>(exec, "polychrome::vector::dot", length(x),
                                          DotTerms<Scalar>{x.data(), y.data()});
  double parts[] = {real_part(share), imaginary_part(share)};
  comm.reduce(Reduction::sum, parts, is_complex<Scalar> ? 2 : 1);
  return from_parts<Wide<Scalar>>(parts[0], parts[1]);
}

template <class Scalar>
double VectorOps<Scalar>::max_norm(const ConstArray<Scalar>& x) const {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const double own = max_of(
      exec, "polychrome::vector::max_norm", length(x), 0.0,
      KOKKOS_LAMBDA(Index i)->double { return is_finite(x(i)) ? magnitude(x(i)) : +infinity; });
  return comm.reduce(Reduction::max, own);
}

template <class Scalar>
Norms VectorOps<Scalar>::norms(const ConstArray<Scalar>& x,
                               const ConstArray<Real<Scalar>>& weights) const {
  const char* const label = "polychrome::vector::norms";
  // Two sums in one pass. The first pass finds 1-norms, by which the second divides.
  using Pair = Kokkos::complex<double>;
  double units[] = {1, 1};
  double sums[2] = {};
  for (const bool squares : {false, true}) {
    const double plain_unit = units[0];
    const double scaled_unit = units[1];
    const Pair own = sum_of<Pair>(
        exec, label, length(x), KOKKOS_LAMBDA(Index i) {
          const double size = magnitude(x(i));
          const double plain = size / plain_unit;
          const double scaled = (length(weights) > 0 ? weights(i) * size : size) / scaled_unit;
          return squares ? Pair(plain * plain, scaled * scaled) : Pair(plain, scaled);
        });
    sums[0] = own.real();
    sums[1] = own.imag();
    comm.reduce(Reduction::sum, sums, 2);
    for (int k = 0; !squares && k < 2; ++k) units[k] = sums[k] > 0 ? sums[k] : 1;
  }
  return {units[0] * std::sqrt(sums[0]), units[1] * std::sqrt(sums[1])};
}

template <class Scalar>
Array<Scalar> VectorOps<Scalar>::random(Index count, double low, std::uint64_t seed) const {
  const std::uint64_t stream = scramble(seed) + comm.rank();
  return tabulate<Scalar>(
      exec, "polychrome::vector::random", count,
      KOKKOS_LAMBDA(Index i) { return scalar_cast<Scalar>(low + uniform_random(stream, i)); });
}

#define POLYCHROME_INSTANTIATE(Scalar) template struct VectorOps<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
