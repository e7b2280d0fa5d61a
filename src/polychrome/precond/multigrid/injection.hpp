// The transfer between two multigrid levels when each coarse row is one of the rank's fine rows.
#pragma once

#include <polychrome/linalg/ordered_matrix.hpp>
#include <polychrome/precond/relaxation/gauss_seidel.hpp>

namespace polychrome {

template <class Scalar>
class Injection {
 public:
  /// Collective. Coarse row i is fine row fine_rows(i), both in natural order.
  Injection(const OrderedMatrix<Scalar>& fine, const OrderedMatrix<Scalar>& coarse,
            const ConstArray<Index>& fine_rows);

  /// coarse_b = b - A x on the injected rows; no other slice of A is read. Collective.
  void restrict_residual(const SymmetricGaussSeidel<Scalar>& smoother, const ConstArray<Scalar>& b,
                         const ConstArray<Scalar>& x, const Array<Scalar>& coarse_b) const;

  /// x += coarse_x on the injected rows.
  SparseChange<Scalar> prolong_and_add(const ConstArray<Scalar>& coarse_x,
                                       const Array<Scalar>& x) const;

  std::size_t bytes() const {
    return bytes_of(coarse_positions_, slices_, external_targets_, change_.values, change_.steps);
  }
  /// The bytes that each call must move.
  double restriction_traffic(const SymmetricGaussSeidel<Scalar>& smoother) const;
  double prolongation_traffic() const;
  /// The share of U by which the smoother has to multiply the corrected x.
  double changed_share() const;

 private:
  /// The bytes of an index and this many values for each coarse row.
  double row_traffic(int values) const {
    return values * coarse_.vector_traffic() + static_cast<double>(coarse_.rows()) * sizeof(Index);
  }

  OrderedMatrix<Scalar> fine_;
  OrderedMatrix<Scalar> coarse_;
  /// For each fine position: the coarse position, or no_index.
  Array<Index> coarse_positions_;
  /// The fine slices that hold an injected row.
  Array<Index> slices_;
  /// For each padded row of the fine external block: the coarse position, or no_index.
  Array<Index> external_targets_;
  /// Empty unless sums are carried, and some rows are not injected.
  SparseChange<Scalar> change_;
};

}  // namespace polychrome
