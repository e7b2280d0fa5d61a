#include <algorithm>

#include "support/fixtures.hpp"

namespace polychrome::test {
namespace {

/// Reads the format as it is documented, and leaves out the padding.
serial::Matrix unpack(const SlicedEll<double>& matrix, Index zero_column) {
  constexpr int width = tuning::slice_width;
  const auto offsets = on_host(matrix.slice_offsets);
  const auto columns = on_host(matrix.columns);
  const auto values = on_host(matrix.values);
  serial::Matrix rows(matrix.padded_rows());
  Offset entries = 0;
  for (Index row = 0; row < matrix.padded_rows(); ++row) {
    for (Offset k = offsets[row / width] + row % width; k < offsets[row / width + 1]; k += width) {
      if (columns[k] == zero_column) {
        EXPECT_EQ(values[k], 0);
      } else {
        rows[row].emplace_back(columns[k], values[k]);
        ++entries;
      }
    }
  }
  EXPECT_EQ(matrix.entries, entries);
  return rows;
}

serial::Matrix with_sorted_rows(serial::Matrix matrix) {
  for (auto& row : matrix) std::sort(row.begin(), row.end());
  return matrix;
}

TEST(SlicedEll, HoldsEveryEntryInItsRow) {
  for (auto [name, matrix] : serial::samples()) {
    const auto columns = static_cast<Index>(matrix.size());
    const auto rows = unpack(to_sliced_ell(Execution(), whole_csr(matrix), columns), columns);
    matrix.resize(rows.size());
    EXPECT_EQ(rows, matrix) << name;
  }
}

TEST(SlicedEll, SplitsByPosition) {
  for (const auto& [name, matrix] : serial::samples()) {
    const Execution exec;
    const auto csr = whole_csr(matrix);
    const Ordering ordering = order_by_colour(exec, csr.graph(), colour_graph(exec, csr.graph()));
    const auto positions = on_host(ordering.positions);
    const Index size = length(ordering.rows);
    serial::Matrix lower(size);
    serial::Matrix upper(size);
    serial::Vector diagonal(size, 1);
    for (std::size_t row = 0; row < matrix.size(); ++row) {
      const Index at = positions[row];
      diagonal[at] = 0;
      for (const auto& [column, value] : matrix[row]) {
        if (positions[column] == at) diagonal[at] += value;
        if (positions[column] < at) lower[at].emplace_back(positions[column], value);
        if (positions[column] > at) upper[at].emplace_back(positions[column], value);
      }
    }
    const auto split = split_matrix(exec, csr, ordering);
    EXPECT_EQ(with_sorted_rows(unpack(split.lower, size)), with_sorted_rows(lower)) << name;
    EXPECT_EQ(with_sorted_rows(unpack(split.upper, size)), with_sorted_rows(upper)) << name;
    EXPECT_EQ(on_host(split.diagonal), diagonal) << name;
  }
}

}  // namespace
}  // namespace polychrome::test
