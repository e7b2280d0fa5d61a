#include <cmath>

#include <polychrome/linalg/exact_residual.hpp>
#include <polychrome/linalg/matrix_rows.hpp>
#include <polychrome/linalg/pattern.hpp>

namespace polychrome {
namespace {

/// A sum, and the rounding errors that it has shed.
struct CompensatedSum {
  double sum = 0;
  double errors = 0;

  KOKKOS_FORCEINLINE_FUNCTION void add_product(double a, double b) {
    // An fma, so that no compiler fuses this product into the addition below.
    const double product = ::fma(a, b, 0.0);
    const double next = sum + product;
    const double taken = next - sum;
    errors += (sum - (next - taken)) + (product - taken) + ::fma(a, b, -product);
    sum = next;
  }
};

template <class Scalar>
struct ResidualOfRow {
  const Scalar* b;
  const Scalar* x;
  const Scalar* slots;
  Scalar* r;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const MatrixRows<Scalar>& rows, Index row,
                                              const Subgroup& subgroup) const {
    if (!subgroup.leads()) return;
    CompensatedSum real{real_part(b[row])};
    CompensatedSum imaginary{imaginary_part(b[row])};
    rows.for_each_entry(row, Subgroup(1), [&](Index column, const Scalar& value) {
      const Scalar element =
          column < rows.own_columns ? x[column] : slots[column - rows.own_columns];
      real.add_product(-real_part(value), real_part(element));
      if (!is_complex<Scalar>) return;
      real.add_product(imaginary_part(value), imaginary_part(element));
      imaginary.add_product(-real_part(value), imaginary_part(element));
      imaginary.add_product(-imaginary_part(value), real_part(element));
    });
    r[row] = from_parts<Scalar>(real.sum + real.errors, imaginary.sum + imaginary.errors);
  }
};

}  // namespace

template <class Scalar>
void exact_residual(const Matrix<Scalar>& matrix, const ConstArray<Scalar>& b,
                    const ConstArray<Scalar>& x, const Array<Scalar>& r) {
  const Execution& exec = matrix.exec();
  HaloExchange<Scalar> halo;
  matrix.comm().all_or_none([&] { halo = {exec, matrix.comm(), matrix.halo(), {}}; });
  halo.start(exec, x);
  const ConstArray<Scalar> slots = halo.finish(exec);
  matrix.comm().all_or_none([&] {
    for_each_matrix_row("polychrome::exact_residual", matrix,
                        ResidualOfRow<Scalar>{b.data(), x.data(), slots.data(), r.data()});
    exec.fence();
  });
}

#define POLYCHROME_INSTANTIATE(Scalar)                                           \
  template void exact_residual(const Matrix<Scalar>&, const ConstArray<Scalar>&, \
                               const ConstArray<Scalar>&, const Array<Scalar>&);
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
