// SELL-C-σ matrices times vectors.
#pragma once

#include <polychrome/sparse/sell/fused_dot.hpp>
#include <polychrome/sparse/sell/sell_matrix.hpp>

namespace polychrome {

inline Index partial_sum_count(const SellPattern& pattern) {
  return partial_sum_count(pattern.lanes) + pattern.cut_rows();
}

/// y = alpha A x + beta y, on the elements that the rows target. With a zero beta, never reads y.
/// `dots` is null, or has one for each column.
template <class Scalar>
void multiply(const Execution& exec, Scalar alpha, const SellMatrix<Scalar>& matrix,
              const ConstBlock<Scalar>& x, Scalar beta,
              const Block<std::type_identity_t<Scalar>>& y,
              const FusedDot<std::type_identity_t<Scalar>>* dots = nullptr);

/// y = start + scales * (of_b * b - of_product * A x). What is null or empty is left out.
template <class Scalar>
struct Relaxation {
  ConstBlock<Scalar> start;
  const Scalar* scales;
  Real<Scalar> of_b;
  ConstBlock<Scalar> b;
  Real<Scalar> of_product;
};

/// The values are Scalar or Single<Scalar>. y may be `start`, but not x.
template <class Stored, class Scalar>
void relax(const Execution& exec, const SellMatrix<Stored>& matrix, const ConstBlock<Scalar>& x,
           const Relaxation<Scalar>& step, const Block<Scalar>& y);

/// y += scale * A x, with `targets` in the place of the matrix's own. Those that are negative there
/// are the same here; the rest may be no_index.
template <class Scalar>
void multiply_add_to(const Execution& exec, Scalar scale, const SellMatrix<Scalar>& matrix,
                     const ConstArray<Scalar>& x, const ConstArray<Index>& targets,
                     const Array<Scalar>& y);

}  // namespace polychrome
