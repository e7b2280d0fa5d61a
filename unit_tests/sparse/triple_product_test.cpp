#include <polychrome/sparse/spgemm/triple_product.hpp>

#include "support/entries.hpp"

namespace polychrome::test {
namespace {

template <class Scalar>
Scalar scalar_of(Number value) {
  return from_parts<Scalar>(value.real(), value.imag());
}

template <class Scalar>
Csr<Scalar> rows_of(const Entries& matrix) {
  std::vector<std::vector<Entry>> by_row(matrix.rows);
  for (const Entry& entry : matrix.list) by_row[entry.row].push_back(entry);
  std::vector<Offset> offsets{0};
  std::vector<Index> columns;
  std::vector<Scalar> values;
  for (const auto& row : by_row) {
    for (const Entry& entry : row) {
      columns.push_back(entry.column);
      values.push_back(scalar_of<Scalar>(entry.value));
    }
    offsets.push_back(static_cast<Offset>(columns.size()));
  }
  return {on_device(offsets), on_device(columns), on_device(values)};
}

/// Rows of up to `width` entries that are not zero, which are also added to `listed`.
template <class Value>
EvenRows<Value> random_even_rows(Entries& listed, int width, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<Index> columns(static_cast<std::size_t>(listed.rows) * width, no_index);
  std::vector<Value> values(columns.size());
  for (int row = 0, first = 0; row < listed.rows; ++row, first += width) {
    const auto used = static_cast<int>(random() % (width + 1));
    for (int i = 0; used > 0 && i < width; ++i) {
      columns[first + i] =
          i < used ? static_cast<Index>(random() % listed.columns) : columns[first];
      if (i >= used) continue;
      const Number value(i % 2 == 0 ? 2 : -1, is_complex<Value> ? 1 : 0);
      values[first + i] = scalar_of<Value>(value);
      listed.list.push_back({row, columns[first + i], value});
    }
  }
  return {width, on_device(columns), on_device(values), 3};
}

template <class Scalar>
void expect_product(const Csr<Scalar>& actual, const Entries& expected) {
  const auto offsets = on_host(actual.offsets);
  const auto columns = on_host(actual.columns);
  const auto values = on_host(actual.values);
  ASSERT_EQ(actual.rows(), expected.rows);
  Sums sums;
  for (Index row = 0; row < actual.rows(); ++row) {
    for (Offset k = offsets[row]; k < offsets[row + 1]; ++k)
      sums[{row, columns[k]}] = Number(real_part(values[k]), imaginary_part(values[k]));
  }
  EXPECT_EQ(sums.size(), columns.size());
  Sums exact;
  for (const auto& [row, column, value] : expected.list) exact[{row, column}] = value;
  EXPECT_TRUE(sums == exact);
}

template <class Scalar>
class TripleProducts : public testing::Test {};
TYPED_TEST_SUITE(TripleProducts, Scalars);

TYPED_TEST(TripleProducts, MatchPlainProductsOfRandomMatrices) {
  using Scalar = TypeParam;
  for (unsigned seed = 1; seed <= 6; ++seed) {
    const int size = 1 + 60 * static_cast<int>(seed - 1);
    const Entries left = random_entries<Scalar>(size / 3 + 1, size, 3 * size, seed);
    const Entries middle = random_entries<Scalar>(size, size + 5, size * seed * 2, seed + 10);
    Entries right{size + 5, size / 2 + 1};
    TripleProduct<Scalar> product{rows_of<Single<Scalar>>(left), rows_of<Scalar>(middle), size + 5};
    expect_product(product.compute({}), left * middle);
    product.right = random_even_rows<Single<Scalar>>(right, seed % 2 == 0 ? 4 : 8, seed);
    product.right_columns = right.columns;
    expect_product(product.compute({}), left * middle * right);
  }
}

TEST(TripleProduct, TakesRowsFarLongerThanItsSampleForetold) {
  constexpr int size = 70'000;
  Entries left = random_entries(300, size, 300, 1);
  Entries middle = random_entries(size, size, size, 2);
  for (int i = 0; i < size; i += 2) {
    left.list.push_back({1, i, 1});
    middle.list.push_back({7, i, -2});
  }
  left.list.push_back({2, 7, 3});
  Entries right{size, size};
  const TripleProduct<double> product{rows_of<float>(left), rows_of<double>(middle), size,
                                      random_even_rows<float>(right, 4, 3), size};
  const auto result = product.compute({});
  expect_product(result, left * middle * right);
  EXPECT_EQ(on_host(product.compute({}).columns), on_host(result.columns));
}

}  // namespace
}  // namespace polychrome::test
