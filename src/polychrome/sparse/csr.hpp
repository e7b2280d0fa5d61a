// Compressed sparse rows on the device. Columns may be unsorted; repeated entries add up; an entry
// whose column is no_index is not part of the matrix.
#pragma once

#include <polychrome/core/graph.hpp>

namespace polychrome {

template <class Scalar, class Column = Index>
struct Csr {
  ConstArray<Offset> offsets;
  ConstArray<Column> columns;
  ConstArray<Scalar> values;

  Index rows() const { return length(offsets) > 0 ? length(offsets) - 1 : 0; }
  Offset entries() const { return static_cast<Offset>(columns.extent(0)); }
  Graph graph() const { return {offsets, columns}; }
};

}  // namespace polychrome
