// The product of two distributed matrices: its pattern once, then its values.
#pragma once

#include <polychrome/comm/neighbours.hpp>
#include <polychrome/linalg/matrix.hpp>
#include <polychrome/sparse/spgemm/spgemm.hpp>

namespace polychrome {

/// A rank's whole rows: the own and the external block in one. Columns count from the rank's first,
/// and go on with the halo's slots. Neither call communicates.
Graph joined_graph(const Pattern& pattern);
template <class Scalar>
ConstArray<Scalar> joined_values(const Matrix<Scalar>& matrix);

/// Every call is collective. The same values always give the same bits.
class MatrixProduct {
 public:
  /// Throws unless each rank has as many columns of `left` as rows of `right`.
  MatrixProduct(std::shared_ptr<const Pattern> left, std::shared_ptr<const Pattern> right);

  /// The result's.
  const std::shared_ptr<const Pattern>& pattern() const { return result_; }

  /// The factors have the patterns that this was made from.
  template <class Scalar>
  Matrix<Scalar> operator()(const Matrix<Scalar>& left, const Matrix<Scalar>& right) const;

 private:
  /// They keep alive the arrays that `local_` borrows.
  std::shared_ptr<const Pattern> left_;
  std::shared_ptr<const Pattern> right_;
  /// Brings the right-hand rows that the left-hand halo refers to.
  RowExchange exchange_;
  ProductPattern local_;
  std::shared_ptr<const Pattern> result_;
};

}  // namespace polychrome
