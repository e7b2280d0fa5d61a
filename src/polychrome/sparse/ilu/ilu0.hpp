// Incomplete factorisation with no fill, on one rank.
#pragma once

#include <polychrome/sparse/sell/split_matrix.hpp>

namespace polychrome {

/// What a pivot must be.
enum class PivotRule {
  nonzero,
  /// Real, and clearly of the sign of its row's diagonal.
  definite
};

/// Factors with (L + D) D^-1 (D + U) = A on the pattern of A. That is the product which a symmetric
/// Gauss-Seidel sweep inverts, so a SymmetricSweep over factors() solves with them.
template <class Scalar>
class Ilu0 {
 public:
  /// Shares the pattern of `matrix`, and follows its values.
  Ilu0(const Execution& exec, const SplitMatrix<Scalar>& matrix);

  /// Factors the matrix with its diagonal times 1 + shift. Returns the first position whose pivot
  /// breaks the rule or is not finite, or no_index.
  Index factor(PivotRule rule, double shift) const;

  const SplitMatrix<Scalar>& factors() const { return factors_; }

 private:
  Execution exec_;
  SplitMatrix<Scalar> matrix_;
  SplitMatrix<Scalar> factors_;
  /// The first bad pivot, and the sweep's ticket.
  Array<Index> progress_;
};

/// The columns of `graph`, with no_index for each entry whose mirror image is not stored. `split`
/// was made from it.
template <class Scalar>
Array<Index> mirrored_columns(const Execution& exec, const Graph& graph,
                              const SplitMatrix<Scalar>& split);

}  // namespace polychrome
