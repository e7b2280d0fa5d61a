// A distributed matrix in the order and format that the solvers work in.
#pragma once

#include <polychrome/graph/row_order.hpp>
#include <polychrome/linalg/operator.hpp>
#include <polychrome/sparse/spmv.hpp>

namespace polychrome {

/// Stored as L, D and U, for sweeps as well as products. Copies share storage.
template <class Scalar>
class OrderedMatrix final : public Operator<Scalar> {
 public:
  /// Collective. Keeps no reference to the entries.
  OrderedMatrix(const Matrix<Scalar>& matrix, RowOrder order);
  /// The same, for an ordering that was made from matrix.own().graph().
  OrderedMatrix(const Matrix<Scalar>& matrix, const Ordering& ordering);

  /// The diagonal, in natural order.
  Array<Scalar> copy_diagonal() const;
  /// Replaces it, here and in every preconditioner that was made from this matrix.
  void replace_diagonal(const ConstArray<Scalar>& natural) const;

  /// The halo travels while the own columns are multiplied.
  void apply(const ConstArray<Scalar>& x, const Array<Scalar>& y) const override;
  void apply_with_dot(const ConstArray<Scalar>& x, const Array<Scalar>& y,
                      const ConstArray<Scalar>& with,
                      const Array<Wide<Scalar>>& dot) const override;
  void update_values(const Matrix<Scalar>& matrix) override;
  bool is_recordable() const override { return this->comm().size() == 1; }

  /// The parts, for operations that overlap their own work with the halo exchange.
  const Ordering& ordering() const { return ordering_; }
  const SplitMatrix<Scalar>& own() const { return own_; }
  const SlicedEll<Scalar>& external() const { return external_; }
  /// The position of each padded row of external(), or no_index.
  const ConstArray<Index>& external_positions() const { return external_positions_; }
  const HaloExchange<Scalar>& halo() const { return halo_; }

  /// The memory held.
  std::size_t bytes() const;
  /// The bytes that apply() must move.
  double traffic() const;

 private:
  void multiply_both_blocks(const ConstArray<Scalar>& x, const Array<Scalar>& y,
                            const Scalar* dot_with) const;

  Ordering ordering_;
  SplitMatrix<Scalar> own_;
  SlicedEll<Scalar> external_;
  ConstArray<Index> external_positions_;
  HaloExchange<Scalar> halo_;
  Array<Wide<Scalar>> partial_sums_;
};

}  // namespace polychrome
