// Whether algebraic multigrid is likely to beat an incomplete factorisation, from a sample of rows.
#pragma once

#include <polychrome/linalg/row_sample.hpp>

namespace polychrome::amg {

/// Below this, the set-up takes longer than the iterations that it saves.
inline constexpr GlobalIndex least_suited_rows = 50'000;

enum class Suited { neither, aggregation, classical };

/// Collective. Whether the matrix has at most a few rows that are far longer than the rest.
bool is_like_mesh(const Pattern& pattern, const RowSample& sample);

/// Collective. The matrix is square, and has one sign on its diagonal. Multigrid suits it if most
/// of its rows add up to nearly nothing, as those of diffusion and elasticity do. For aggregation
/// it must also be nearly Hermitian, with diagonals that balance their rows.
Suited suited_multigrid(const Pattern& pattern, const RowSample& sample, bool is_hermitian);

/// Collective. The share of the median row's magnitudes by which it differs from its column.
double typical_asymmetry(const Pattern& pattern, const RowSample& sample);

}  // namespace polychrome::amg
