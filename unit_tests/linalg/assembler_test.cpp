#include <polychrome/linalg/assembly_terms.hpp>

#include "support/entries.hpp"

namespace polychrome::test {
namespace {

/// Every rank draws every rank's contributions, and so knows the whole sum.
template <class Scalar>
struct Contributions {
  Contributions(int size, int count, int base, unsigned seed) : whole{size, size} {
    for (int rank = 0; rank < world().size(); ++rank) {
      // The second rank contributes nothing.
      const int drawn = rank == 1 ? 0 : count;
      int k = 0;
      for (const Entry& entry : random_entries<Scalar>(size, size, drawn, seed + rank).list) {
        const bool skips_row = ++k % 7 == 0;
        const bool skips_column = k % 11 == 0;
        if (!skips_row) row_sums[entry.row] += entry.value;
        if (!skips_row && !skips_column) whole.list.push_back(entry);
        if (rank != world().rank()) continue;
        rows.push_back(skips_row ? -k : entry.row + base);
        columns.push_back(skips_column ? -1 : entry.column + base);
        values.push_back(from_parts<Scalar>(entry.value.real(), entry.value.imag()));
      }
    }
  }

  Entries whole;
  std::map<int, Number> row_sums;
  std::vector<int> rows;
  std::vector<std::int64_t> columns;
  std::vector<Scalar> values;
};

template <class Scalar>
Array<Scalar> poisoned(Index count) {
  return on_device(std::vector<Scalar>(count, from_parts<Scalar>(std::nan(""), 0.0)));
}

template <class Scalar>
class AssemblyAcrossRanks : public testing::Test {};
TYPED_TEST_SUITE(AssemblyAcrossRanks, Scalars, );

constexpr std::pair<int, int> sizes_and_counts[] = {
    {1, 0}, {1, 300}, {5, 3}, {40, 900}, {700, 4000}};

TYPED_TEST(AssemblyAcrossRanks, AMatrixIsTheSumOfAllRanksEntries) {
  for (const auto& [size, count] : sizes_and_counts) {
    const int base = size % 2;
    const Contributions<TypeParam> given(size, count, base, size);
    const MatrixAssembler<TypeParam> assembler(world(), owned(size), on_device(given.rows),
                                               on_device(given.columns), {}, base);
    const Sums expected = given.whole.own_sums();
    ASSERT_EQ(assembler.entries(), static_cast<Index>(expected.size()));
    const auto values = on_device(given.values);
    const auto sums = poisoned<TypeParam>(assembler.entries());
    EXPECT_EQ(allocations_during([&] { assembler.assemble(values, sums); }).count, 0U);
    EXPECT_EQ(sums_of(assembler.matrix(sums)), expected);
    // The sums go row by row, with ascending columns.
    auto entry = expected.begin();
    for (const TypeParam& sum : on_host(sums)) {
      EXPECT_EQ(Number(real_part(sum), imaginary_part(sum)), entry++->second);
    }
  }
}

TYPED_TEST(AssemblyAcrossRanks, AVectorIsSummedOnItsOwnersAndComesBack) {
  for (const auto& [size, count] : sizes_and_counts) {
    const int base = size % 2;
    Contributions<TypeParam> given(size, count, base, size);
    const auto sum_in = [&](int row) {
      return from_parts<TypeParam>(given.row_sums[row].real(), given.row_sums[row].imag());
    };
    const VectorAssembler<TypeParam> assembler(world(), owned(size), on_device(given.rows), {},
                                               base);
    const auto sums = poisoned<TypeParam>(owned(size));
    assembler.assemble(on_device(given.values), sums);
    std::vector<TypeParam> expected;
    for (int row = first_owned(size); row < first_owned(size, 1); ++row)
      expected.push_back(sum_in(row));
    EXPECT_EQ(on_host(sums), expected);

    const auto gathered = poisoned<TypeParam>(assembler.contributions());
    assembler.gather(sums, gathered);
    expected.clear();
    for (const int row : given.rows)
      expected.push_back(row < 0 ? TypeParam{0} : sum_in(row - base));
    EXPECT_EQ(on_host(gathered), expected);
  }
}

// Most slices of a regular mesh share their shapes, but not those beside a held node. The ranks'
// elements do not match their rows, and one more entry takes a term from every element.
TYPED_TEST(AssemblyAcrossRanks, ARegularMeshWithFlawsAndALongSum) {
  constexpr int side = 50;
  constexpr int size = side * side;
  const auto is_held = [](int node) { return node % 601 == 300; };
  Entries whole{size, size};
  std::vector<int> rows;
  std::vector<int> columns;
  std::vector<TypeParam> values;
  for (int element = 0; element < size - side; ++element) {
    if (element % side == side - 1) continue;
    const auto node = [&](int corner) { return element + corner % 2 + corner / 2 * side; };
    for (int k = 0; k <= 16; ++k) {
      const int row = k < 16 ? node(k / 4) : size / 2;
      const int column = k < 16 ? node(k % 4) : 0;
      const double value = (element * 17 + k) % 1009;
      if (!is_held(row)) whole.list.push_back({row, column, value});
      if (element / 700 % world().size() != world().rank()) continue;
      rows.push_back(is_held(row) ? -1 : row);
      columns.push_back(column);
      values.push_back(from_parts<TypeParam>(value, 0.0));
    }
  }
  const MatrixAssembler<TypeParam> assembler(world(), owned(size), on_device(rows),
                                             on_device(columns));
  const auto sums = poisoned<TypeParam>(assembler.entries());
  assembler.assemble(on_device(values), sums);
  EXPECT_EQ(sums_of(assembler.matrix(sums)), whole.own_sums());
}

TEST(Assembler, AddsARanksTermsInTheirGivenOrder) {
  constexpr int size = 300;
  std::mt19937 random(1);
  std::vector<int> indices;
  std::vector<double> values;
  std::vector<double> expected(size);
  for (int k = 0; k < 40 * size; ++k) {
    indices.push_back(static_cast<int>(random() % size));
    values.push_back(std::normal_distribution<double>()(random));
    expected[indices.back()] += values.back();
  }
  const auto diagonal = on_device(indices);
  const auto sums = poisoned<double>(size);
  MatrixAssembler<double>(Communicator(), size, diagonal, diagonal)
      .assemble(on_device(values), sums);
  EXPECT_EQ(on_host(sums), expected);
}

TEST(Assembler, KeepsOneShapeForSlicesThatAreAlike) {
  constexpr int sums = 100 * SlicedTerms::width;
  std::vector<Index> offsets{0};
  std::vector<Index> contributions;
  for (Index sum = 0; sum < sums; ++sum) {
    contributions.insert(contributions.end(), {sum, sums + sum});
    offsets.push_back(2 * sum + 2);
  }
  contributions[sums + 1] = 2 * sums;
  const SlicedTerms sliced({}, {on_device(offsets), on_device(contributions)});
  EXPECT_EQ(length(sliced.shapes.contributions), 2 * (2 * SlicedTerms::width));
}

TEST(AssemblerAcrossRanks, OneRanksBadInputIsNamedOnAll) {
  const bool is_last = world().rank() + 1 == world().size();
  const auto with = [&](int bad) { return on_device<int>({1, is_last ? bad : 1}); };
  const auto matrix = [&](int row, int column, int base) {
    return MatrixAssembler<double>(world(), owned(9), with(row), with(column), {}, base);
  };
  EXPECT_TRUE(refuses([&] { matrix(9, 0, 0); }, "Contribution 1 is in row 9, but there are 9"));
  EXPECT_TRUE(refuses([&] { matrix(1, 0, 1); }, "Contribution 2 is in column 0"));
  EXPECT_TRUE(refuses([&] { matrix(1, 1, 2); }, "base"));
  EXPECT_TRUE(
      refuses([&] { MatrixAssembler<double>(world(), owned(9), with(1), on_device<int>({1})); },
              "1 column indices but 2 row indices"));

  const VectorAssembler<double> vector(world(), owned(9), with(1));
  const auto sums = poisoned<double>(owned(9));
  EXPECT_TRUE(refuses([&] { vector.assemble(poisoned<double>(is_last ? 3 : 2), sums); },
                      "3 values for 2 contributions"));
  EXPECT_TRUE(
      refuses([&] { vector.gather(poisoned<double>(10), poisoned<double>(2)); }, "10 elements"));
  const MatrixAssembler<double> one = matrix(1, 1, 1);
  EXPECT_TRUE(refuses([&] { one.matrix(poisoned<double>(one.entries())); }, "Row 1 has"));
}

}  // namespace
}  // namespace polychrome::test
