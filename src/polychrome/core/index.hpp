// The integer types that count rows and entries.
#pragma once

#include <cstdint>

namespace polychrome {

/// A row or column on one rank.
using Index = std::int32_t;
/// A position among one rank's matrix entries, of which there may be more than 2^31.
using Offset = std::int64_t;
/// A row or column across all ranks.
using GlobalIndex = std::int64_t;

/// Marks an index that refers to nothing.
inline constexpr Index no_index = -1;

}  // namespace polychrome
