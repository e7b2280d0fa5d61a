#ifdef POLYCHROME_HAVE_KOKKOS_KERNELS
#include <KokkosSparse_CrsMatrix.hpp>
#endif

#include <algorithm>
#include <limits>
#include <numeric>

#include <polychrome/linalg/dense_inverse.hpp>
#include <polychrome/linalg/matrix_product.hpp>
#include <polychrome/linalg/transfer.hpp>
#include <polychrome/linalg/transposition.hpp>

#include "support/entries.hpp"

namespace polychrome::test {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// This rank's rows as CSR arrays on the host.
template <class OffsetType, class Column>
struct Rows {
  explicit Rows(const Entries& whole, int base = 0) : offsets{static_cast<OffsetType>(base)} {
    const auto mine = whole.own();
    for (int row = first_owned(whole.rows); row < first_owned(whole.rows, 1); ++row) {
      for (const Entry& entry : mine) {
        if (entry.row != row) continue;
        columns.push_back(entry.column + base);
        values.push_back(entry.value.real());
      }
      offsets.push_back(static_cast<OffsetType>(columns.size() + base));
    }
  }

  std::vector<OffsetType> offsets;
  std::vector<Column> columns;
  std::vector<double> values;
};

template <class OffsetType, class Column>
void expect_reads_views(const Entries& whole) {
  for (const int base : {0, 1}) {
    const Rows<OffsetType, Column> rows(whole, base);
    // The Views are temporaries, so the matrix alone keeps them alive.
    const Matrix<double> matrix(world(), on_device(rows.offsets), on_device(rows.columns),
                                on_device(rows.values), Execution(), {base, owned(whole.columns)});
    EXPECT_EQ(sums_of(matrix), whole.own_sums());
  }
}

template <class Integer>
Matrix<double> from_host(const Rows<Integer, Integer>& rows, int base) {
  return matrix_from_host(
      world(), HostCsrArrays<double, Integer>{static_cast<Index>(rows.offsets.size() - 1),
                                              rows.offsets.data(), rows.columns.data(),
                                              rows.values.data(), base});
}

Entries identity(int size) {
  Entries result{size, size};
  for (int row = 0; row < size; ++row) result.list.push_back({row, row, 1});
  return result;
}

TEST(MatrixInputAcrossRanks, TakesEveryWidthOfInteger) {
  const Entries whole = random_entries(30, 45, 200, 1);
  expect_reads_views<int, int>(whole);
  expect_reads_views<std::size_t, unsigned>(whole);
  expect_reads_views<unsigned, long long>(whole);
  expect_reads_views<Offset, std::uint64_t>(whole);
}

TEST(MatrixInputAcrossRanks, SharesTheCallersArrays) {
  using Unmanaged = Kokkos::MemoryTraits<Kokkos::Unmanaged>;
  const Rows<std::size_t, int> rows(random_entries(30, 30, 200, 2));
  const auto offsets = on_device(rows.offsets);
  const auto columns = on_device(rows.columns);
  const auto values = on_device(rows.values);
  const Matrix<double> matrix(world(), offsets,
                              Kokkos::View<const int*, Kokkos::LayoutLeft, Unmanaged>(columns),
                              Kokkos::View<double*, Unmanaged>(values));
  EXPECT_EQ(static_cast<const void*>(matrix.own().offsets.data()), offsets.data());
  EXPECT_EQ(matrix.own().values.data(), values.data());
  EXPECT_TRUE(world().size() > 1 || matrix.own().columns.data() == columns.data());
  EXPECT_EQ(on_host(columns), rows.columns);
}

#ifdef POLYCHROME_HAVE_KOKKOS_KERNELS
TEST(MatrixInputAcrossRanks, TakesACrsMatrix) {
  using Crs = KokkosSparse::CrsMatrix<double, int, Execution::device_type, void, std::size_t>;
  const Entries whole = random_entries(30, 30, 200, 3);
  const Rows<std::size_t, int> rows(whole);
  const auto crs_with = [&](int columns) {
    return Crs("test::crs", owned(30), columns, rows.values.size(), on_device(rows.values),
               on_device(rows.offsets), on_device(rows.columns));
  };
  const Crs crs = crs_with(30);
#if POLYCHROME_ENABLE_MPI
  const auto matrix = world().size() > 1 ? Matrix<double>(MPI_COMM_WORLD, crs)
                                         : Matrix<double>(Communicator(), crs);
#else
  const Matrix<double> matrix(Communicator(), crs);
#endif
  EXPECT_EQ(sums_of(matrix), whole.own_sums());
  EXPECT_EQ(matrix.own().values.data(), crs.values.data());
  EXPECT_TRUE(refuses([&] { Matrix<double>(world(), crs_with(31), Execution(), owned(30)); },
                      "has 31 columns, but the ranks own 30"));
}
#endif

TEST(MatrixInputAcrossRanks, TakesHostRows) {
  const Entries whole = random_entries(30, 30, 200, 4);
  EXPECT_EQ(sums_of(from_host(Rows<int, int>(whole, 1), 1)), whole.own_sums());
  EXPECT_EQ(sums_of(from_host(Rows<Offset, Offset>(whole), 0)), whole.own_sums());
  EXPECT_EQ(matrix_from_host(world(), HostCsrArrays<double, int>()).rows(), 0);
}

TEST(MatrixInputAcrossRanks, TakesEntriesOnTheDeviceInAnyOrder) {
  Entries whole = random_entries(700, 700, 3000, 6);
  for (const bool is_by_row : {false, true}) {
    if (is_by_row) {
      std::sort(whole.list.begin(), whole.list.end(),
                [](const Entry& a, const Entry& b) { return a.row < b.row; });
    }
    std::vector<unsigned> rows;
    std::vector<Offset> columns;
    for (const Entry& entry : whole.own()) {
      rows.push_back(entry.row + 1);
      columns.push_back(entry.column + 1);
    }
    const auto make = [&] {
      return matrix_from_coo<double>(world(), owned(700), on_device(rows), on_device(columns),
                                     on_device(whole.own_values<double>()), Execution(), {1});
    };
    EXPECT_EQ(sums_of(make()), whole.own_sums());
    rows.push_back(1);
    EXPECT_TRUE(refuses(make, "row indices"));
  }
}

TEST(IndexReader, ExtendsTheSignOfSignedIntegersOnly) {
  const unsigned large[] = {4'000'000'000U};
  const int negative[] = {-2};
  EXPECT_EQ(IndexReader(large, 1)(0), 4'000'000'000);
  EXPECT_EQ(IndexReader(negative, 1)(0), -2);
  EXPECT_FALSE(IndexReader(large, 1).fits_index());
  EXPECT_TRUE(IndexReader(negative, 1).fits_index());
}

TEST(Transfer, BringsALargeArrayThereAndBack) {
  std::vector<int> numbers(9'000'001);
  std::iota(numbers.begin(), numbers.end(), 1);
  const auto array =
      upload(Execution(), "test::numbers", numbers.data(), static_cast<Offset>(numbers.size()));
  EXPECT_TRUE(on_host(array) == numbers);
  std::vector<int> back(numbers.size());
  copy_bytes(Execution(), array.data(), back.data(), bytes_of(array), Route::to_host);
  Execution().fence();
  EXPECT_TRUE(back == numbers);
}

TEST(MatrixInputAcrossRanks, MayBeEmptyInAnyWay) {
  for (const auto& [rows, columns] : {std::pair{0, 0}, {1, 0}, {0, 2}, {3, 3}}) {
    const auto matrix = Entries{rows, columns}.spread();
    EXPECT_EQ(matrix.partition().global_rows(), rows);
    EXPECT_EQ(matrix.column_partition().global_rows(), columns);
    EXPECT_EQ(matrix.is_hermitian(), rows == columns);
    EXPECT_EQ(matrix.with_values({}).entries(), 0);
    const auto adjoint = conjugate_transpose(matrix);
    const auto product = MatrixProduct(matrix.pattern(), adjoint.pattern())(matrix, adjoint);
    EXPECT_EQ(product.column_partition().global_rows(), rows);
    EXPECT_EQ(product.entries(), 0);
  }
}

TEST(MatrixInputAcrossRanks, NamesTheFaultyRowInTheCallersBase) {
  const auto with = [](const Entry& extra) {
    Entries whole = identity(20);
    whole.list.insert(whole.list.begin(), extra);
    return whole;
  };
  for (const int base : {0, 1}) {
    const auto row = message("Row ", 17 + base, " has ");
    EXPECT_TRUE(
        refuses([&] { with({17, 20, 1}).spread(base); }, message(row, "column ", 20 + base)));
    EXPECT_TRUE(
        refuses([&] { with({17, -1, 1}).spread(base); }, message(row, "column ", base - 1)));
    for (const Number bad : {Number(std::nan("")), Number(1, -infinity)}) {
      using Scalar = Kokkos::complex<float>;
      const auto values = on_device(with({17, 0, bad}).own_values<Scalar>());
      EXPECT_TRUE(refuses([&] { with({17, 0, bad}).spread<Scalar>(base); }, row + "a value"));
      EXPECT_TRUE(refuses([&] { with({17, 0, 1}).spread<Scalar>(base).with_values(values); },
                          row + "a value"));
    }
  }
}

TEST(MatrixInputAcrossRanks, RefusesBadHostArraysBeforeReadingPastThem) {
  const auto on_last_rank = [](const auto& arrays) {
    return [=] {
      const bool is_last = world().rank() == world().size() - 1;
      matrix_from_host(world(), is_last ? arrays : std::decay_t<decltype(arrays)>());
    };
  };
  using ByRow = HostCsrArrays<double, int>;
  using ByEntry = HostCooArrays<double, int>;
  const int ascending[] = {0, 1, 2};
  const int jagged[] = {1, 900, 3};
  const double values[] = {1, 1};
  EXPECT_TRUE(
      refuses(on_last_rank(ByRow{2, jagged, ascending, values, 1}), "decrease after row 2"));
  EXPECT_TRUE(refuses(on_last_rank(ByRow{2, jagged, ascending, values, 0}), "start at 1"));
  EXPECT_TRUE(refuses(on_last_rank(ByRow{2, ascending, nullptr, values}), "columns is null"));
  EXPECT_TRUE(refuses(on_last_rank(ByRow{-1}), "rows is negative"));
  EXPECT_TRUE(refuses(on_last_rank(ByRow{2, ascending, ascending, values, 2}), "0 or 1, not 2"));
  EXPECT_TRUE(
      refuses(on_last_rank(ByRow{2, ascending, ascending, values, 0, -3}), "columns, not -3"));
  EXPECT_TRUE(refuses(on_last_rank(ByEntry{2, 2, jagged, ascending, values}),
                      "Entry 1 is in row 900, but this rank owns rows 0 to 1"));
  EXPECT_TRUE(refuses([&] { identity(9).spread().with_values({}); }, "there are 0 values"));
}

template <class Scalar>
class MatrixValuesAcrossRanks : public testing::Test {};
TYPED_TEST_SUITE(MatrixValuesAcrossRanks, Scalars, );

TYPED_TEST(MatrixValuesAcrossRanks, AreReplacedInTheOrderGiven) {
  Entries whole = random_entries<TypeParam>(40, 25, 300, 5);
  const auto matrix = whole.spread<TypeParam>(1);
  const Sums before = whole.own_sums();
  for (Entry& entry : whole.list) entry.value += entry.row - 2 * entry.column;
  const auto changed = matrix.with_values(on_device(whole.own_values<TypeParam>()));
  EXPECT_EQ(sums_of(changed), whole.own_sums());
  EXPECT_EQ(sums_of(matrix), before);
  EXPECT_EQ(changed.pattern(), matrix.pattern());
}

TYPED_TEST(MatrixValuesAcrossRanks, AddUpOnTheDiagonal) {
  Entries whole = random_entries<TypeParam>(300, 300, 2000, 6);
  for (int k = 0; k < 1500; ++k) whole.list.push_back({k % 2 == 0 ? 7 : 299, k % 300, 1});
  whole.list.insert(whole.list.end(), 3, {7, 7, 2});
  Sums sums = whole.own_sums();
  int row = first_owned(300);
  for (const TypeParam& value : on_host(whole.spread<TypeParam>().diagonal())) {
    EXPECT_EQ(Number(real_part(value), imaginary_part(value)), (sums[{row, row}]));
    ++row;
  }
  EXPECT_EQ(row, first_owned(300, 1));
}

TYPED_TEST(MatrixValuesAcrossRanks, ShowSymmetryWhateverTheScale) {
  const auto scale = [](int row) { return std::pow(10.0, row / 50 * 3 - 9); };
  Entries whole{300, 300};
  for (int row = 0; row < 300; ++row) whole.list.push_back({row, row, row == 9 ? 1e30 : 1.0});
  // One triangle gives each value in two parts, which round differently.
  for (const auto& [row, near, value] : random_entries<TypeParam>(290, 10, 900, 7).list) {
    const int column = row + near + 1;
    const Number scaled = value / 7.0 * scale(row) * scale(column);
    whole.list.insert(whole.list.end(), {{row, column, 0.3 * scaled},
                                         {column, row, std::conj(scaled)},
                                         {row, column, 0.7 * scaled}});
  }
  const auto with = [&](const Entry& extra) {
    Entries changed = whole;
    changed.list.push_back(extra);
    return changed.spread<TypeParam>().is_hermitian();
  };
  EXPECT_TRUE(with({0, 299, 0}));
  EXPECT_FALSE(with({9, 10, 0.01 * scale(9) * scale(10)}));
  EXPECT_FALSE(with({299, 0, 0.01 * scale(0) * scale(0)}));
  EXPECT_EQ(with({20, 20, {0, 0.01}}), !is_complex<TypeParam>);
  const Entries cycle{3, 3, {{0, 1, 1}, {1, 2, 1}, {2, 0, 1}}};
  EXPECT_FALSE(cycle.spread<TypeParam>().is_hermitian());
  const Entries mirrored{2, 2, {{0, 1, {1, 1}}, {1, 0, {1, 1}}}};
  EXPECT_EQ(mirrored.spread<TypeParam>().is_hermitian(), !is_complex<TypeParam>);
}

TYPED_TEST(MatrixValuesAcrossRanks, FollowTransposesAndProducts) {
  for (const auto& [fine, coarse] : {std::pair{60, 25}, {3, 1}}) {
    Entries a = random_entries<TypeParam>(fine, fine, 4 * fine, 8);
    const Entries p = random_entries<TypeParam>(fine, coarse, 2 * fine, 9);
    const auto matrix = a.spread<TypeParam>();
    const auto prolongation = p.spread<TypeParam>();
    const auto restriction = conjugate_transpose(prolongation);
    EXPECT_EQ(sums_of(restriction), p.adjoint().own_sums());
    EXPECT_EQ(sums_of(conjugate_transpose(restriction)), p.own_sums());
    EXPECT_EQ(sums_of(MatrixProduct(prolongation.pattern(), restriction.pattern())(prolongation,
                                                                                   restriction)),
              (p * p.adjoint()).own_sums());

    const MatrixProduct inner(matrix.pattern(), prolongation.pattern());
    const MatrixProduct outer(restriction.pattern(), inner.pattern());
    for (int round = 0; round < 2; ++round) {
      const auto current = matrix.with_values(on_device(a.own_values<TypeParam>()));
      const auto product = outer(restriction, inner(current, prolongation));
      const Sums expected = (p.adjoint() * (a * p)).own_sums();
      EXPECT_EQ(sums_of(product), expected);
      EXPECT_EQ(product.entries(), static_cast<Offset>(expected.size()));
      for (Entry& entry : a.list) entry.value += entry.column % 3;
    }
  }
}

TEST(MatrixProductAcrossRanks, TakesVeryLongRows) {
  Entries left = random_entries(5, 3000, 20, 10);
  Entries right = random_entries(3000, 4000, 6000, 11);
  for (int k = 0; k < 3000; ++k) {
    left.list.push_back({3, k, 1});
    right.list.push_back({17, k * 7 % 4000, 2});
  }
  const auto a = left.spread();
  const auto b = right.spread();
  EXPECT_EQ(sums_of(MatrixProduct(a.pattern(), b.pattern())(a, b)), (left * right).own_sums());
  EXPECT_EQ(sums_of(conjugate_transpose(a)), left.adjoint().own_sums());
  EXPECT_TRUE(refuses([&] { MatrixProduct(b.pattern(), a.pattern()); }, "of the left factor"));
}

TEST(MatrixProductAcrossRanks, TakesRowsOfEveryLength) {
  for (const int width : {1, 3, 9, 40, 20000}) {
    // Sums have their columns in order and once each, which lets threads share a right-hand row.
    Entries left = random_entries(70, 40, width < 100 ? 70 * width : 100, 14);
    Entries diagonal{40, 40};
    for (int k = 0; k < 40; ++k) diagonal.list.push_back({k, k, 1});
    const Entries right = diagonal * random_entries(40, 9 * width, std::min(40 * width, 30000), 15);
    for (int k = 0; k < 40; ++k) left.list.push_back({69, k, 1});
    const auto a = left.spread();
    const auto b = right.spread();
    const auto product = MatrixProduct(a.pattern(), b.pattern())(a, b);
    EXPECT_EQ(sums_of(product), (left * right).own_sums()) << width;
  }
}

TEST(MatrixProduct, TakesManyShortRows) {
  constexpr int rows = 40000;
  std::vector<int> offsets(rows + 1);
  std::vector<int> columns;
  for (int row = 0; row < rows; ++row) {
    columns.push_back((row + 1) % rows);
    if (row % 2 == 0) columns.push_back(row);
    offsets[row + 1] = static_cast<int>(columns.size());
  }
  const Matrix<double> a(Communicator(), on_device(offsets), on_device(columns),
                         on_device(serial::Vector(columns.size(), 1)));
  std::vector<int> expected;
  for (int row = 0; row < rows; ++row) {
    if (row % 2 == 0) expected.push_back(row);
    expected.insert(expected.end(), {(row + 1) % rows, (row + 2) % rows});
    std::sort(expected.end() - (row % 2 == 0 ? 3 : 2), expected.end());
  }
  const auto square = MatrixProduct(a.pattern(), a.pattern())(a, a);
  EXPECT_TRUE(on_host(square.own().columns) == expected);
  EXPECT_TRUE(on_host(square.own().values) == serial::Vector(expected.size(), 1));
}

/// The largest entry of A X A - A, where X is the computed inverse.
template <class Scalar>
double inverse_error(const Entries& whole) {
  const auto a = whole.spread<Scalar>();
  const auto x = dense::inverse(a);
  const auto xa = MatrixProduct(x.pattern(), a.pattern())(x, a);
  Sums error = sums_of(MatrixProduct(a.pattern(), xa.pattern())(a, xa));
  for (const auto& [place, value] : whole.own_sums()) error[place] -= value;
  double largest = 0;
  for (const auto& [place, value] : error) {
    if (!(std::abs(value) <= largest)) largest = std::abs(value);
  }
  return largest;
}

TYPED_TEST(MatrixValuesAcrossRanks, AreInvertedEvenIfSingular) {
  const double tolerance = 1e4 * std::numeric_limits<Real<TypeParam>>::epsilon();
  Entries hollow = random_entries<TypeParam>(12, 12, 150, 12);
  for (Entry& entry : hollow.list) entry.value *= entry.row == entry.column ? 0 : 1;
  EXPECT_LT(inverse_error<TypeParam>(hollow), tolerance);
  const Entries thin = random_entries<TypeParam>(12, 5, 40, 13);
  EXPECT_LT(inverse_error<TypeParam>(thin * thin.adjoint()), tolerance);
}

TEST(DenseInverse, IsRightWhereSeveralTeamsShareAStep) {
  // The largest entry of each row lies off the diagonal, and the last row and column are empty.
  Entries whole = random_entries(150, 150, 600, 14);
  for (int row = 0; row < 150; ++row) whole.list.push_back({row, (row + 7) % 150, 20});
  whole.rows = whole.columns = 151;
  EXPECT_LT(inverse_error<double>(whole), 1e-9);
}

}  // namespace
}  // namespace polychrome::test
