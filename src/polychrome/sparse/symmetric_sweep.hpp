// A forward and a backward Gauss-Seidel sweep over one rank's rows.
#pragma once

#include <polychrome/sparse/split_matrix.hpp>

namespace polychrome {

/// With A = L + D + U and a guess g, the sweeps solve (L + D) y = b - U g and (D + U) x = b - L y.
/// The forward sweep keeps b - L y, so L is read once. x must be apart from b and from g.
template <class Scalar>
class SymmetricSweep {
 public:
  /// Shares the matrix's arrays, and so follows later changes of their values.
  SymmetricSweep(const Execution& exec, const SplitMatrix<Scalar>& matrix);

  /// For the right-hand side weight * b. Reads L and U once each.
  void from_zero(const ConstArray<Scalar>& b, const Array<Scalar>& x,
                 Real<Scalar> weight = 1) const;

  /// Reads L once and U twice.
  void from_guess(const ConstArray<Scalar>& b, const ConstArray<Scalar>& guess,
                  const Array<Scalar>& x) const;

  /// from_guess() in two parts. The first sets x = b - U g. What the caller subtracts from x
  /// before the second acts as if it had been subtracted from b.
  void begin_from_guess(const ConstArray<Scalar>& b, const ConstArray<Scalar>& guess,
                        const Array<Scalar>& x) const;
  void end_from_guess(const Array<Scalar>& x) const;

  std::size_t bytes() const { return bytes_of(vectors_, schedule_); }

 private:
  /// Where the forward sweep puts y. A CPU has no need to keep it apart from x.
  Scalar* forward_result(const Array<Scalar>& x) const;

  Execution exec_;
  SplitMatrix<Scalar> matrix_;
  /// The sums that the forward sweep keeps, and then its result.
  Array<Scalar> vectors_;
  /// On a GPU: the ticket, and then the gates of both sweeps if they have any.
  Array<Index> schedule_;
};

}  // namespace polychrome
