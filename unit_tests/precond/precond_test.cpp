#include <algorithm>
#include <cmath>

#include <polychrome/backend/sync_free_flag.hpp>

#include "support/fixtures.hpp"

namespace polychrome::test {
namespace {

/// Whatever the size, so that small matrices take the paths of large ones.
constexpr SweepSettings shared{ColumnStorage::narrow};
constexpr SweepSettings single{ColumnStorage::narrow, Precision::single, true, true};

/// The matrix that the sweeps see: a rank's own entries off the diagonal may be rounded.
serial::Matrix as_swept(serial::Matrix rows, const SweepSettings& settings) {
  if (settings.precision != Precision::single) return rows;
  const auto starts = serial::uneven_starts(static_cast<int>(rows.size()), world().size());
  const auto owner = [&](int row) { return std::upper_bound(starts.begin(), starts.end(), row); };
  for (int row = 0; row < starts.back(); ++row) {
    for (auto& [column, value] : rows[row]) {
      int exponent = 0;
      const auto digits = static_cast<float>(std::frexp(value, &exponent));
      if (column != row && owner(column) == owner(row))
        value = std::ldexp(double{digits}, exponent);
    }
  }
  return rows;
}

/// A matrix in one ordering, with the serial order that has the same arithmetic.
struct Level {
  Level(const serial::Matrix& rows, bool coloured, const SweepSettings& settings = plain_sweeps)
      : whole(as_swept(rows, settings)),
        spread(rows),
        colours(serial::greedy_colours(rows)),
        order(coloured ? serial::order_by(colours) : serial::natural_order(rows.size())),
        matrix(coloured ? spread.by_colour(colours, settings) : spread.by_level(settings)) {}

  serial::Vector relax(const serial::Vector& b, const serial::Vector& x) const {
    return serial::gauss_seidel(whole, spread.starts, order, b, x);
  }
  Array<double> ordered(const serial::Vector& vector) const {
    return spread.ordered(matrix, vector);
  }
  testing::AssertionResult holds(const Array<double>& actual,
                                 const serial::Vector& expected) const {
    return are_close(on_host(matrix.to_natural(actual)), spread.own(expected));
  }

  serial::Matrix whole;
  Spread spread;
  std::vector<int> colours;
  std::vector<int> order;
  OrderedMatrix<double> matrix;
};

/// For each coarse row, a fine row of the same rank, in no simple order.
struct Descent {
  Descent(const Level& fine, const Level& coarse) {
    for (int rank = 0; rank < world().size(); ++rank) {
      for (int row = coarse.spread.starts[rank]; row < coarse.spread.starts[rank + 1]; ++row) {
        fine_rows.push_back(fine.spread.starts[rank + 1] - 1 -
                            2 * (row - coarse.spread.starts[rank]));
      }
    }
    std::vector<int> own_rows = coarse.spread.own(fine_rows);
    for (int& row : own_rows) row -= fine.spread.starts[world().rank()];
    own_fine_rows = on_device(own_rows);
  }

  std::vector<int> fine_rows;
  Array<Index> own_fine_rows;
};

Level random_level(int rows, bool coloured, const SweepSettings& settings = plain_sweeps) {
  return {serial::random_matrix(rows, serial::Symmetry::unsymmetric, rows), coloured, settings};
}

class PreconditionersAcrossRanks : public testing::TestWithParam<bool> {};

INSTANTIATE_TEST_SUITE_P(ColouredAndNatural, PreconditionersAcrossRanks, testing::Bool());

void expect_serial_sweeps(const Level& level, const SymmetricGaussSeidel<double>& smoother) {
  const std::size_t rows = level.whole.size();
  // Each round relies on the work vectors that the last one left.
  for (const unsigned seed : {1, 2}) {
    const auto b = serial::random_vector(rows, seed);
    const auto x = poisoned_vector(level.matrix);
    smoother.apply(level.ordered(b), x);
    const auto guess = level.relax(b, serial::Vector(rows));
    EXPECT_TRUE(level.holds(x, guess));
    const auto other_b = serial::random_vector(rows, seed + 10);
    smoother.improve(level.ordered(other_b), level.ordered(guess), x);
    EXPECT_TRUE(level.holds(x, level.relax(other_b, guess)));
  }
}

TEST_P(PreconditionersAcrossRanks, GaussSeidelMatchesSerialSweeps) {
  auto samples = serial::samples();
  samples.push_back({"long lines", serial::grid(211, 40)});
  for (const auto& [name, whole] : samples) {
    SCOPED_TRACE(name);
    for (const SweepSettings& settings : {plain_sweeps, shared, single}) {
      const Level level(whole, GetParam(), settings);
      expect_serial_sweeps(level, SymmetricGaussSeidel<double>(level.matrix));
    }
  }
}

TEST_P(PreconditionersAcrossRanks, GaussSeidelMarksALongVectorAsItGoes) {
  if (!tuning::on_gpu) GTEST_SKIP() << "Only a GPU marks its results";
  const Level level(serial::grid(1003, 701), GetParam(), shared);
  expect_serial_sweeps(level, SymmetricGaussSeidel<double>(level.matrix));
}

TEST_P(PreconditionersAcrossRanks, SinglePrecisionFollowsValuesOfAnySize) {
  const auto grid = serial::grid(37, 23);
  Level level(grid, GetParam(), single);
  SymmetricGaussSeidel<double> smoother(level.matrix);
  // The second has too wide a range to be rounded, on every rank.
  for (const auto& [even_rows, odd_rows] :
       {std::pair(1e200, 1e170), {1e-40, 1e40}, {1e-150, 1e-150}}) {
    auto scaled = grid;
    for (std::size_t row = 0; row < grid.size(); ++row) {
      for (auto& entry : scaled[row]) entry.second *= row % 2 == 0 ? even_rows : odd_rows;
    }
    const Spread changed(scaled);
    level.matrix.update_values(changed.matrix);
    smoother.update_values(changed.matrix);
    level.whole = as_swept(scaled, odd_rows > even_rows ? shared : single);
    expect_serial_sweeps(level, smoother);
  }
}

TEST_P(PreconditionersAcrossRanks, GaussSeidelFollowsAReplacedDiagonal) {
  Level level = random_level(400, GetParam());
  const SymmetricGaussSeidel<double> smoother(level.matrix);
  serial::Vector diagonal(400);
  for (int row = 0; row < 400; ++row) {
    for (const auto& [column, value] : level.whole[row]) diagonal[row] += column == row ? value : 0;
  }
  EXPECT_EQ(on_host(level.matrix.copy_diagonal()), level.spread.own(diagonal));
  for (int row = 0; row < 400; ++row) {
    diagonal[row] += row;
    level.whole[row].emplace_back(row, row);
  }
  level.matrix.replace_diagonal(on_device(level.spread.own(diagonal)));
  const auto b = serial::random_vector(400, 1);
  const auto x = level.matrix.make_vector();
  smoother.improve(level.ordered(b), level.ordered(b), x);
  EXPECT_TRUE(level.holds(x, level.relax(b, b)));
}

TEST_P(PreconditionersAcrossRanks, GaussSeidelEndsOnInputThatLooksPending) {
  const Level level(serial::clique(40), GetParam());
  const SymmetricGaussSeidel<double> smoother(level.matrix);
  serial::Vector marks(40);
  for (double& value : marks) mark_pending(&value);
  const auto x = level.matrix.make_vector();
  smoother.improve(level.ordered(marks), level.ordered(marks), x);
  for (const double value : on_host(level.matrix.to_natural(x))) EXPECT_TRUE(std::isnan(value));
  const auto b = serial::random_vector(40, 1);
  smoother.apply(level.ordered(b), x);
  EXPECT_TRUE(level.holds(x, level.relax(b, serial::Vector(40))));
}

TEST_P(PreconditionersAcrossRanks, GaussSeidelNamesARowWithNoDiagonal) {
  const Level level({{{0, 1.0}}, {{1, 1.0}}, {{0, 1.0}}}, GetParam());
  EXPECT_TRUE(
      refuses([&] { const SymmetricGaussSeidel<double> smoother(level.matrix); }, "global row 2"));
}

TEST_P(PreconditionersAcrossRanks, InjectionMatchesTheSerialLoops) {
  const Level fine = random_level(1500, GetParam());
  const Level coarse = random_level(400, GetParam());
  const Descent descent(fine, coarse);
  const Injection<double> injection(fine.matrix, coarse.matrix, descent.own_fine_rows);
  const auto b = serial::random_vector(1500, 1);
  const auto x = serial::random_vector(1500, 2);
  const auto coarse_b = poisoned_vector(coarse.matrix);
  const auto ordered_x = fine.ordered(x);
  injection.restrict_residual(SymmetricGaussSeidel<double>(fine.matrix), fine.ordered(b), ordered_x,
                              coarse_b);
  EXPECT_TRUE(coarse.holds(coarse_b,
                           serial::inject(serial::residual(fine.whole, b, x), descent.fine_rows)));

  const auto correction = serial::random_vector(400, 3);
  injection.prolong_and_add(coarse.ordered(correction), ordered_x);
  EXPECT_TRUE(fine.holds(ordered_x, serial::prolong(correction, descent.fine_rows, x)));
}

TEST_P(PreconditionersAcrossRanks, InjectionRefusesBadRows) {
  const Level level = random_level(100, GetParam());
  for (const Index row : {0, -1, 100}) {
    const auto rows = on_device(std::vector<Index>(level.matrix.rows(), row));
    EXPECT_TRUE(
        refuses([&] { const Injection<double> injection(level.matrix, level.matrix, rows); },
                message("fine row ", row)));
  }
}

void expect_serial_cycle(const std::vector<Level>& levels) {
  const std::vector descents{Descent(levels[0], levels[1]), Descent(levels[1], levels[2])};
  const std::function<serial::Vector(std::size_t, const serial::Vector&)> cycle =
      [&](std::size_t at, const serial::Vector& r) {
        const Level& level = levels[at];
        auto z = level.relax(r, serial::Vector(r.size()));
        if (at == descents.size()) return z;
        const auto& fine_rows = descents[at].fine_rows;
        const auto coarse_r = serial::inject(serial::residual(level.whole, r, z), fine_rows);
        return level.relax(r, serial::prolong(cycle(at + 1, coarse_r), fine_rows, z));
      };

  InjectionMultigrid multigrid(levels[0].matrix);
  multigrid.add_coarser_level(levels[1].matrix, descents[0].own_fine_rows);
  multigrid.add_coarser_level(levels[2].matrix, descents[1].own_fine_rows);
  // The same two vectors each time, so that a GPU records the cycle and replays it.
  const auto ordered_r = levels[0].matrix.make_vector();
  const auto z = poisoned_vector(levels[0].matrix);
  for (const unsigned seed : {1, 2, 3}) {
    const auto r = serial::random_vector(2000, seed);
    Kokkos::deep_copy(ordered_r, levels[0].ordered(r));
    multigrid.apply(ordered_r, z);
    EXPECT_TRUE(levels[0].holds(z, cycle(0, r)));
  }
  const auto other_z = poisoned_vector(levels[0].matrix);
  multigrid.apply(ordered_r, other_z);
  EXPECT_EQ(on_host(other_z), on_host(z));
}

TEST_P(PreconditionersAcrossRanks, MultigridMatchesASerialCycle) {
  for (const SweepSettings& settings : {plain_sweeps, shared, single}) {
    expect_serial_cycle({{serial::grid(250, 8), GetParam(), settings},
                         {serial::with_hubs(500, 1), GetParam(), settings},
                         random_level(120, GetParam(), settings)});
  }
}

}  // namespace
}  // namespace polychrome::test
