// Operations on vectors that are spread over ranks. They suit natural and ordered vectors alike.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include <polychrome/comm/communicator.hpp>
#include <polychrome/core/array.hpp>

namespace polychrome {

/// The 2-norms of x and of D x, for a diagonal D.
struct Norms {
  double plain = 0;
  double scaled = 0;
};

template <class Scalar>
struct VectorOps {
  Execution exec;
  Communicator comm;

  /// w = alpha x + beta y. w may be x or y.
  void waxpby(Scalar alpha, const ConstArray<Scalar>& x, Scalar beta, const ConstArray<Scalar>& y,
              const Array<Scalar>& w) const;

  /// Queues this rank's share of x . y into total(0). x is the conjugated one.
  void dot_share(const ConstArray<Scalar>& x, const ConstArray<Scalar>& y,
                 const Array<Wide<Scalar>>& total) const;

  /// Collective, and waits for the result.
  Wide<Scalar> dot(const ConstArray<Scalar>& x, const ConstArray<Scalar>& y) const;
  /// The largest magnitude, or infinity if there is a NaN. Collective, and waits for the result.
  double max_norm(const ConstArray<Scalar>& x) const;
  /// Safe from overflow. With no `weights`, D = I. Collective, and waits for the result.
  Norms norms(const ConstArray<Scalar>& x, const ConstArray<Real<Scalar>>& weights = {}) const;

  /// `count` values in [low, low + 1), which depend on the seed and the rank.
  Array<Scalar> random(Index count, double low, std::uint64_t seed) const;
};

/// `absolute` over the 2-norm of b, or 0 if either is 0 or b is not finite. Collective, unless
/// `absolute` is 0.
template <class Scalar>
double relative_to(double absolute, const VectorOps<Scalar>& ops, const ConstArray<Scalar>& b) {
  const double norm = absolute > 0 ? ops.norms(b).plain : 0;
  return norm > 0 ? std::min(absolute / norm, std::numeric_limits<double>::max()) : 0;
}

}  // namespace polychrome
