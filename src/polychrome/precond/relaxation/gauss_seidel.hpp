// Symmetric Gauss-Seidel (SYMGS) within each rank, in the order of the matrix.
#pragma once

#include <optional>

#include <polychrome/linalg/linear_operator.hpp>
#include <polychrome/linalg/ordered_matrix.hpp>
#include <polychrome/sparse/sweep/symmetric_sweep.hpp>

namespace polychrome {

template <class Scalar>
class SymmetricGaussSeidel final : public LinearOperator<Scalar> {
 public:
  /// Collective. Throws if a row has no diagonal entry, or a zero one.
  /// A `relaxation` other than 1 makes it SSOR, which has apply() but not improve().
  explicit SymmetricGaussSeidel(const OrderedMatrix<Scalar>& matrix, double relaxation = 1);

  /// One step from a zero guess, which needs no communication.
  void apply(const ConstArray<Scalar>& r, const Array<Scalar>& z) const override;

  void update_values(const Matrix<Scalar>& matrix) override;
  void update_shared_values(const Matrix<Scalar>& matrix) override { update_values(matrix); }
  bool is_capturable() const override { return true; }

  const OrderedMatrix<Scalar>& matrix() const { return matrix_; }

  /// apply(), as a V-cycle's first smoothing: it carries U z if the matrix's settings say so.
  void presmooth(const ConstArray<Scalar>& r, const Array<Scalar>& z) const;

  /// y(targets(i)) = (b - A x)(i) on the listed slices, and likewise for the rows of the external
  /// block. If sums are carried, x is what presmooth() made last. Collective.
  void residual_to(const ConstArray<Scalar>& b, const ConstArray<Scalar>& x,
                   const ConstArray<Index>& slices, const ConstArray<Index>& targets,
                   const ConstArray<Index>& external_targets, const Array<Scalar>& y) const;

  /// One step from `guess` to `x`. Other ranks' values stay as they are in the guess. A `change` is
  /// what has been added to the guess since presmooth() carried it.
  void improve(const ConstArray<Scalar>& b, const ConstArray<Scalar>& guess, const Array<Scalar>& x,
               const SparseChange<Scalar>& change = {}) const;

  /// The memory held, beyond the matrix's.
  std::size_t bytes() const { return sweep_->bytes(); }
  /// The bytes that the calls must move. improve() multiplies the guess by this share of U, and the
  /// residual is that of every row.
  double apply_traffic() const;
  double presmooth_traffic() const;
  double improve_traffic(double share = 1) const;
  double residual_traffic() const;

 private:
  bool carries_sums() const { return matrix_.own().settings.carries_sums; }
  double traffic_of(const Triangle& triangle) const {
    return matrix_.traffic_of(triangle, sweep_->value_bytes());
  }

  OrderedMatrix<Scalar> matrix_;
  Real<Scalar> relaxation_;
  /// The matrix's own diagonal, or for SSOR that over the relaxation.
  Array<Scalar> pivots_;
  std::optional<SymmetricSweep<Scalar>> sweep_;
};

}  // namespace polychrome
