// What LU factors cost, from the pattern alone and in a time nearly proportional to its entries.
#pragma once

#include <polychrome/factor/factors.hpp>
#include <polychrome/factor/sparsity.hpp>

namespace polychrome::factor {

/// With rows and columns in `order`, and pivots on the diagonal: L and U each fit in the Cholesky
/// factor of A + A^T.
Cost cost_with_diagonal_pivots(const Sparsity& matrix, const std::vector<Index>& order);

/// With columns in `order`, and any rows as pivots: L and U each fit in the Cholesky factor of
/// A^T A (George and Ng, 1987).
Cost cost_with_any_pivots(const Sparsity& matrix, const std::vector<Index>& order);

}  // namespace polychrome::factor
