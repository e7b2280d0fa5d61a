#include <polychrome/parallel/loops.hpp>
#include <polychrome/precond/relaxation/gauss_seidel.hpp>

namespace polychrome {
namespace {

template <class Scalar>
void set_pivots(const OrderedMatrix<Scalar>& matrix, Real<Scalar> relaxation,
                const Array<Scalar>& pivots) {
  matrix.check_diagonal("Gauss-Seidel");
  if (relaxation == 1) return;
  const auto diagonal = matrix.own().diagonal;
  for_each(
      matrix.exec(), "polychrome::gauss_seidel::relax", length(pivots),
      KOKKOS_LAMBDA(Index i) { pivots(i) = diagonal(i) / relaxation; });
}

}  // namespace

template <class Scalar>
SymmetricGaussSeidel<Scalar>::SymmetricGaussSeidel(const OrderedMatrix<Scalar>& matrix,
                                                   double relaxation)
    : LinearOperator<Scalar>(matrix.space()),
      matrix_(matrix),
      relaxation_(static_cast<Real<Scalar>>(relaxation)) {
  matrix.comm().all_or_none([&] {
    if (!(relaxation > 0 && relaxation < 2)) {
      throw Error(message("The relaxation must be above 0 and below 2, not ", relaxation, "."));
    }
    SplitMatrix<Scalar> swept = matrix.own();
    if (relaxation_ != 1)
      swept.diagonal = allocate<Scalar>("polychrome::gauss_seidel::pivots", swept.positions());
    pivots_ = swept.diagonal;
    set_pivots(matrix, relaxation_, pivots_);
    sweep_.emplace(matrix.exec(), swept);
    sweep_->take_values();
  });
}

template <class Scalar>
void SymmetricGaussSeidel<Scalar>::update_values(const Matrix<Scalar>& matrix) {
  matrix.comm().all_or_none([&] {
    set_pivots(matrix_, relaxation_, pivots_);
    sweep_->take_values();
  });
}

template <class Scalar>
void SymmetricGaussSeidel<Scalar>::apply(const ConstArray<Scalar>& r,
                                         const Array<Scalar>& z) const {
  matrix_.check_apart(r, z);
  sweep_->from_zero(r, z, 2 - relaxation_);
}

template <class Scalar>
void SymmetricGaussSeidel<Scalar>::presmooth(const ConstArray<Scalar>& r,
                                             const Array<Scalar>& z) const {
  matrix_.check_apart(r, z);
  sweep_->from_zero(r, z, 2 - relaxation_, carries_sums());
}

template <class Scalar>
void SymmetricGaussSeidel<Scalar>::residual_to(const ConstArray<Scalar>& b,
                                               const ConstArray<Scalar>& x,
                                               const ConstArray<Index>& slices,
                                               const ConstArray<Index>& targets,
                                               const ConstArray<Index>& external_targets,
                                               const Array<Scalar>& y) const {
  matrix_.check_ordered(b);
  matrix_.check_ordered(x);
  const Execution& exec = matrix_.exec();
  const auto& halo = matrix_.halo();
  halo.start(exec, x);
  sweep_->residual_to(b, x, carries_sums(), slices, targets, y);
  if (!halo.has_neighbours()) return;
  multiply_add_to(exec, Scalar{-1}, matrix_.external(), halo.finish(exec), external_targets, y);
}

template <class Scalar>
void SymmetricGaussSeidel<Scalar>::improve(const ConstArray<Scalar>& b,
                                           const ConstArray<Scalar>& guess, const Array<Scalar>& x,
                                           const SparseChange<Scalar>& change) const {
  if (relaxation_ != 1) throw Error("SSOR starts only from a zero guess.");
  matrix_.check_apart(b, x);
  matrix_.check_apart(guess, x);
  const auto& halo = matrix_.halo();
  if (!halo.has_neighbours()) {
    sweep_->from_guess(b, guess, x, change);
    return;
  }
  const Execution& exec = matrix_.exec();
  halo.start(exec, guess);
  sweep_->begin_from_guess(b, guess, x, change);
  multiply_add_to(exec, Scalar{-1}, matrix_.external(), halo.finish(exec),
                  matrix_.external_positions(), x);
  sweep_->end_from_guess(x);
}

template <class Scalar>
double SymmetricGaussSeidel<Scalar>::apply_traffic() const {
  // Each sweep reads a right-hand side and the diagonal, and writes its result.
  return traffic_of(matrix_.own().lower) + traffic_of(matrix_.own().upper) +
         6 * matrix_.vector_traffic();
}

template <class Scalar>
double SymmetricGaussSeidel<Scalar>::presmooth_traffic() const {
  return apply_traffic() + (carries_sums() ? matrix_.vector_traffic() : 0);
}

template <class Scalar>
double SymmetricGaussSeidel<Scalar>::improve_traffic(double share) const {
  // The forward sweep also reads the guess or the carried sums, and writes the sum that it keeps.
  return apply_traffic() + share * traffic_of(matrix_.own().upper) +
         matrix_.external().entry_bytes() + 2 * matrix_.vector_traffic();
}

template <class Scalar>
double SymmetricGaussSeidel<Scalar>::residual_traffic() const {
  return traffic_of(matrix_.own().lower) + matrix_.external().entry_bytes() +
         (carries_sums() ? matrix_.vector_traffic() : traffic_of(matrix_.own().upper));
}

#define POLYCHROME_INSTANTIATE(Scalar) template class SymmetricGaussSeidel<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
