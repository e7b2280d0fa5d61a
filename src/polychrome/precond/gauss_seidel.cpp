#include <polychrome/core/parallel.hpp>
#include <polychrome/precond/gauss_seidel.hpp>

namespace polychrome {
namespace {

template <class Scalar>
void check_diagonal(const OrderedMatrix<Scalar>& matrix) {
  const auto diagonal = matrix.own().diagonal;
  const auto& positions = matrix.positions();
  const Index bad_row = find_first(
      matrix.exec(), "polychrome::gauss_seidel::check_diagonal", matrix.rows(),
      KOKKOS_LAMBDA(Index row) { return diagonal(positions(row)) == Scalar{0}; });
  if (bad_row == no_index) return;
  throw Error(message("Gauss-Seidel divides by the diagonal, but that of global row ",
                      matrix.first_row() + bad_row, " is zero or missing."));
}

}  // namespace

template <class Scalar>
SymmetricGaussSeidel<Scalar>::SymmetricGaussSeidel(const OrderedMatrix<Scalar>& matrix,
                                                   double /*relaxation*/)
    : matrix_(matrix) {
  matrix.comm().all_or_none([&] {
    check_diagonal(matrix);
    sweep_.emplace(matrix.exec(), matrix.own());
  });
}

template <class Scalar>
void SymmetricGaussSeidel<Scalar>::apply(const ConstArray<Scalar>& r,
                                         const Array<Scalar>& z) const {
  matrix_.check_apart(r, z);
  sweep_->from_zero(r, z);
}

template <class Scalar>
void SymmetricGaussSeidel<Scalar>::improve(const ConstArray<Scalar>& b,
                                           const ConstArray<Scalar>& guess,
                                           const Array<Scalar>& x) const {
  matrix_.check_apart(b, x);
  matrix_.check_apart(guess, x);
  const auto& halo = matrix_.halo();
  if (!halo.has_neighbours()) {
    sweep_->from_guess(b, guess, x);
    return;
  }
  const Execution& exec = matrix_.exec();
  halo.start(exec, guess);
  sweep_->begin_from_guess(b, guess, x);
  multiply_add_to(exec, Scalar{-1}, matrix_.external(), halo.finish(exec),
                  matrix_.external_positions(), x);
  sweep_->end_from_guess(x);
}

template <class Scalar>
double SymmetricGaussSeidel<Scalar>::apply_traffic() const {
  // Each sweep reads a right-hand side and the diagonal, and writes its result.
  return matrix_.own().lower.entry_bytes() + matrix_.own().upper.entry_bytes() +
         6 * matrix_.vector_traffic();
}

template <class Scalar>
double SymmetricGaussSeidel<Scalar>::improve_traffic() const {
  // The forward sweep also reads the guess, and writes the partial sum that it keeps.
  return apply_traffic() + matrix_.own().upper.entry_bytes() + matrix_.external().entry_bytes() +
         2 * matrix_.vector_traffic();
}

#define POLYCHROME_INSTANTIATE(Scalar) template class SymmetricGaussSeidel<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
