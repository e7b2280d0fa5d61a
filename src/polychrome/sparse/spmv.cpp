#include <polychrome/sparse/row_products.hpp>
#include <polychrome/sparse/spmv.hpp>

namespace polychrome {
namespace {

using tuning::rows_per_item;

template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION void store_partial_sum(Scalar* partial_sums, Index first, Scalar term) {
  constexpr Index rows_per_sum = rows_per_item * tuning::items_per_partial_sum;
  const Scalar sum = sum_across_items(term);
  if (first % rows_per_sum == 0) partial_sums[first / rows_per_sum] = sum;
}

}  // namespace

template <class Scalar>
void multiply(const Execution& exec, const SplitMatrix<Scalar>& matrix, const ConstArray<Scalar>& x,
              const Array<Scalar>& y, const FusedDot<Scalar>& dot) {
  const WholeRows<Scalar> rows(matrix);
  const Scalar* const in = x.data();
  Scalar* const out = y.data();
  for_each_item(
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

template <class Scalar>
void multiply_add_to(const Execution& exec, Scalar scale, const SlicedEll<Scalar>& matrix,
                     const ConstArray<Scalar>& x, const ConstArray<Index>& targets,
                     const Array<Scalar>& y, const FusedDot<Scalar>& dot) {
  const Slices<Scalar> slices(matrix);
  const Scalar* const in = x.data();
  const Index* const target_of = targets.data();
  Scalar* const out = y.data();
  for_each_item(
      exec, "polychrome::spmv::multiply_add_to", 0, length(targets), KOKKOS_LAMBDA(Index first) {
        const auto products = slices.rows_from(first).times(in);
        Wide<Scalar> term{0};
        for (int lane = 0; lane < rows_per_item; ++lane) {
          const Index target = target_of[first + lane];
          if (target == no_index) continue;
          out[target] += scale * products[lane];
          if (dot.with != nullptr) term += dot_term(dot.with[target], scale * products[lane]);
        }
        if (dot.with != nullptr) store_partial_sum(dot.partial_sums, first, term);
      });
}

template <class Scalar>
void residual_to(const Execution& exec, const SplitMatrix<Scalar>& matrix,
                 const ConstArray<Scalar>& b, const ConstArray<Scalar>& x,
                 const ConstArray<Index>& slices, const ConstArray<Index>& targets,
                 const Array<Scalar>& y) {
  const WholeRows<Scalar> rows(matrix);
  const Scalar* const rhs = b.data();
  const Scalar* const in = x.data();
  const Index* const listed = slices.data();
  const Index* const target_of = targets.data();
  Scalar* const out = y.data();
  for_each_item(
      exec, "polychrome::spmv::residual_to", 0, length(slices) * tuning::slice_width,
      KOKKOS_LAMBDA(Index i) {
        const Index first = row_in_slices(listed, i);
        const auto item_targets = ItemValues<Index>::load(target_of + first);
        const auto item_rhs = ItemValues<Scalar>::load(rhs + first);
        const auto products = rows.times(first, in);
        for (int lane = 0; lane < rows_per_item; ++lane) {
          if (item_targets[lane] != no_index)
            out[item_targets[lane]] = item_rhs[lane] - products[lane];
        }
      });
}

#define POLYCHROME_INSTANTIATE(Scalar)                                                            \
  template void multiply(const Execution&, const SplitMatrix<Scalar>&, const ConstArray<Scalar>&, \
                         const Array<Scalar>&, const FusedDot<Scalar>&);                          \
  template void multiply_add_to(const Execution&, Scalar, const SlicedEll<Scalar>&,               \
                                const ConstArray<Scalar>&, const ConstArray<Index>&,              \
                                const Array<Scalar>&, const FusedDot<Scalar>&);                   \
  template void residual_to(const Execution&, const SplitMatrix<Scalar>&,                         \
                            const ConstArray<Scalar>&, const ConstArray<Scalar>&,                 \
                            const ConstArray<Index>&, const ConstArray<Index>&,                   \
                            const Array<Scalar>&);
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
