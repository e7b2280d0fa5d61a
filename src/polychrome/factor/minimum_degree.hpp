// An order of elimination that makes little fill.
#pragma once

#include <vector>

#include <polychrome/core/index.hpp>

namespace polychrome::factor {

/// The row at each place, by approximate minimum degree on a square pattern plus its transpose.
/// Each row's columns ascend.
std::vector<Index> minimum_degree_order(const std::vector<Offset>& offsets,
                                        const std::vector<Index>& columns);

}  // namespace polychrome::factor
