#include <polychrome/sparse/sell/split_rows.hpp>
#include <polychrome/sparse/sell/spmv.hpp>

namespace polychrome {

using tuning::rows_per_item;

template <class Sum>
void add_partial_sums(const Execution& exec, const Array<Sum>& partial_sums,
                      const Array<Sum>& dot) {
  const Sum* const terms = partial_sums.data();
  sum_into(
      exec, "polychrome::spmv::add_partial_sums", length(partial_sums),
      KOKKOS_LAMBDA(Index i) { return terms[i]; }, dot);
}
template void add_partial_sums(const Execution&, const Array<double>&, const Array<double>&);
template void add_partial_sums(const Execution&, const Array<Kokkos::complex<double>>&,
                               const Array<Kokkos::complex<double>>&);

template <class Scalar>
void multiply(const Execution& exec, const SplitMatrix<Scalar>& matrix, const ConstArray<Scalar>& x,
              const Array<Scalar>& y, const FusedDot<Scalar>& dot) {
  const WholeRows<Scalar> rows(matrix, matrix.values.data());
  const Scalar* const in = x.data();
  Scalar* const out = y.data();
  for_each_item<SplitBounds<Scalar>>(
      exec, "polychrome::spmv::multiply", 0, matrix.positions(), KOKKOS_LAMBDA(Index first) {
        const auto products = rows.times(first, in);
        for (int lane = 0; lane < rows_per_item; ++lane) out[first + lane] = products[lane];
        if (dot.with == nullptr) return;
        Wide<Scalar> term{0};
        for (int lane = 0; lane < rows_per_item; ++lane) {
          term += dot_term(dot.with[first + lane], products[lane]);
        }
        store_partial_sum(dot.partial_sums, first, term);
      });
}

#define POLYCHROME_INSTANTIATE(Scalar)                                                            \
  template void multiply(const Execution&, const SplitMatrix<Scalar>&, const ConstArray<Scalar>&, \
                         const Array<Scalar>&, const FusedDot<Scalar>&);
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
