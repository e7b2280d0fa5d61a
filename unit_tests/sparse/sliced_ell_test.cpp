#include <algorithm>
#include <random>

#include <polychrome/sparse/sell/sell_product.hpp>

#include "support/fixtures.hpp"

namespace polychrome::test {
namespace {

/// Reads the format as it is documented, and leaves out the padding.
serial::Matrix unpack(const SplitMatrix<double>& split, const Triangle& matrix) {
  const Index zero_column = split.positions();
  constexpr int width = tuning::slice_width;
  const auto offsets = on_host(matrix.slice_offsets);
  const auto columns = on_host(split.columns);
  const auto values = on_host(split.values);
  serial::Matrix rows(length(matrix.lengths));
  Offset entries = 0;
  for (Index row = 0; row < length(matrix.lengths); ++row) {
    const bool is_wide = offsets[row / width] % 2 == 1;
    if (is_wide && row % width > 0) continue;
    for (Offset k = offsets[row / width] / 2 * 2 + row % width;
         k < offsets[row / width + 1] / 2 * 2; k += is_wide ? 1 : width) {
      if (columns[k] == zero_column) {
        EXPECT_EQ(values[k], 0);
      } else {
        rows[row].emplace_back(columns[k], values[k]);
        ++entries;
      }
    }
  }
  EXPECT_EQ(count_entries(Execution(), matrix), entries);
  return rows;
}

serial::Matrix with_sorted_rows(serial::Matrix matrix) {
  for (auto& row : matrix) std::sort(row.begin(), row.end());
  return matrix;
}

serial::Vector product_of(const SplitMatrix<double>& split, const serial::Vector& x) {
  const VectorSpace<double> space(Execution(), RowPartition(world(), static_cast<Index>(x.size())),
                                  split.ordering.positions, split.positions());
  const auto y = space.make_vector();
  multiply(Execution(), split, space.to_ordered(on_device(x)), y);
  return on_host(space.to_natural(y));
}

TEST(SlicedEll, SplitsByPosition) {
  for (const auto& [name, matrix] : serial::samples()) {
    const Execution exec;
    const auto csr = whole_csr(matrix);
    const Ordering ordering = order_rows(exec, csr.graph(), RowOrder::colour);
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
    EXPECT_EQ(with_sorted_rows(unpack(split, split.lower)), with_sorted_rows(lower)) << name;
    EXPECT_EQ(with_sorted_rows(unpack(split, split.upper)), with_sorted_rows(upper)) << name;
    EXPECT_TRUE(are_close(on_host(split.diagonal), diagonal)) << name;
    const auto by_column = [](const auto& a, const auto& b) { return a.first < b.first; };
    for (const auto& row : unpack(split, split.lower))
      EXPECT_TRUE(std::is_sorted(row.begin(), row.end(), by_column)) << name;
    for (const auto& row : unpack(split, split.upper))
      EXPECT_TRUE(std::is_sorted(row.rbegin(), row.rend(), by_column)) << name;
  }
}

TEST(SlicedEll, VeryLongRowsDoNotPadTheOthers) {
  const auto csr = whole_csr(serial::with_hubs(20'000, 1));
  const auto entries = static_cast<std::size_t>(csr.entries());
  const auto split =
      split_matrix(Execution(), csr, order_rows(Execution(), csr.graph(), RowOrder::colour));
  EXPECT_LT(split.values.size(), 2 * entries);
  EXPECT_LT(to_sell(Execution(), csr, {}).values.size(), entries * 5 / 4);
}

TEST(SlicedEll, RowsOnDiagonalsStoreFewColumns) {
  const auto packed = to_sell(Execution(), whole_csr(serial::grid(301, 50)), {});
  EXPECT_LT(packed.pattern.columns.size(), packed.values.size() / 50);
}

/// Rows of uneven length, whose columns lie in three clusters that are over 2^16 apart. In one
/// stretch of rows they lie anywhere.
serial::Matrix clustered(int rows) {
  std::mt19937 random(7);
  serial::Matrix matrix(rows);
  for (int row = 0; row < rows; ++row) {
    matrix[row].emplace_back(row, 100);
    const int reach = row / 1000 == 3 ? rows : 500;
    for (auto k = row % 70'000 < 5000 ? 20 + random() % 10 : 0; k > 0; --k) {
      const auto column = (row + k % 3 * 70'000 + random() % reach) % rows;
      matrix[row].emplace_back(static_cast<int>(column), std::sin(random()));
    }
  }
  return matrix;
}

TEST(SlicedEll, ClusteredColumnsTakeSixteenBits) {
  const Execution exec;
  const auto whole = clustered(210'000);
  const auto csr = whole_csr(whole);
  const auto x = serial::random_vector(whole.size(), 2);
  const auto expected = serial::multiply(whole, x);

  const auto packed = to_sell(exec, csr, {}, ColumnStorage::narrow);
  EXPECT_GT(packed.pattern.spared_columns, length(packed.pattern.columns) / 5);
  const auto y = on_device(serial::Vector(whole.size()));
  multiply(exec, 1.0, packed, on_device(x), 0.0, y);
  EXPECT_TRUE(are_close(on_host(y), expected));

  const Ordering ordering = order_rows(exec, csr.graph(), RowOrder::colour);
  const auto split = split_matrix(exec, csr, ordering, {ColumnStorage::narrow});
  const auto forms = on_host(split.narrow.starts);
  EXPECT_GT(std::count(forms.begin(), forms.end(), NarrowColumns::compressed), 0);
  EXPECT_TRUE(are_close(product_of(split, x), expected));
}

TEST(SlicedEll, NarrowColumnsLeaveProductsAsTheyWere) {
  for (const auto& [name, matrix] : serial::samples()) {
    const auto x = serial::random_vector(matrix.size(), 3);
    const auto y = on_device(serial::Vector(matrix.size()));
    multiply(Execution(), 1.0, to_sell(Execution(), whole_csr(matrix), {}, ColumnStorage::narrow),
             on_device(x), 0.0, y);
    EXPECT_TRUE(are_close(on_host(y), serial::multiply(matrix, x))) << name;
  }
}

TEST(SlicedEll, RowsInRunsShareTheirColumns) {
  const auto whole = serial::grid(1001, 20);
  const auto csr = whole_csr(whole);
  const Ordering ordering = order_rows(Execution(), csr.graph(), RowOrder::colour);
  const auto split = split_matrix(Execution(), csr, ordering, {ColumnStorage::narrow});
  EXPECT_LT(
      column_bytes(Execution(), split.lower, 0, split.narrow),
      column_bytes(Execution(), split.lower, 0, {}) * 16 / std::min(tuning::slice_width + 12, 40));

  const auto x = serial::random_vector(whole.size(), 1);
  EXPECT_TRUE(are_close(product_of(split, x), serial::multiply(whole, x)));
}

}  // namespace
}  // namespace polychrome::test
