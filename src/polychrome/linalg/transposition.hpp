// The conjugate transpose of a distributed matrix: its pattern once, then its values.
#pragma once

#include <polychrome/comm/neighbours.hpp>
#include <polychrome/linalg/matrix.hpp>

namespace polychrome {

/// Every call is collective.
class Transposition {
 public:
  explicit Transposition(const Pattern& pattern);

  /// The result's.
  const std::shared_ptr<const Pattern>& pattern() const { return plan_.result; }

  /// `matrix` has the pattern that this was made from.
  template <class Scalar>
  Matrix<Scalar> operator()(const Matrix<Scalar>& matrix) const;

  struct Plan {
    std::shared_ptr<const Pattern> result;
    /// For each own entry of the result, the matrix's own entry.
    ConstArray<Index> own_sources;
    /// The matrix's external entries, column by column, which go to their columns' owners.
    ConstArray<Index> external_sources;
    RowExchange exchange;
    /// For each external entry of the result, its place among those that arrive.
    ConstArray<Index> arrivals;
  };

 private:
  Plan plan_;
};

template <class Scalar>
Matrix<Scalar> conjugate_transpose(const Matrix<Scalar>& matrix) {
  return Transposition(*matrix.pattern())(matrix);
}

}  // namespace polychrome
