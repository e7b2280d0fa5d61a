// A stable sort on the device. Kokkos's own is not stable, and differs between versions.
#pragma once

#include <optional>

#include <polychrome/core/array.hpp>

namespace polychrome {

/// The indices of `keys` by ascending key, equal keys in their given order. No key is negative.
/// A bound on the keys saves a pass, and a wait for its result.
template <class Key>
Array<Index> sorted_order(const Execution& exec, const ConstArray<Key>& keys,
                          std::optional<Key> largest = std::nullopt);

/// The positions in `order` at which a new value of `keys` begins.
template <class Key>
Array<Index> run_starts(const Execution& exec, const ConstArray<Key>& keys,
                        const ConstArray<Index>& order);

}  // namespace polychrome
