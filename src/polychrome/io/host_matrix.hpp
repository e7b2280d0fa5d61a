// A whole sparse matrix in host memory, as files hold it.
#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <optional>
#include <variant>
#include <vector>

#include <polychrome/core/index.hpp>
#include <polychrome/io/sharing.hpp>

namespace polychrome::io {

using Complex = std::complex<double>;

inline double conjugate(double value) {
  return value;
}
inline Complex conjugate(const Complex& value) {
  return std::conj(value);
}

inline bool is_finite(const Complex& value) {
  return std::isfinite(value.real()) && std::isfinite(value.imag());
}

/// Each row's columns ascend, with no repeats.
template <class Scalar>
struct HostCsr {
  Index rows = 0;
  Index column_count = 0;
  std::vector<Offset> offsets{0};
  std::vector<Index> columns;
  std::vector<Scalar> values;

  Offset entries() const { return offsets.back(); }
  /// The entry at (row, column), if one is stored.
  std::optional<Scalar> find(Index row, Index column) const {
    const auto end = columns.begin() + offsets[row + 1];
    const auto found = std::lower_bound(columns.begin() + offsets[row], end, column);
    if (found == end || *found != column) return std::nullopt;
    return values[found - columns.begin()];
  }
  Index row_of(Offset entry) const {
    return static_cast<Index>(std::upper_bound(offsets.begin(), offsets.end(), entry) -
                              offsets.begin() - 1);
  }
};

using HostMatrix = std::variant<HostCsr<double>, HostCsr<Complex>>;
using HostVector = std::variant<std::vector<double>, std::vector<Complex>>;

/// Sorts each row by column, and adds up repeated entries in their given order.
template <class Scalar>
void tidy_rows(HostCsr<Scalar>& matrix, const Sharing& sharing = {});

/// Entries in any order, within range and counted from 0.
template <class Scalar>
struct HostCoo {
  std::vector<Index> rows;
  std::vector<Index> columns;
  std::vector<Scalar> values;

  void add(Index row, Index column, const Scalar& value) {
    rows.push_back(row);
    columns.push_back(column);
    values.push_back(value);
  }
};

/// What an entry off the diagonal says of the one across from it.
enum class Symmetry { general, symmetric, skew, hermitian };

template <class Scalar>
Scalar mirror_image(const Scalar& value, Symmetry symmetry) {
  if (symmetry == Symmetry::skew) return -value;
  return symmetry == Symmetry::hermitian ? conjugate(value) : value;
}

/// Repeated entries add up, in their given order. With a symmetry, each entry off the diagonal
/// also stands for its mirror image.
template <class Scalar>
HostCsr<Scalar> to_csr(Index rows, Index column_count, HostCoo<Scalar> entries,
                       Symmetry symmetry = Symmetry::general, const Sharing& sharing = {});

}  // namespace polychrome::io
