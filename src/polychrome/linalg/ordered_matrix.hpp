// A distributed matrix in the order and format that the solvers work in.
#pragma once

#include <polychrome/graph/row_order.hpp>
#include <polychrome/linalg/halo_block.hpp>
#include <polychrome/linalg/linear_operator.hpp>

namespace polychrome {

/// Stored as L, D and U, for sweeps as well as products. Copies share storage.
template <class Scalar>
class OrderedMatrix final : public LinearOperator<Scalar> {
 public:
  /// Collective. Keeps no reference to the entries.
  OrderedMatrix(const Matrix<Scalar>& matrix, RowOrder order, const SweepSettings& settings = {});
  /// The same, for an ordering that was made from matrix.own().graph().
  OrderedMatrix(const Matrix<Scalar>& matrix, const Ordering& ordering,
                const SweepSettings& settings = {});

  /// The diagonal, in natural order.
  Array<Scalar> copy_diagonal() const;
  /// Replaces it, here and in every preconditioner that was made from this matrix.
  void replace_diagonal(const ConstArray<Scalar>& natural) const;

  /// Throws, on this rank alone, if a row's diagonal is zero or missing.
  void check_diagonal(const char* needed_by) const;
  /// The number by which the caller knows one of this rank's rows.
  GlobalIndex row_name(Index row) const { return this->first_row() + base_ + row; }

  /// The halo travels while the own columns are multiplied.
  void apply(const ConstArray<Scalar>& x, const Array<Scalar>& y) const override;
  void apply_with_dot(const ConstArray<Scalar>& x, const Array<Scalar>& y,
                      const ConstArray<Scalar>& with,
                      const Array<Wide<Scalar>>& dot) const override;
  void update_values(const Matrix<Scalar>& matrix) override;
  bool is_capturable() const override { return this->comm().size() == 1; }

  /// The parts, for operations that overlap their own work with the halo exchange.
  const SplitMatrix<Scalar>& own() const { return own_; }
  const SellMatrix<Scalar>& external() const { return external_.entries; }
  /// The targets of external(), which are positions.
  ConstArray<Index> external_positions() const { return external().pattern.targets; }
  const HaloExchange<Scalar>& halo() const { return external_.exchange; }

  /// The memory held.
  std::size_t bytes() const;
  /// The bytes that apply() must move.
  double traffic() const;
  /// Those of one pass over own()'s L or U, with values of this size.
  double traffic_of(const Triangle& triangle, std::size_t value_bytes = sizeof(Scalar)) const;

 private:
  void multiply_both_blocks(const ConstArray<Scalar>& x, const Array<Scalar>& y,
                            const Scalar* dot_with) const;

  int base_;
  SplitMatrix<Scalar> own_;
  HaloBlock<Scalar> external_;
  Array<Wide<Scalar>> partial_sums_;
};

}  // namespace polychrome
