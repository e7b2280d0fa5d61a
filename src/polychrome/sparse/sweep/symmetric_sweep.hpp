// A forward and a backward Gauss-Seidel sweep over one rank's rows.
#pragma once

#include <polychrome/sparse/sell/split_matrix.hpp>

namespace polychrome {

/// A change of a vector that touches few columns of U.
template <class Scalar>
struct SparseChange {
  /// Zero wherever nothing changed. Empty if the change is not known.
  Array<Scalar> values;
  /// For each slice of U, the steps after which no column has changed.
  Array<Index> steps;
};

/// With A = L + D + U and a guess g, the sweeps solve (L + D) y = b - U g and (D + U) x = b - L y.
/// The forward sweep keeps b - L y, so L is read once. x must be apart from b and from g.
template <class Scalar>
class SymmetricSweep {
 public:
  /// Shares the matrix's arrays. Call take_values() once they are written, and when they change.
  SymmetricSweep(const Execution& exec, const SplitMatrix<Scalar>& matrix);

  /// Rounds L and U to single precision, if the matrix's settings ask for that and it can hold
  /// their range. Launches that were captured before are stale.
  void take_values();

  /// For the right-hand side weight * b. Reads L and U once each. If it `carries`, it keeps U x
  /// until the next sweep from a guess.
  void from_zero(const ConstArray<Scalar>& b, const Array<Scalar>& x, Real<Scalar> weight = 1,
                 bool carries = false) const;

  /// Reads L once and U twice. With a `change`, the guess is the x that was carried plus that
  /// change, and most of U is read only once.
  void from_guess(const ConstArray<Scalar>& b, const ConstArray<Scalar>& guess,
                  const Array<Scalar>& x, const SparseChange<Scalar>& change = {}) const;

  /// from_guess() in two parts. The first sets x = b. What the caller subtracts from x before the
  /// second acts as if it had been subtracted from b.
  void begin_from_guess(const ConstArray<Scalar>& b, const ConstArray<Scalar>& guess,
                        const Array<Scalar>& x, const SparseChange<Scalar>& change = {}) const;
  void end_from_guess(const Array<Scalar>& x) const;

  /// y(targets(i)) = (b - A x)(i), for the rows of the listed slices whose target is not no_index.
  /// A is as the sweeps see it. If x `was_carried`, U is not read.
  void residual_to(const ConstArray<Scalar>& b, const ConstArray<Scalar>& x, bool was_carried,
                   const ConstArray<Index>& slices, const ConstArray<Index>& targets,
                   const Array<Scalar>& y) const;

  /// Of each value of L and U, as the sweeps read it.
  std::size_t value_bytes() const { return unit_ != 0 ? sizeof(Single<Scalar>) : sizeof(Scalar); }
  std::size_t bytes() const { return bytes_of(vectors_, schedule_, rounded_); }

 private:
  /// Calls work(L, D and U), with the values in whichever precision they have.
  template <class Work>
  void with_rows(const Work& work) const;
  /// Where the forward sweep puts y. A CPU has no need to keep it apart from x.
  Scalar* forward_result(const Array<Scalar>& x) const;

  Execution exec_;
  SplitMatrix<Scalar> matrix_;
  /// The sums that one sweep keeps for the next, and then the forward sweep's result.
  Array<Scalar> vectors_;
  /// On a GPU: the counters, and then the gates of both sweeps if they have any.
  Array<Index> schedule_;
  /// L and U in multiples of unit_, which is zero if the sweeps read the full values.
  Array<Single<Scalar>> rounded_;
  std::shared_ptr<void> rounded_memory_;
  double unit_ = 0;
};

/// Row number i of the listed slices, laid end to end.
KOKKOS_FORCEINLINE_FUNCTION Index row_in_slices(const Index* slices, Index i) {
  return slices[i / tuning::slice_width] * tuning::slice_width + i % tuning::slice_width;
}

}  // namespace polychrome
