// Sliced-ELL matrices times vectors.
#pragma once

#include <polychrome/sparse/sell/sell_product.hpp>
#include <polychrome/sparse/sell/split_matrix.hpp>

namespace polychrome {

/// Queues the total of the partial sums into dot(0).
template <class Sum>
void add_partial_sums(const Execution& exec, const Array<Sum>& partial_sums, const Array<Sum>& dot);

/// y = A x. Never reads y. x ends with the zero that padding refers to.
template <class Scalar>
void multiply(const Execution& exec, const SplitMatrix<Scalar>& matrix, const ConstArray<Scalar>& x,
              const Array<Scalar>& y, const FusedDot<Scalar>& dot = {});

}  // namespace polychrome
