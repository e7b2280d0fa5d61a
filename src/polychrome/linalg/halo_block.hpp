// The part of a product that needs other ranks' elements of x.
#pragma once

#include <polychrome/linalg/pattern.hpp>
#include <polychrome/sparse/sell/spmv.hpp>

namespace polychrome {

template <class Scalar>
struct HaloBlock {
  HaloBlock() = default;

  /// The positions are those of the rows in y and of the own columns in x, or empty for the
  /// identity. Does not communicate.
  HaloBlock(const Matrix<Scalar>& matrix, const ConstArray<Index>& row_positions,
            const ConstArray<Index>& column_positions)
      : exchange(matrix.exec(), matrix.comm(), matrix.halo(), column_positions) {
    ConstArray<Index> rows = matrix.external().rows;
    if (length(rows) == 0) return;
    if (length(row_positions) > 0) {
      rows = gather(matrix.exec(), "polychrome::halo_block::targets", row_positions, rows);
    }
    entries = to_sell(matrix.exec(), matrix.external().entries, {rows});
  }

  /// After exchange.start(): waits for the halo, and adds alpha times its product to y.
  void finish(const Execution& exec, Scalar alpha, const Array<Scalar>& y,
              const FusedDot<Scalar>& dot) const {
    if (exchange.has_neighbours())
      multiply(exec, alpha, entries, exchange.finish(exec), Scalar{1}, y, &dot);
  }

  void update_values(const Matrix<Scalar>& matrix) const {
    refill(matrix.exec(), matrix.external().entries.values, entries);
  }

  HaloExchange<Scalar> exchange;
  SellMatrix<Scalar> entries;
};

}  // namespace polychrome
