// A right-hand side in two parts: that in the range of a singular matrix, and the rest.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include <polychrome/backend/scratch.hpp>
#include <polychrome/krylov/result.hpp>
#include <polychrome/linalg/subspace.hpp>

namespace polychrome {

template <class Scalar>
class SplitRhs {
 public:
  /// Collective. `left` is the null space of A^H. Gives nothing if b is in range but for rounding,
  /// or is not finite.
  static std::optional<SplitRhs> of(const ConstArray<Scalar>& b, const Subspace<Scalar>& left,
                                    const ConstArray<Real<Scalar>>& weights,
                                    const VectorOps<Scalar>& ops) {
    const Norms whole = ops.norms(b, weights);
    if (!(whole.plain > 0) || !std::isfinite(whole.plain + whole.scaled)) return std::nullopt;
    const auto share_of = [&](const Scratch<Scalar>& vector) {
      const Norms norms = ops.norms(vector.view(), weights);
      return Norms{norms.plain / whole.plain, norms.scaled / whole.scaled};
    };
    SplitRhs split;
    Scratch<Scalar> rest;
    ops.comm.all_or_none([&] {
      split.in_range_ = {ops.exec, length(b)};
      rest = {ops.exec, length(b)};
    });
    const Array<Scalar> in_range = split.in_range_.view();
    Kokkos::deep_copy(ops.exec, in_range, b);
    left.remove_from(in_range);
    ops.waxpby(1, b, -1, in_range, rest.view());
    split.outside_ = share_of(rest);
    // Spread evenly, the rounding errors of large rows would swamp the small ones.
    constexpr double rounding = 4 * std::numeric_limits<Real<Scalar>>::epsilon();
    if (split.outside_.plain <= rounding) return std::nullopt;
    // If little is left, the first projection's own rounding is much of it.
    if (split.outside_.plain > 0.5) left.remove_from(in_range);
    split.inside_ = share_of(split.in_range_);
    split.rhs_norm_ = whole.plain;
    return split;
  }

  ConstArray<Scalar> in_range() const { return in_range_.view(); }
  /// The least relative residual that any x has, in the worse of the two norms.
  double least_residual() const { return std::max(outside_.plain, outside_.scaled); }

  /// The two parts of the residual add up, so the one in range gets what the other leaves.
  double tolerance_in_range(double tolerance) const {
    const double left = tolerance - least_residual();
    return left > 0 ? std::max(left, tolerance / 100) : tolerance;
  }

  /// Turns the result for the part in range into that for all of b.
  void judge_whole(Result& result, double tolerance) const {
    const double plain = result.relative_residual * inside_.plain;
    const double scaled = result.scaled_residual * inside_.scaled;
    const bool meets = std::max(plain + outside_.plain, scaled + outside_.scaled) <= tolerance;
    const bool is_least = result.succeeded() || result.reason == StopReason::stagnated;
    if (is_least && (least_residual() > tolerance || (result.converged() && !meets))) {
      result.reason = StopReason::inconsistent;
    }
    result.rhs_norm = rhs_norm_;
    result.out_of_range = outside_.plain;
    result.relative_residual = std::hypot(plain, outside_.plain);
    result.scaled_residual = std::hypot(scaled, outside_.scaled);
  }

 private:
  Scratch<Scalar> in_range_;
  /// The two parts' shares of the norms of b.
  Norms inside_;
  Norms outside_;
  double rhs_norm_ = 0;
};

}  // namespace polychrome
