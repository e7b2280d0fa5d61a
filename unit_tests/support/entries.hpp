// Matrices of any shape and scalar type as plain lists of entries, to give and to read back.
#pragma once

#include <complex>
#include <map>
#include <random>

#include <polychrome/linalg/host_input.hpp>

#include "support/fixtures.hpp"

namespace polychrome::test {

using Number = std::complex<double>;

struct Entry {
  int row;
  int column;
  Number value;
};

/// The sum of the entries at each row and column that has any.
using Sums = std::map<std::pair<int, int>, Number>;

/// The first of `count` rows that this rank owns, or that the rank `later` ranks on does.
inline int first_owned(int count, int later = 0) {
  return serial::uneven_starts(count, world().size())[world().rank() + later];
}

inline int owned(int count) {
  return first_owned(count, 1) - first_owned(count);
}

/// A whole matrix, whose entries come in any order and may repeat.
struct Entries {
  int rows = 0;
  int columns = 0;
  std::vector<Entry> list = {};

  std::vector<Entry> own() const {
    const int first = first_owned(rows);
    const int end = first_owned(rows, 1);
    std::vector<Entry> mine;
    for (const Entry& entry : list) {
      if (entry.row >= first && entry.row < end) mine.push_back(entry);
    }
    return mine;
  }

  Sums own_sums() const {
    Sums sums;
    for (const auto& [row, column, value] : own()) sums[{row, column}] += value;
    return sums;
  }

  template <class Scalar>
  std::vector<Scalar> own_values() const {
    std::vector<Scalar> values;
    for (const Entry& entry : own()) {
      values.push_back(from_parts<Scalar>(entry.value.real(), entry.value.imag()));
    }
    return values;
  }

  template <class Scalar = double>
  Matrix<Scalar> spread(int base = 0) const {
    std::vector<int> own_rows;
    std::vector<int> own_columns;
    for (const Entry& entry : own()) {
      own_rows.push_back(entry.row + base);
      own_columns.push_back(entry.column + base);
    }
    const auto values = own_values<Scalar>();
    return matrix_from_host(
        world(),
        HostCooArrays<Scalar, int>{owned(rows), static_cast<Offset>(values.size()), own_rows.data(),
                                   own_columns.data(), values.data(), base, owned(columns)});
  }

  Entries adjoint() const {
    Entries result{columns, rows};
    for (const auto& [row, column, value] : list)
      result.list.push_back({column, row, std::conj(value)});
    return result;
  }

  Entries operator*(const Entries& right) const {
    std::vector<std::vector<Entry>> by_row(right.rows);
    for (const Entry& entry : right.list) by_row[entry.row].push_back(entry);
    Sums sums;
    for (const auto& [row, middle, value] : list) {
      for (const Entry& entry : by_row[middle]) sums[{row, entry.column}] += value * entry.value;
    }
    Entries result{rows, right.columns};
    for (const auto& [place, value] : sums)
      result.list.push_back({place.first, place.second, value});
    return result;
  }
};

/// Small whole values, so that sums and products are exact in every scalar type.
template <class Scalar = double>
Entries random_entries(int rows, int columns, int count, unsigned seed) {
  std::mt19937 random(seed);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  Entries result{rows, columns};
  for (int k = 0; k < count; ++k) {
    result.list.push_back({below(rows), below(columns),
                           Number{below(9) - 4.0, is_complex<Scalar> ? below(9) - 4.0 : 0.0}});
  }
  return result;
}

/// This rank's entries, as the matrix holds them.
template <class Scalar>
Sums sums_of(const Matrix<Scalar>& matrix) {
  Sums sums;
  const auto add = [&](const Csr<Scalar>& block, const std::vector<Index>& rows,
                       const std::vector<GlobalIndex>& global_columns) {
    const auto offsets = on_host(block.offsets);
    const auto columns = on_host(block.columns);
    const auto values = on_host(block.values);
    for (Index i = 0; i < block.rows(); ++i) {
      for (Offset k = offsets[i]; k < offsets[i + 1]; ++k) {
        if (columns[k] == no_index) continue;
        sums[{matrix.partition().first_row() + rows.at(i), global_columns.at(columns[k])}] +=
            Number(real_part(values[k]), imaginary_part(values[k]));
      }
    }
  };
  std::vector<GlobalIndex> own_columns(matrix.columns());
  std::iota(own_columns.begin(), own_columns.end(), matrix.column_partition().first_row());
  add(matrix.own(), serial::natural_order(matrix.rows()), own_columns);
  add(matrix.external().entries, on_host(matrix.external().rows), on_host(matrix.halo().slot_rows));
  return sums;
}

using Scalars = testing::Types<float, double, Kokkos::complex<float>, Kokkos::complex<double>>;

}  // namespace polychrome::test
