#include <algorithm>
#include <cmath>
#include <mutex>

#include <polychrome/io/blocks.hpp>
#include <polychrome/io/profile.hpp>

namespace polychrome::io {
namespace {

constexpr double rounding = 1e-12;

template <class Scalar>
bool agree(const Scalar& a, const Scalar& b) {
  return a == b || std::abs(a - b) <= rounding * std::min(std::abs(a), std::abs(b));
}

/// What the entries of some rows allow. Only those on and above the diagonal look for their mirror
/// images; a count then tells whether any below it were left over.
struct Evidence {
  bool symmetric = true;
  bool hermitian = true;
  bool skew = true;
  bool pattern = true;
  Offset unmatched_entries = 0;
  Offset unmatched_nonzeros = 0;

  bool allows_any() const { return symmetric || hermitian || skew || pattern; }

  void add(const Evidence& more) {
    symmetric &= more.symmetric;
    hermitian &= more.hermitian;
    skew &= more.skew;
    pattern &= more.pattern;
    unmatched_entries += more.unmatched_entries;
    unmatched_nonzeros += more.unmatched_nonzeros;
  }
};

template <class Scalar>
Evidence evidence_in(const HostCsr<Scalar>& matrix, Index first_row, Index end_row) {
  Evidence found;
  const auto count_unmatched = [&](const Scalar& value, int change) {
    found.unmatched_entries += change;
    found.unmatched_nonzeros += value != Scalar{0} ? change : 0;
  };
  for (Index row = first_row; row < end_row && found.allows_any(); ++row) {
    for (Offset entry = matrix.offsets[row]; entry < matrix.offsets[row + 1]; ++entry) {
      const Index column = matrix.columns[entry];
      const Scalar& value = matrix.values[entry];
      if (column < row) {
        count_unmatched(value, 1);
        continue;
      }
      const auto stored = column == row ? value : matrix.find(column, row);
      const Scalar mirrored = stored.value_or(Scalar{0});
      if (stored && column > row) count_unmatched(mirrored, -1);
      found.symmetric = found.symmetric && agree(value, mirrored);
      found.hermitian = found.hermitian && agree(value, conjugate(mirrored));
      found.skew = found.skew && agree(value, -mirrored);
      found.pattern = found.pattern && stored.has_value();
    }
  }
  return found;
}

template <class Scalar>
MatrixSymmetry symmetry_of(const HostCsr<Scalar>& matrix, const Sharing& sharing) {
  if (matrix.rows != matrix.column_count) return MatrixSymmetry::none;
  Evidence all;
  std::mutex mutex;
  for_each_run_of_rows(sharing, matrix.offsets, [&](Index first_row, Index end_row) {
    const Evidence found = evidence_in(matrix, first_row, end_row);
    const std::lock_guard lock(mutex);
    all.add(found);
  });
  if (all.unmatched_nonzeros == 0) {
    if (all.symmetric) return MatrixSymmetry::symmetric;
    if (all.hermitian) return MatrixSymmetry::hermitian;
    if (all.skew) return MatrixSymmetry::skew;
  }
  return all.pattern && all.unmatched_entries == 0 ? MatrixSymmetry::pattern_only
                                                   : MatrixSymmetry::none;
}

/// Only the counts and extremes.
template <class Scalar>
MatrixProfile profile_rows(const HostCsr<Scalar>& matrix, Index first_row, Index end_row) {
  MatrixProfile profile;
  profile.shortest_row = matrix.entries();
  for (Index row = first_row; row < end_row; ++row) {
    double diagonal = 0;
    double rest = 0;
    for (Offset entry = matrix.offsets[row]; entry < matrix.offsets[row + 1]; ++entry) {
      const double size = std::abs(matrix.values[entry]);
      const bool is_diagonal = matrix.columns[entry] == row;
      diagonal += is_diagonal ? size : 0;
      rest += is_diagonal ? 0 : size;
      profile.stored_zeros += size == 0 ? 1 : 0;
      profile.bandwidth = std::max(profile.bandwidth, std::abs(matrix.columns[entry] - row));
    }
    const Offset row_length = matrix.offsets[row + 1] - matrix.offsets[row];
    profile.shortest_row = std::min(profile.shortest_row, row_length);
    profile.longest_row = std::max(profile.longest_row, row_length);
    profile.zero_diagonals += diagonal == 0 && row < matrix.column_count ? 1 : 0;
    profile.dominant_rows += diagonal > 0 && diagonal >= rest * (1 - rounding) ? 1 : 0;
  }
  return profile;
}

template <class Scalar>
MatrixProfile profile_matrix(const HostCsr<Scalar>& matrix, const Sharing& sharing) {
  MatrixProfile profile;
  profile.rows = matrix.rows;
  profile.columns = matrix.column_count;
  profile.is_complex = std::is_same_v<Scalar, Complex>;
  profile.shortest_row = profile.entries = matrix.entries();
  profile.symmetry = symmetry_of(matrix, sharing);
  std::mutex mutex;
  for_each_run_of_rows(sharing, matrix.offsets, [&](Index first_row, Index end_row) {
    const MatrixProfile part = profile_rows(matrix, first_row, end_row);
    const std::lock_guard lock(mutex);
    profile.stored_zeros += part.stored_zeros;
    profile.shortest_row = std::min(profile.shortest_row, part.shortest_row);
    profile.longest_row = std::max(profile.longest_row, part.longest_row);
    profile.bandwidth = std::max(profile.bandwidth, part.bandwidth);
    profile.zero_diagonals += part.zero_diagonals;
    profile.dominant_rows += part.dominant_rows;
  });
  return profile;
}

}  // namespace

MatrixProfile profile_of(const HostMatrix& matrix, const Sharing& sharing) {
  return std::visit([&](const auto& csr) { return profile_matrix(csr, sharing); }, matrix);
}

}  // namespace polychrome::io
