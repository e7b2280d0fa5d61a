// Orders of elimination that make little fill.
#pragma once

#include <vector>

#include <polychrome/factor/sparsity.hpp>

namespace polychrome::factor {

/// The row and column at each place, by approximate minimum degree on A + A^T (AMD).
std::vector<Index> minimum_degree_order(const Sparsity& matrix);

/// The column at each place, by approximate minimum degree on A^T A (COLAMD).
std::vector<Index> column_minimum_degree_order(const Sparsity& matrix);

}  // namespace polychrome::factor
