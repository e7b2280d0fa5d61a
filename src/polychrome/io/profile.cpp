#include <algorithm>
#include <cmath>

#include <polychrome/io/profile.hpp>

namespace polychrome::io {
namespace {

constexpr double rounding = 1e-12;

template <class Scalar>
bool agree(const Scalar& a, const Scalar& b) {
  return std::abs(a - b) <= rounding * std::abs(a);
}

template <class Scalar>
MatrixSymmetry symmetry_of(const HostCsr<Scalar>& matrix) {
  if (matrix.rows != matrix.column_count) return MatrixSymmetry::none;
  bool symmetric = true;
  bool hermitian = true;
  bool skew = true;
  bool pattern = true;
  for (Index row = 0; row < matrix.rows && (symmetric || hermitian || skew || pattern); ++row) {
    for (Offset entry = matrix.offsets[row]; entry < matrix.offsets[row + 1]; ++entry) {
      const auto stored = matrix.find(matrix.columns[entry], row);
      const Scalar mirrored = stored.value_or(Scalar{0});
      const Scalar& value = matrix.values[entry];
      symmetric = symmetric && agree(value, mirrored);
      hermitian = hermitian && agree(value, conjugate(mirrored));
      skew = skew && agree(value, -mirrored);
      pattern = pattern && stored.has_value();
    }
  }
  if (symmetric) return MatrixSymmetry::symmetric;
  if (hermitian) return MatrixSymmetry::hermitian;
  if (skew) return MatrixSymmetry::skew;
  return pattern ? MatrixSymmetry::pattern_only : MatrixSymmetry::none;
}

template <class Scalar>
MatrixProfile profile_rows(const HostCsr<Scalar>& matrix) {
  MatrixProfile profile;
  profile.rows = matrix.rows;
  profile.columns = matrix.column_count;
  profile.is_complex = std::is_same_v<Scalar, Complex>;
  profile.shortest_row = profile.entries = matrix.entries();
  profile.symmetry = symmetry_of(matrix);
  for (Index row = 0; row < matrix.rows; ++row) {
    double diagonal = 0;
    double rest = 0;
    for (Offset entry = matrix.offsets[row]; entry < matrix.offsets[row + 1]; ++entry) {
      const double size = std::abs(matrix.values[entry]);
      (matrix.columns[entry] == row ? diagonal : rest) += size;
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

}  // namespace

MatrixProfile profile_of(const HostMatrix& matrix) {
  return std::visit([](const auto& csr) { return profile_rows(csr); }, matrix);
}

}  // namespace polychrome::io
