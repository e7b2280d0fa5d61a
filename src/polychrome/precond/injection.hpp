// The transfer between two multigrid levels when each coarse row is one of the rank's fine rows.
#pragma once

#include <polychrome/linalg/ordered_matrix.hpp>
#include <polychrome/precond/level_transfer.hpp>

namespace polychrome {

template <class Scalar>
class Injection final : public LevelTransfer<Scalar> {
 public:
  /// Collective. Coarse row i is fine row fine_rows(i), both in natural order.
  Injection(const OrderedMatrix<Scalar>& fine, const OrderedMatrix<Scalar>& coarse,
            const ConstArray<Index>& fine_rows);

  /// coarse_b = b - A x on the injected rows; no other slice of A is read. Collective.
  void restrict_residual(const ConstArray<Scalar>& b, const ConstArray<Scalar>& x,
                         const Array<Scalar>& coarse_b) const override;

  /// x += coarse_x on the injected rows.
  void prolong_and_add(const ConstArray<Scalar>& coarse_x, const Array<Scalar>& x) const override;

  std::size_t bytes() const override {
    return bytes_of(coarse_positions_, slices_, external_targets_);
  }
  double restriction_traffic() const override;
  double prolongation_traffic() const override;

 private:
  OrderedMatrix<Scalar> fine_;
  OrderedMatrix<Scalar> coarse_;
  /// For each fine position: the coarse position, or no_index.
  Array<Index> coarse_positions_;
  /// The fine slices that hold an injected row.
  Array<Index> slices_;
  /// For each padded row of the fine external block: the coarse position, or no_index.
  Array<Index> external_targets_;
};

}  // namespace polychrome
