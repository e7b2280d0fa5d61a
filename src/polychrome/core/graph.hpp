// The pattern of a square matrix, seen as a graph with an edge from each row to its columns.
#pragma once

#include <polychrome/core/array.hpp>

namespace polychrome {

/// The lengths of CSR rows.
struct RowLengths {
  const Offset* offsets;

  KOKKOS_FORCEINLINE_FUNCTION Offset operator()(Index row) const {
    return offsets[row + 1] - offsets[row];
  }
};

/// An entry whose column is no_index is no edge.
struct Graph {
  ConstArray<Offset> offsets;
  ConstArray<Index> columns;

  Index rows() const { return length(offsets) > 0 ? length(offsets) - 1 : 0; }
  Offset entries() const { return static_cast<Offset>(columns.extent(0)); }
  RowLengths lengths() const { return {offsets.data()}; }

  /// Calls visit(entry) for this member's share of the entries of `row`.
  template <class Subgroup, class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_entry(Index row, const Subgroup& subgroup,
                                                  const Visit& visit) const {
    const Offset end = offsets(row + 1);
    for (Offset entry = offsets(row) + subgroup.member(); entry < end; entry += subgroup.size()) {
      visit(entry);
    }
  }

  /// Calls visit(column) for those of them that are off the diagonal.
  template <class Subgroup, class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_neighbour(Index row, const Subgroup& subgroup,
                                                      const Visit& visit) const {
    for_each_entry(row, subgroup, [&](Offset entry) {
      const Index column = columns(entry);
      if (column != row && column != no_index) visit(column);
    });
  }

  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_neighbour(Index row, const Visit& visit) const {
    for_each_neighbour(row, OneThread{}, visit);
  }

  struct OneThread {
    KOKKOS_FORCEINLINE_FUNCTION int member() const { return 0; }
    KOKKOS_FORCEINLINE_FUNCTION int size() const { return 1; }
  };
};

}  // namespace polychrome
