// Symmetric Gauss-Seidel (SYMGS) within each rank, in the order of the matrix.
#pragma once

#include <optional>

#include <polychrome/linalg/ordered_matrix.hpp>
#include <polychrome/precond/preconditioner.hpp>
#include <polychrome/sparse/symmetric_sweep.hpp>

namespace polychrome {

template <class Scalar>
class SymmetricGaussSeidel final : public Preconditioner<Scalar> {
 public:
  /// Collective. Throws if a row has no diagonal entry, or a zero one.
  /// A `relaxation` other than 1 makes it SSOR, which has apply() but not improve().
  explicit SymmetricGaussSeidel(const OrderedMatrix<Scalar>& matrix, double relaxation = 1);

  /// One step from a zero guess, which needs no communication.
  void apply(const ConstArray<Scalar>& r, const Array<Scalar>& z) const override;

  void update_values(const Matrix<Scalar>& matrix) override;
  bool is_recordable() const override { return true; }

  /// One step from `guess` to `x`. Other ranks' values stay as they are in the guess.
  void improve(const ConstArray<Scalar>& b, const ConstArray<Scalar>& guess,
               const Array<Scalar>& x) const;

  /// The memory held, beyond the matrix's.
  std::size_t bytes() const { return sweep_->bytes(); }
  /// The bytes that apply() and improve() must move.
  double apply_traffic() const;
  double improve_traffic() const;

 private:
  OrderedMatrix<Scalar> matrix_;
  Real<Scalar> relaxation_;
  /// The matrix's own diagonal, or for SSOR that over the relaxation.
  Array<Scalar> pivots_;
  std::optional<SymmetricSweep<Scalar>> sweep_;
};

}  // namespace polychrome
