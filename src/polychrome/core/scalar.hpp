// The four types of value, and the arithmetic that differs between real and complex ones.
#pragma once

#include <cmath>
#include <type_traits>

#include <polychrome/backend/kokkos.hpp>

/// Expands MACRO once for each scalar type that the library is compiled for.
#ifdef POLYCHROME_REAL_ONLY
#define POLYCHROME_FOR_EACH_SCALAR(MACRO) MACRO(float) MACRO(double)
#else
#define POLYCHROME_FOR_EACH_SCALAR(MACRO) \
  MACRO(float) MACRO(double) MACRO(Kokkos::complex<float>) MACRO(Kokkos::complex<double>)
#endif

namespace polychrome {

template <class Scalar>
struct ScalarTraits {
  using Real = Scalar;
  using Wide = double;
  using Single = float;
};

template <class Part>
struct ScalarTraits<Kokkos::complex<Part>> {
  using Real = Part;
  using Wide = Kokkos::complex<double>;
  using Single = Kokkos::complex<float>;
};

/// The type of a scalar's magnitude.
template <class Scalar>
using Real = typename ScalarTraits<Scalar>::Real;

/// The double-precision type that holds a scalar. Dot products add up in it.
template <class Scalar>
using Wide = typename ScalarTraits<Scalar>::Wide;

/// The single-precision type of the same kind.
template <class Scalar>
using Single = typename ScalarTraits<Scalar>::Single;

template <class Scalar>
inline constexpr bool is_complex = !std::is_same_v<Scalar, Real<Scalar>>;

template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION Real<Scalar> real_part(const Scalar& value) {
  if constexpr (is_complex<Scalar>) {
    return value.real();
  } else {
    return value;
  }
}

template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION Real<Scalar> imaginary_part([[maybe_unused]] const Scalar& value) {
  if constexpr (is_complex<Scalar>) {
    return value.imag();
  } else {
    return 0;
  }
}

/// A real Scalar drops the imaginary part.
template <class Scalar, class Part>
KOKKOS_FORCEINLINE_FUNCTION Scalar from_parts(Part real, [[maybe_unused]] Part imaginary) {
  if constexpr (is_complex<Scalar>) {
    return Scalar(static_cast<Real<Scalar>>(real), static_cast<Real<Scalar>>(imaginary));
  } else {
    return static_cast<Scalar>(real);
  }
}

template <class To, class From>
KOKKOS_FORCEINLINE_FUNCTION To scalar_cast(const From& value) {
  return from_parts<To>(real_part(value), imaginary_part(value));
}

template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION Scalar conjugate(const Scalar& value) {
  return from_parts<Scalar>(real_part(value), -imaginary_part(value));
}

/// One term of a dot product: the conjugate of x, times y.
template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION Wide<Scalar> dot_term(const Scalar& x, const Scalar& y) {
  return scalar_cast<Wide<Scalar>>(conjugate(x)) * scalar_cast<Wide<Scalar>>(y);
}

template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION double squared_magnitude(const Scalar& value) {
  return real_part(dot_term(value, value));
}

template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION double magnitude(const Scalar& value) {
  if constexpr (is_complex<Scalar>) {
    return ::hypot(double{value.real()}, double{value.imag()});
  } else {
    return ::fabs(double{value});
  }
}

/// From one to 1.5 times the magnitude, and exact for real values.
template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION Real<Scalar> magnitude_bound(const Scalar& value) {
  if constexpr (is_complex<Scalar>) {
    return magnitude_bound(value.real()) + magnitude_bound(value.imag());
  } else {
    return static_cast<Scalar>(::fabs(value));
  }
}

template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION bool is_finite(const Scalar& value) {
  // Zero times a NaN or an infinity is a NaN.
  return real_part(value) * 0 + imaginary_part(value) * 0 == 0;
}

}  // namespace polychrome
