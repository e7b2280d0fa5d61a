// Whether algebraic multigrid is likely to beat an incomplete factorisation, from a sample of rows.
#pragma once

#include <polychrome/linalg/pattern.hpp>

namespace polychrome::amg {

/// Below this, the set-up takes longer than the iterations that it saves.
inline constexpr GlobalIndex least_suited_rows = 50'000;

/// Collective. The matrix is square, and has one sign on its diagonal. It suits if it has
/// at most a few hubs, and most of its rows add up to nearly nothing, as those of diffusion and
/// elasticity do. One that is not Hermitian must also be nearly so, with diagonals that balance
/// their rows.
bool suits(const Pattern& pattern, const ValueReader& own_values,
           const ValueReader& external_values, bool is_hermitian);

}  // namespace polychrome::amg
