// The properties of a matrix that decide how it can be solved.
#pragma once

#include <polychrome/io/host_matrix.hpp>

namespace polychrome::io {

/// Values count as equal if they agree to 1e-12, and a missing entry counts as zero.
enum class MatrixSymmetry { symmetric, hermitian, skew, pattern_only, none };

struct MatrixProfile {
  Index rows = 0;
  Index columns = 0;
  bool is_complex = false;
  Offset entries = 0;
  Offset stored_zeros = 0;
  Offset shortest_row = 0;
  Offset longest_row = 0;
  /// The farthest that an entry is from the diagonal.
  Index bandwidth = 0;
  MatrixSymmetry symmetry = MatrixSymmetry::none;
  /// Missing ones included.
  Index zero_diagonals = 0;
  /// Rows whose diagonal is not zero, and at least as large as the rest of the row together.
  Index dominant_rows = 0;
};

MatrixProfile profile_of(const HostMatrix& matrix, const Sharing& sharing = {});

}  // namespace polychrome::io
