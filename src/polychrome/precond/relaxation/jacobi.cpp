#include <polychrome/parallel/loops.hpp>
#include <polychrome/precond/relaxation/jacobi.hpp>

namespace polychrome {
namespace {

template <class Scalar>
void invert_diagonal(const Matrix<Scalar>& matrix, const VectorSpace<Scalar>& space,
                     const Array<Scalar>& reciprocals) {
  const Array<Scalar> diagonal = matrix.diagonal();
  space.check_natural(diagonal);
  check_diagonal<Scalar>(matrix, diagonal, "Jacobi scaling");
  const IndexMap position(space.positions());
  for_each(
      space.exec(), "polychrome::jacobi::invert", space.rows(),
      KOKKOS_LAMBDA(Index row) { reciprocals(position(row)) = Scalar{1} / diagonal(row); });
}

}  // namespace

template <class Scalar>
void check_diagonal(const Matrix<Scalar>& matrix, const ConstArray<Scalar>& diagonal,
                    const char* method) {
  const Index bad_row = find_first(
      matrix.exec(), "polychrome::jacobi::check_diagonal", matrix.rows(),
      KOKKOS_LAMBDA(Index row) { return !is_finite(Scalar{1} / diagonal(row)); });
  if (bad_row == no_index) return;
  const bool is_zero = read_element(matrix.exec(), diagonal, bad_row) == Scalar{0};
  throw Error(message(method, " divides by the diagonal, but that of global row ",
                      matrix.partition().first_row() + bad_row + matrix.base(),
                      is_zero ? " is zero or missing." : " has no finite reciprocal."));
}

template <class Scalar>
Jacobi<Scalar>::Jacobi(const Matrix<Scalar>& matrix, const VectorSpace<Scalar>& vectors)
    : LinearOperator<Scalar>(vectors) {
  vectors.comm().all_or_none([&] {
    reciprocals_ = vectors.make_vector();
    invert_diagonal(matrix, vectors, reciprocals_);
  });
}

template <class Scalar>
void Jacobi<Scalar>::update_values(const Matrix<Scalar>& matrix) {
  this->comm().all_or_none([&] { invert_diagonal(matrix, this->space(), reciprocals_); });
}

template <class Scalar>
void Jacobi<Scalar>::apply(const ConstArray<Scalar>& r, const Array<Scalar>& z) const {
  this->check_apart(r, z);
  const Scalar* const reciprocal = reciprocals_.data();
  const Scalar* const in = r.data();
  Scalar* const out = z.data();
  for_each(
      this->exec(), "polychrome::jacobi::apply", this->size(),
      KOKKOS_LAMBDA(Index i) { out[i] = reciprocal[i] * in[i]; });
}

#define POLYCHROME_INSTANTIATE(Scalar)                                                         \
  template void check_diagonal(const Matrix<Scalar>&, const ConstArray<Scalar>&, const char*); \
  template class Jacobi<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
