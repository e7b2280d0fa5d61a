#include <cmath>
#include <complex>
#include <map>
#include <ranges>

#include <polychrome/precond/factor/incomplete_factors.hpp>
#include <polychrome/precond/relaxation/gauss_seidel.hpp>

#include "support/fixtures.hpp"
#include "support/textbook_ilu0.hpp"

namespace polychrome::test {
namespace {

using HostComplex = std::complex<double>;

/// This rank's diagonal block, renumbered by position, with repeats added up.
using Block = SparseRows;

template <class Value>
Block block_of(const Spread& spread, const serial::Matrix& whole, const std::vector<int>& places,
               const Value& value_of) {
  const int first = spread.starts[world().rank()];
  const int end = spread.starts[world().rank() + 1];
  Block block;
  for (int row = first; row < end; ++row) {
    for (const auto& [column, value] : whole[row]) {
      if (column >= first && column < end)
        block[places[row - first]][places[column - first]] += value_of(value);
    }
  }
  return block;
}

std::vector<HostComplex> substitute(const Block& factors, const std::vector<int>& places,
                                    const serial::Vector& b) {
  std::map<int, HostComplex> x;
  for (std::size_t row = 0; row < b.size(); ++row) x[places[row]] = b[row];
  for (const auto& [i, row] : factors) {
    for (const auto& [k, value] : row) x[i] -= k < i ? value * x[k] : 0;
  }
  for (const auto& [i, row] : std::views::reverse(factors)) {
    for (const auto& [k, value] : row) x[i] -= k > i ? value * x[k] : 0;
    x[i] /= row.at(i);
  }
  std::vector<HostComplex> answer(b.size());
  for (std::size_t row = 0; row < b.size(); ++row) answer[row] = x[places[row]];
  return answer;
}

template <class Values>
serial::Vector parts_of(const Values& values) {
  serial::Vector parts;
  for (const auto& value : values) parts.insert(parts.end(), {value.real(), value.imag()});
  return parts;
}

template <class Scalar>
serial::Vector applied(const LinearOperator<Scalar>& preconditioner,
                       const OrderedMatrix<Scalar>& matrix, const serial::Vector& b) {
  std::vector<Scalar> given;
  for (const double value : b) given.push_back(scalar_cast<Scalar>(value));
  const auto z = matrix.make_vector();
  preconditioner.apply(matrix.to_ordered(on_device(given)), z);
  std::vector<HostComplex> answer;
  for (const Scalar& value : on_host(matrix.to_natural(z)))
    answer.emplace_back(real_part(value), imaginary_part(value));
  return parts_of(answer);
}

/// Sets up with the matrix's values doubled, and then gives it value_of(each).
template <class Scalar, class Value>
testing::AssertionResult matches_textbook(const serial::Matrix& whole, RowOrder order,
                                          Factorisation kind, const Value& value_of,
                                          Precision precision = Precision::full) {
  const Spread spread(whole);
  std::vector<Scalar> doubled;
  std::vector<Scalar> values;
  for (const double value : on_host(spread.matrix.own().values)) {
    doubled.push_back(scalar_cast<Scalar>(2 * value));
    values.push_back(from_parts<Scalar>(std::real(value_of(value)), std::imag(value_of(value))));
  }
  const Matrix<Scalar> first(spread.matrix.pattern(), on_device(doubled));
  OrderedMatrix<Scalar> ordered(first, order, {ColumnStorage::narrow, precision});
  IncompleteFactors<Scalar> factors(first, ordered, kind);
  const auto second = first.with_values(on_device(values));
  ordered.update_values(second);
  factors.update_values(second);

  const auto b = spread.own(serial::random_vector(whole.size(), 1));
  const auto places =
      order == RowOrder::natural ? serial::natural_order(b.size()) : on_host(ordered.positions());
  Block block = block_of(spread, whole, places, value_of);
  factor_ilu0(block);
  return are_close(
      applied(factors, ordered, b), parts_of(substitute(block, places, b)),
      precision == Precision::single ? 1e-6 : 1000 * std::numeric_limits<Real<Scalar>>::epsilon());
}

double unchanged(double value) {
  return value;
}

TEST(IncompleteFactorsAcrossRanks, MatchTheTextbookInBothOrders) {
  for (const auto& [name, whole] : serial::samples()) {
    for (const RowOrder order : {RowOrder::natural, RowOrder::colour}) {
      EXPECT_TRUE(matches_textbook<double>(whole, order, Factorisation::lu, unchanged)) << name;
    }
  }
}

TEST(IncompleteFactorsAcrossRanks, MatchTheTextbookInEachType) {
  const auto whole = serial::with_hubs(400, 3);
  const auto turned = [](double value) { return HostComplex(value, 0.3 * std::abs(value)); };
  const auto negated = [](double value) { return -value; };
  constexpr RowOrder order = RowOrder::colour;
  EXPECT_TRUE(matches_textbook<float>(whole, order, Factorisation::lu, unchanged));
  EXPECT_TRUE(matches_textbook<Kokkos::complex<float>>(whole, order, Factorisation::lu, turned));
  EXPECT_TRUE(matches_textbook<Kokkos::complex<double>>(whole, order, Factorisation::lu, turned));
  EXPECT_TRUE(matches_textbook<double>(whole, order, Factorisation::cholesky, negated));
  EXPECT_TRUE(
      matches_textbook<double>(whole, order, Factorisation::cholesky, negated, Precision::single));
  EXPECT_TRUE(matches_textbook<Kokkos::complex<double>>(whole, order, Factorisation::lu, turned,
                                                        Precision::single));
}

TEST(IncompleteFactorsAcrossRanks, MatchTheTextbookWhereRowsOfASliceNeedEachOther) {
  const auto turned = [](double value) { return HostComplex(value, 0.3 * std::abs(value)); };
  constexpr RowOrder order = RowOrder::natural;
  serial::Matrix with_wide_row = serial::grid(900, 1);
  for (int column = 0; column < 900; column += 2) with_wide_row[601].emplace_back(column, 1e-3);
  for (const auto& whole : {serial::grid(3, 500), with_wide_row}) {
    EXPECT_TRUE(Spread(whole).by_level().own().ordering.is_serial || world().size() > 1);
    EXPECT_TRUE(matches_textbook<float>(whole, order, Factorisation::lu, unchanged));
    EXPECT_TRUE(
        matches_textbook<double>(whole, order, Factorisation::lu, unchanged, Precision::single));
    EXPECT_TRUE(matches_textbook<Kokkos::complex<double>>(whole, order, Factorisation::lu, turned));
  }
}

TEST(IncompleteFactorsAcrossRanks, AreExactForABadlyScaledMatrix) {
  auto whole = serial::random_matrix(500, serial::Symmetry::unsymmetric, 5);
  for (std::size_t row = 0; row < whole.size(); ++row) {
    for (auto& entry : whole[row]) entry.second *= std::pow(1e20, static_cast<int>(row % 7) - 3);
  }
  EXPECT_TRUE(matches_textbook<double>(whole, RowOrder::natural, Factorisation::lu, unchanged));
}

IncompleteFactors<double> factors_of(const serial::Matrix& whole, Factorisation kind) {
  const Spread spread(whole);
  return {spread.matrix, spread.by_level(), kind};
}

TEST(IncompleteFactors, NameTheRowThatStopsThem) {
  EXPECT_TRUE(refuses([] { factors_of({{{0, 1}, {1, 1}}, {{0, 1}, {1, 1}}}, Factorisation::lu); },
                      "zero or not finite in global row 1"));
  EXPECT_TRUE(refuses([] { factors_of({{{1, 1}}, {{0, 1}}}, Factorisation::lu); },
                      "global row 0 is zero or missing"));
}

// Kershaw's matrix is positive definite, but its last IC0 pivot is -5.
TEST(IncompleteFactors, CholeskyShiftsTheDiagonalUntilItIsDefinite) {
  const serial::Matrix kershaw{{{0, 3}, {1, -2}, {3, 2}},
                               {{0, -2}, {1, 3}, {2, -2}},
                               {{1, -2}, {2, 3}, {3, -2}},
                               {{0, 2}, {2, -2}, {3, 3}}};
  const double shift = factors_of(kershaw, Factorisation::cholesky).shift();
  // The last pivot is positive from a diagonal of the square root of 12.
  EXPECT_GT(3 * (1 + shift), std::sqrt(12));
  EXPECT_LT(shift, 1);
  EXPECT_EQ(factors_of(serial::grid(5, 5), Factorisation::cholesky).shift(), 0);
}

TEST(SsorAcrossRanks, MatchesOverRelaxedSweepsFromZero) {
  constexpr double relaxation = 1.4;
  const auto whole = serial::with_hubs(400, 3);
  const Spread spread(whole);
  const auto b = spread.own(serial::random_vector(whole.size(), 1));
  const auto rows = serial::natural_order(b.size());
  Block block = block_of(spread, whole, rows, unchanged);
  std::vector<HostComplex> x(b.size());
  const auto relax = [&](int row) {
    HostComplex residual = b[row];
    for (const auto& [column, value] : block[row]) residual -= value * x[column];
    x[row] += relaxation * residual / block[row][row];
  };
  std::for_each(rows.begin(), rows.end(), relax);
  std::for_each(rows.rbegin(), rows.rend(), relax);
  const auto ordered = spread.by_level();
  EXPECT_TRUE(are_close(applied(SymmetricGaussSeidel<double>(ordered, relaxation), ordered, b),
                        parts_of(x), 1e-12));
}

}  // namespace
}  // namespace polychrome::test
