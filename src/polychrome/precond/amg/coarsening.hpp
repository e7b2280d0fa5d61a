// Decides which entries of a level are strong, and which aggregate each row belongs to.
#pragma once

#include <cstdint>

#include <polychrome/precond/amg/level_rows.hpp>

namespace polychrome::amg {

struct Coarsening {
  /// The level's columns, with no_index for weak entries.
  Array<Index> strong;
  /// For the rows and the slots: which of a node's unknowns each is, where the rule keeps them
  /// apart. Otherwise empty.
  Array<std::uint8_t> kinds;
  /// For the rows and the slots: the first local coarse row of the aggregate, or no_index.
  Array<Index> aggregates;
  /// The coarse rows of ranks that would have few belong to one of them.
  RowPartition coarse;
  /// The other ranks' coarse rows among `aggregates`.
  HaloPlan coarse_halo;
};

/// Collective. The coarse rows follow `visit_order`, or the natural order if that is empty.
template <class Value>
Coarsening coarsen(const ScaledRows<Value>& rows, const CoarseningRule& rule,
                   const ConstArray<Index>& visit_order);

/// Collective. The coarse rows of `chosen`, with the strong entries of another matrix.
template <class Value>
Coarsening coarsen_like(const Coarsening& chosen, const ScaledRows<Value>& rows,
                        const CoarseningRule& rule);

}  // namespace polychrome::amg
