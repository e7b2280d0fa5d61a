#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>

#include <polychrome/backend/sync_free_flag.hpp>
#include <polychrome/io/matrix_file.hpp>
#include <polychrome/primitives/faults.hpp>
#include <polychrome/primitives/triangular.hpp>

#include "support/entries.hpp"
#include "support/textbook_ilu0.hpp"

namespace polychrome::test {
namespace {

using primitives::Boost;
using primitives::Diagonal;
using primitives::PivotOf;
using primitives::TriangularAnalysis;
using Side = primitives::Triangle;
using Numbers = std::vector<Number>;

struct Widths {
  int base = 0;
  bool has_wide_offsets = false;
  bool has_wide_columns = false;
};

/// A matrix's pattern on the device, with each row's entries in their given order.
class DevicePattern {
 public:
  explicit DevicePattern(const serial::Matrix& matrix, const Widths& widths = {}) {
    std::vector<Offset> offsets{widths.base};
    std::vector<Offset> columns;
    for (const auto& row : matrix) {
      for (const auto& entry : row) columns.push_back(entry.first + widths.base);
      offsets.push_back(static_cast<Offset>(columns.size()) + widths.base);
    }
    const auto rows = static_cast<Offset>(matrix.size());
    csr = {rows, rows, place(offsets, widths.has_wide_offsets),
           place(columns, widths.has_wide_columns), widths.base};
  }

  primitives::ConstIndices place(const std::vector<Offset>& indices, bool is_wide) {
    if (is_wide) return wide_.emplace_back(on_device(indices));
    return narrow_.emplace_back(on_device(std::vector<Index>(indices.begin(), indices.end())));
  }

  primitives::CsrPattern csr;

 private:
  std::vector<Array<Index>> narrow_;
  std::vector<Array<Offset>> wide_;
};

template <class Scalar>
Array<Scalar> scalars_of(const Numbers& numbers) {
  std::vector<Scalar> values;
  for (const Number& number : numbers)
    values.push_back(from_parts<Scalar>(number.real(), number.imag()));
  return on_device(values);
}

template <class Scalar>
Numbers numbers_of(const Array<Scalar>& array) {
  Numbers numbers;
  for (const Scalar& value : on_host(array))
    numbers.emplace_back(real_part(value), imaginary_part(value));
  return numbers;
}

/// With `is_turned`, each gets a phase of its own.
Numbers values_of(const serial::Matrix& matrix, bool is_turned = false) {
  Numbers values;
  for (const auto& row : matrix) {
    for (const auto& [column, value] : row)
      values.push_back(value * std::polar(1.0, is_turned ? 0.1 * (column % 7) + value : 0));
  }
  return values;
}

SparseRows rows_of(const serial::Matrix& matrix, const Numbers& values) {
  SparseRows rows;
  auto value = values.begin();
  for (int row = 0; row < static_cast<int>(matrix.size()); ++row) {
    for (const auto& entry : matrix[row]) rows[row][entry.first] += *value++;
  }
  return rows;
}

Numbers flattened(const SparseRows& rows) {
  Numbers values;
  for (const auto& row : rows) {
    for (const auto& entry : row.second) values.push_back(entry.second);
  }
  return values;
}

serial::Matrix tidy(const serial::Matrix& matrix) {
  serial::Matrix result(matrix.size());
  for (const auto& [row, entries] : rows_of(matrix, values_of(matrix))) {
    for (const auto& [column, value] : entries) result[row].emplace_back(column, value.real());
  }
  return result;
}

/// alpha T^-1 b, by plain substitution.
Numbers substituted(const SparseRows& rows, Side side, Diagonal diagonal, Numbers x, Number alpha) {
  const auto size = static_cast<int>(x.size());
  for (int step = 0; step < size; ++step) {
    const int row = side == Side::lower ? step : size - 1 - step;
    x[row] *= alpha;
    for (const auto& [column, value] : rows.at(row)) {
      if (side == Side::lower ? column < row : column > row) x[row] -= value * x[column];
    }
    if (diagonal == Diagonal::stored) x[row] /= rows.at(row).at(row);
  }
  return x;
}

testing::AssertionResult agree(const Numbers& actual, const Numbers& expected, double tolerance) {
  const auto parts = [](const Numbers& numbers) {
    const auto* const first = reinterpret_cast<const double*>(numbers.data());
    return serial::Vector(first, first + 2 * numbers.size());
  };
  return are_close(parts(actual), parts(expected), tolerance);
}

/// Rows of 1, so that the solves with a unit diagonal stay bounded.
serial::Matrix scaled_by_diagonal(serial::Matrix matrix) {
  for (int row = 0; row < static_cast<int>(matrix.size()); ++row) {
    double diagonal = 0;
    for (const auto& [column, value] : matrix[row]) diagonal += column == row ? value : 0;
    for (auto& entry : matrix[row]) entry.second /= diagonal * (1 + 0.1 * (row % 3));
  }
  return matrix;
}

std::vector<serial::Sample> patterns() {
  std::vector<serial::Sample> all = serial::samples();
  all.push_back({"chain", serial::grid(700, 1)});
  all.push_back({"Laplacian", serial::grid(45, 31)});
  all.push_back({"clique", serial::clique(70)});
  const serial::Matrix hubs = serial::with_hubs(900, 3);
  all.push_back({"hubs", hubs});
  all.push_back({"shuffled hubs", serial::shuffled(hubs, 4)});
  return all;
}

template <class Scalar>
constexpr double tolerance = sizeof(Real<Scalar>) == sizeof(float) ? 2e-5 : 1e-13;

template <class Scalar>
void check_solves(TriangularAnalysis& analysis, const SparseRows& rows, const Array<Scalar>& values,
                  unsigned seed) {
  const serial::Vector real = serial::random_vector(rows.size(), seed);
  const Numbers b(real.begin(), real.end());
  const Number alpha(1.5, is_complex<Scalar> ? -0.5 : 0);
  for (const Side side : {Side::lower, Side::upper}) {
    for (const Diagonal diagonal : {Diagonal::stored, Diagonal::unit}) {
      const auto given = scalars_of<Scalar>(b);
      const auto x = ++seed % 3 == 0 ? given : scalars_of<Scalar>(Numbers(b.size(), NAN));
      analysis.solve<Scalar>(side, diagonal, values, given, x,
                             from_parts<Scalar>(alpha.real(), alpha.imag()));
      EXPECT_TRUE(
          agree(numbers_of(x), substituted(rows, side, diagonal, b, alpha), tolerance<Scalar>));
      EXPECT_EQ(analysis.zero_pivot(PivotOf::solve), -1);
    }
  }
}

template <class Scalar>
void check_factors_and_solves(const serial::Matrix& matrix, unsigned seed) {
  const DevicePattern pattern(matrix, {static_cast<int>(seed % 2), seed % 3 == 0, seed % 5 < 2});
  TriangularAnalysis analysis(Execution(), pattern.csr);
  const Numbers given = values_of(matrix, is_complex<Scalar>);
  SparseRows factors = rows_of(matrix, given);
  factor_ilu0(factors);
  // The analysis serves a second factorisation as it does the first.
  analysis.factor_ilu0(scalars_of<Scalar>(Numbers(given.size(), 0)));
  const auto values = scalars_of<Scalar>(given);
  analysis.factor_ilu0(values);
  EXPECT_TRUE(agree(numbers_of(values), flattened(factors), tolerance<Scalar>));
  EXPECT_EQ(analysis.zero_pivot(), -1);
  check_solves(analysis, factors, values, seed);
}

template <class Scalar>
class Triangular : public testing::Test {};
TYPED_TEST_SUITE(Triangular, Scalars);

TYPED_TEST(Triangular, FactorsAndSolvesAsTheTextbookDoes) {
  unsigned seed = sizeof(TypeParam);
  for (const auto& [name, matrix] : patterns()) {
    SCOPED_TRACE(name);
    check_factors_and_solves<TypeParam>(tidy(scaled_by_diagonal(matrix)), ++seed);
  }
}

TEST(TriangularSolve, TakesUnsortedAndRepeatedEntries) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    const serial::Matrix matrix = scaled_by_diagonal(serial::random_matrix(
        static_cast<int>(1 + 41 * seed), serial::Symmetry::unsymmetric, seed));
    const DevicePattern pattern(matrix, {static_cast<int>(seed % 2), false, seed % 3 == 0});
    TriangularAnalysis analysis(Execution(), pattern.csr, Side::upper);
    check_solves(analysis, rows_of(matrix, values_of(matrix)),
                 scalars_of<double>(values_of(matrix)), seed);
    check_factors_and_solves<double>(tidy(matrix), seed);
  }
}

// Wide levels bring in a CPU's threads, and whole warps of rows on a GPU.
TEST(TriangularSolve, WorksOnWideLevels) {
  check_factors_and_solves<double>(
      tidy(scaled_by_diagonal(serial::shuffled(serial::grid(150, 140), 1))), 2);
}

TEST(Ilu0InPlace, LTimesUIsAFilesMatrixOnItsPattern) {
  const auto path = std::filesystem::path(testing::TempDir()) / "polychrome_ilu0.mtx";
  std::ofstream(path) << "%%MatrixMarket matrix coordinate real symmetric\n5 5 11\n1 1 4e8\n2 2 5\n"
                         "3 3 6e-7\n4 4 7\n5 5 8\n2 1 -1e4\n4 1 2e4\n3 2 -1e-4\n4 2 1\n5 3 1e-4\n"
                         "5 4 -2\n";
  const auto file = std::get<io::HostCsr<double>>(io::read_matrix(path));
  std::filesystem::remove(path);
  const auto offsets = on_device(file.offsets);
  const auto columns = on_device(file.columns);
  const auto values = on_device(file.values);
  TriangularAnalysis(Execution(), {5, 5, offsets, columns}).factor_ilu0(values);

  double dense[5][5] = {};
  const auto factors = on_host(values);
  for (int row = 0; row < 5; ++row) {
    for (Offset k = file.offsets[row]; k < file.offsets[row + 1]; ++k)
      dense[row][file.columns[k]] = factors[k];
  }
  for (int row = 0; row < 5; ++row) {
    for (Offset k = file.offsets[row]; k < file.offsets[row + 1]; ++k) {
      const int column = file.columns[k];
      double sum = row <= column ? dense[row][column] : 0;
      for (int j = 0; j < row && j <= column; ++j) sum += dense[row][j] * dense[j][column];
      EXPECT_NEAR(sum / file.values[k], 1, 1e-14) << row << ", " << column;
    }
  }
}

/// Row 1 repeats row 0, and row 3 stores no diagonal.
serial::Matrix singular() {
  return {{{0, 49}, {1, 5}}, {{0, 49}, {1, 5}}, {{1, 1}, {2, 3}}, {{2, 1}}};
}

TEST(Ilu0InPlace, ReportsTheFirstZeroPivot) {
  for (const int base : {0, 1}) {
    const DevicePattern pattern(singular(), {base});
    TriangularAnalysis analysis(Execution(), pattern.csr);
    EXPECT_EQ(analysis.zero_pivot(), 3 + base);
    const auto values = scalars_of<double>(values_of(singular()));
    analysis.factor_ilu0(values);
    EXPECT_EQ(analysis.zero_pivot(), 1 + base);
    EXPECT_TRUE(are_close(on_host(values), {49, 5, 1, 0, 0, 3, 1.0 / 3}));

    const auto narrow = on_device<Index>({7});
    const auto wide = on_device<Offset>({7});
    const auto x = on_device<double>({1, 1, 1, 1});
    analysis.solve<double>(Side::lower, Diagonal::unit, values, x, x);
    analysis.zero_pivot(PivotOf::solve, narrow);
    analysis.zero_pivot(PivotOf::ilu0, wide);
    EXPECT_EQ(on_host(narrow).front(), -1);
    EXPECT_EQ(on_host(wide).front(), 1 + base);
    analysis.solve<double>(Side::upper, Diagonal::stored, values, x, x);
    EXPECT_EQ(analysis.zero_pivot(PivotOf::solve), 1 + base);
  }
}

TEST(Ilu0InPlace, BoostsTinyPivotsButNotMissingOnes) {
  const DevicePattern pattern(singular());
  TriangularAnalysis analysis(Execution(), pattern.csr);
  const auto values = scalars_of<double>(values_of(singular()));
  analysis.factor_ilu0<double>(values, Boost<double>{3, 0.5});
  EXPECT_TRUE(are_close(on_host(values), {49, 5, 1, 0.5, 2, 0.5, 2}));
  EXPECT_EQ(analysis.zero_pivot(), 3);
}

TEST(Ilu0InPlace, EndsWhateverNaNTheValuesHold) {
  const serial::Matrix matrix = tidy(serial::grid(9, 7));
  const DevicePattern pattern(matrix);
  TriangularAnalysis analysis(Execution(), pattern.csr);
  std::vector<double> pending(pattern.csr.entries());
  for (double& value : pending) mark_pending(&value);
  const auto values = on_device(pending);
  const auto x = on_device(std::vector<double>(pending.begin(), pending.begin() + 63));
  analysis.solve<double>(Side::lower, Diagonal::unit, values, x, x);
  analysis.factor_ilu0(values);
  EXPECT_TRUE(std::isnan(on_host(values).back()) && std::isnan(on_host(x).back()));
}

TEST(Ilu0InPlace, StaysWithinItsWorkspace) {
  const serial::Matrix matrix = tidy(serial::grid(13, 9));
  const DevicePattern pattern(matrix);
  const std::size_t bytes =
      TriangularAnalysis::workspace_bytes(pattern.csr.rows, pattern.csr.entries(), sizeof(double));
  const auto memory = on_device(std::vector<char>(bytes + 64, 'x'));
  TriangularAnalysis analysis(Execution(), pattern.csr);
  const auto values = scalars_of<double>(values_of(matrix));
  EXPECT_TRUE(refuses<primitives::ArgumentError>(
      [&] { analysis.factor_ilu0<double>(values, {}, {memory.data(), 4}); }, "has 4 bytes"));
  analysis.factor_ilu0<double>(values, {}, {memory.data(), bytes});
  SparseRows factors = rows_of(matrix, values_of(matrix));
  factor_ilu0(factors);
  EXPECT_TRUE(agree(numbers_of(values), flattened(factors), 1e-14));
  EXPECT_EQ(on_host(part(memory, static_cast<Offset>(bytes), 64)), std::vector<char>(64, 'x'));
}

TEST(Ilu0InPlace, TakesEmptyMatrices) {
  TriangularAnalysis none(Execution(), {});
  none.factor_ilu0<double>({});
  none.solve<double>(Side::upper, Diagonal::stored, {}, {}, {});
  EXPECT_EQ(none.zero_pivot(), -1);

  const DevicePattern pattern(serial::Matrix(3));
  TriangularAnalysis no_entries(Execution(), pattern.csr);
  no_entries.factor_ilu0<double>({});
  EXPECT_EQ(no_entries.zero_pivot(), 0);
  const auto x = on_device<double>({1, 2, 3});
  no_entries.solve<double>(Side::lower, Diagonal::unit, {}, x, x, 2);
  EXPECT_EQ(on_host(x), (std::vector<double>{2, 4, 6}));
}

TEST(Ilu0InPlace, NamesWhatIsWrongWithAPattern) {
  const auto fails = [](const std::vector<Offset>& offsets, const std::vector<Offset>& columns,
                        const std::string& text) {
    DevicePattern arrays({});
    const auto values = on_device(serial::Vector(columns.size(), 1));
    const primitives::CsrPattern pattern{3, 3, arrays.place(offsets, false),
                                         arrays.place(columns, true), 1};
    EXPECT_TRUE(refuses<Error>(
        [&] { TriangularAnalysis(Execution(), pattern).factor_ilu0(values); }, text));
    EXPECT_EQ(on_host(values), serial::Vector(columns.size(), 1));
  };
  fails({0, 1, 2, 3}, {1, 2, 3}, "offsets of row 1");
  fails({1, 3, 2, 4}, {1, 2, 3}, "offsets of row 2");
  fails({1, 2, 900000, 4}, {1, 2, 3}, "offsets of row 2");
  fails({1, 2, 3, 3}, {1, 2, 3}, "offsets of row 3");
  fails({1, 2, 3, 4}, {1, 0, 3}, "Row 2 has a column outside 1 to 3");
  fails({1, 2, 3, 4}, {1, 2, (Offset{1} << 32) + 3}, "Row 3 has a column outside");
  fails({1, 2, 4, 5}, {1, 2, 1, 3}, "but row 2");
  fails({1, 2, 3, 5}, {1, 2, 3, 3}, "but row 3");
}

}  // namespace
}  // namespace polychrome::test
