// Scaling and reordering that make a matrix fit to factor.
#pragma once

#include <vector>

#include <polychrome/io/host_matrix.hpp>

namespace polychrome::factor {

/// A row or a column of the given matrix, and what it is multiplied by.
struct Line {
  Index index;
  double scale;
};

struct Arrangement {
  /// By their places in the arranged matrix.
  std::vector<Line> rows;
  std::vector<Line> columns;
  /// A row that no order gives a diagonal entry, which shows the matrix singular, or no_index.
  Index unmatched_row = no_index;
};

/// Moves large entries to the diagonal, and scales so that none is much above 1.
template <class Value>
Arrangement balance(const io::HostCsr<Value>& matrix);

/// The lines at the places in `order`.
std::vector<Line> reordered(const std::vector<Line>& lines, const std::vector<Index>& order);
/// The same for rows and columns alike, which keeps the diagonal.
Arrangement reordered(const Arrangement& arrangement, const std::vector<Index>& order);

/// The arranged matrix, without stored zeros.
template <class Value>
io::HostCsr<Value> arrange(const io::HostCsr<Value>& matrix, const Arrangement& arrangement);

}  // namespace polychrome::factor
