// A row for each column, such that the product of the matched entries is largest, and the scaling
// that goes with it (Olschowka and Neumaier, 1996; Duff and Koster, 2001).
#pragma once

#include <vector>

#include <polychrome/io/host_matrix.hpp>

namespace polychrome::factor {

struct Matching {
  /// The row of each column. If no matching is complete, the rows and columns left over are paired.
  std::vector<Index> rows;
  /// The first row left over, which shows that the matrix is singular, or no_index.
  Index unmatched_row = no_index;
  /// Multiplied by the exponentials of these, matched entries are 1 and no entry is larger.
  std::vector<double> row_logs;
  std::vector<double> column_logs;
};

/// `magnitudes` is square. Its zeros count as no entry.
Matching match_largest_product(io::HostCsr<double> magnitudes);

}  // namespace polychrome::factor
