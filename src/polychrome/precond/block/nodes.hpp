// How the unknowns of a system gather into the nodes or cells of a mesh, from a sample of rows.
#pragma once

#include <polychrome/linalg/row_sample.hpp>

namespace polychrome {

inline constexpr int most_node_size = 8;

struct Nodes {
  /// The unknowns of each.
  int size = 1;
  /// Whether they are numbered field by field (x1, x2, ..., y1, y2, ...), and not node by node.
  bool is_by_field = false;
  GlobalIndex count = 0;
  /// Whether most rows have an entry for every unknown of each node that they touch.
  bool has_full_blocks = false;

  KOKKOS_INLINE_FUNCTION GlobalIndex node_of(GlobalIndex row) const {
    return is_by_field ? row % count : row / size;
  }
  KOKKOS_INLINE_FUNCTION int field_of(GlobalIndex row) const {
    return static_cast<int>(is_by_field ? row / count : row % size);
  }
  KOKKOS_INLINE_FUNCTION GlobalIndex row_of(GlobalIndex node, int field) const {
    return is_by_field ? field * count + node : node * size + field;
  }
};

/// Collective, as the next is. With a `size` of 0 the pattern tells that too.
Nodes find_nodes(const Pattern& pattern, int size = 0);

struct EllipticFields {
  /// The fields whose entries add up to nearly nothing in most rows, as a pressure's do.
  int count = 0;
  /// The one that comes nearest to that.
  int best = 0;
};

EllipticFields find_elliptic_fields(const Pattern& pattern, const RowSample& sample,
                                    const Nodes& nodes);

/// Collective. Nodes for multigrid to keep a constant for each field of. A line of a thin scalar
/// mesh has the pattern of one, but for full blocks, so without those every field must be elliptic.
Nodes find_displacements(const Pattern& pattern, const ValueReader& own_values,
                         const ValueReader& external_values, int size);

template <class Scalar>
Nodes find_displacements(const Matrix<Scalar>& matrix, int size = 0) {
  return find_displacements(*matrix.pattern(), ValueReader(matrix.own().values),
                            ValueReader(matrix.external().entries.values), size);
}

}  // namespace polychrome
