// Matrices whose pattern or scales, and not their spectrum, can make a method slow or wrong.
#include <algorithm>
#include <cmath>

#include <polychrome/core/hash.hpp>
#include <polychrome/gallery/models.hpp>
#include <polychrome/linalg/product.hpp>
#include <polychrome/precond/amg/amg.hpp>
#include <polychrome/precond/amg/suitability.hpp>
#include <polychrome/precond/order_choice.hpp>

#include "verdicts.hpp"

namespace polychrome::test {
namespace {

using namespace systems;
using Additions = io::HostCoo<Complex>;

/// The matrix grows to `size` rows, if that is more.
Entries plus(const Entries& matrix, Additions entries, Index size = 0) {
  for (Index row = 0; row < matrix.rows; ++row) {
    for (Offset k = matrix.offsets[row]; k < matrix.offsets[row + 1]; ++k)
      entries.add(row, matrix.columns[k], matrix.values[k]);
  }
  size = std::max(size, matrix.rows);
  return io::to_csr(size, size, std::move(entries));
}

void add_spring(Additions& entries, Index a, Index b, double stiffness) {
  for (const auto& [row, column] : {std::pair(a, b), std::pair(b, a)}) {
    entries.add(row, row, stiffness);
    entries.add(row, column, -stiffness);
  }
}

Entries tridiagonal(Index size, double below, double diagonal, double above) {
  Additions entries;
  for (Index row = 0; row < size; ++row) {
    entries.add(row, row, diagonal);
    if (row > 0 && below != 0) entries.add(row, row - 1, below);
    if (row > 0 && above != 0) entries.add(row - 1, row, above);
  }
  return io::to_csr(size, size, std::move(entries));
}

/// Checks that the solver finds `x` with its first method, and returns the iterations.
int iterations_to_find(const Entries& matrix, const Vector& x, Options options) {
  options.tolerance = 1e-11;
  const Answer answer = Rig(matrix).solve(options, product_of(matrix, x));
  EXPECT_TRUE(answer.converged() && answer.abandoned.empty()) << story_of(answer);
  EXPECT_LT(relative_error(answer.x, x), 1e-6) << story_of(answer);
  return answer.iterations;
}

int iterations_for(const Entries& matrix, const Options& options) {
  return iterations_to_find(matrix, random_vector(matrix.rows, 1), options);
}

/// A grid with entries where ILU0 would make fill, but only below the diagonal.
Entries with_lone_entries(int side, double value) {
  Additions entries;
  for (Index row = side; row < side * side; ++row) {
    if (row % 3 != 0 && row % side < side - 1) entries.add(row, row - side + 1, value);
  }
  return plus(grid(side), entries);
}

TEST(LoneEntriesAcrossRanks, CostCgNoIterations) {
  constexpr int side = 40;
  for (const auto preconditioner :
       {Preconditioning::ic0, Preconditioning::ilu0, Preconditioning::symgs, Preconditioning::ssor,
        Preconditioning::amg}) {
    for (const RowOrder order : {RowOrder::natural, RowOrder::colour}) {
      Options options{Method::cg, preconditioner};
      options.ordering = order;
      const int plain = iterations_for(grid(side), options);
      // More entries may need other colours.
      const int slack = order == RowOrder::natural ? 1 : plain / 4;
      for (const double value : {0.0, 1e-17})
        EXPECT_NEAR(iterations_for(with_lone_entries(side, value), options), plain, slack)
            << name_of(preconditioner);
    }
  }
}

TEST(LoneEntries, DoNotCostAGridItsColoursWhereverTheyLie) {
  constexpr int side = 50;
  Options options{Method::cg, Preconditioning::ic0};
  options.ordering = RowOrder::colour;
  Additions entries;
  for (Index row = 200; row < side * side; row += 2)
    entries.add(row, static_cast<Index>(uniform_random(1, row) * (row - side)), 0);
  EXPECT_NEAR(iterations_for(plus(grid(side), entries), options),
              iterations_for(grid(side), options), 3);
}

TEST(LoneEntriesAcrossRanks, CountOnceNewValuesMakeThemLarge) {
  const Options options{Method::gmres, Preconditioning::ilu0};
  const Rig rig(with_lone_entries(20, 0));
  Solver solver(rig.matrix(), options);
  for (const double value : {0.0, 0.9, 0.0, 1e-17}) {
    const Entries matrix = scaled_and_shifted(with_lone_entries(20, value), 1, value + 0.1);
    const Vector b = random_vector(matrix.rows, 2);
    solver.update_values(rig.own_values(matrix));
    const Answer answer = rig.solve(solver, b);
    EXPECT_LT(relative_error(answer.x, dense_solve(matrix, b)), 1e-6);
    EXPECT_EQ(answer.iterations, Rig(matrix).solve(options, b).iterations) << value;
  }
}

TEST(Hubs, FillAmgsTablesWithRunsOfConsecutiveColumns) {
  constexpr Index size = 150'000;
  constexpr Index hubs = 2;
  Additions entries;
  for (Index hub = size; hub < size + hubs; ++hub) {
    for (Index row = 0; row < size; ++row) add_spring(entries, row, hub, 1e-3);
    entries.add(hub, hub, 1);
  }
  const Entries matrix = plus(tridiagonal(size, -1, 2, -1), entries, size + hubs);
  EXPECT_LT(iterations_for(matrix, {Method::cg, Preconditioning::amg}), 40);
}

TEST(Chains, AreFactoredExactlyByDefault) {
  for (const Entries& matrix : {tridiagonal(30'000, -1, 1, 0), tridiagonal(30'000, 0, 1, -1),
                                tridiagonal(30'000, -1.5, 2, -0.5), tridiagonal(1000, -1, 2, -1)}) {
    const Vector x = random_vector(matrix.rows, 1);
    const Answer answer = Rig(matrix).solve({}, product_of(matrix, x));
    EXPECT_TRUE(answer.iterations <= 2 && answer.abandoned.empty()) << story_of(answer);
    EXPECT_LT(relative_error(answer.x, x), 1e-8);
  }
}

TEST(Chains, TakeNoMoreMemoryInNaturalOrderThanWithColours) {
  const Rig rig(tridiagonal(40'000, -1.5, 2.1, -0.5));
  const auto peak_with = [&](RowOrder order) {
    Options options{Method::gmres, Preconditioning::ilu0};
    options.ordering = order;
    options.max_iterations = 1;
    return allocations_during([&] { rig.solve(options, random_vector(40'000, 1)); }).peak_bytes;
  };
  EXPECT_LT(peak_with(RowOrder::natural), 1.3 * peak_with(RowOrder::colour));
}

bool takes_natural_order(const Matrix<double>& matrix, bool is_factored = true) {
  return choose_order(matrix, RowOrder::automatic, is_factored) == RowOrder::natural;
}

TEST(OrderChoiceAcrossRanks, IsNaturalOnlyWhereColoursDiscardFarMore) {
  EXPECT_TRUE(takes_natural_order(Rig(tridiagonal(2000, -1, 2, -1)).matrix()));
  // This saves too few iterations to pay for a GPU's wait at each level.
  EXPECT_EQ(takes_natural_order(Rig(grid(40, 2002, -1000, -1000)).matrix()), !tuning::on_gpu);
  EXPECT_TRUE(takes_natural_order(Rig(tridiagonal(2000, -1, 1, 0)).matrix(), false));
  // Gauss-Seidel is exact for a triangular matrix alone.
  EXPECT_FALSE(takes_natural_order(Rig(tridiagonal(2000, -1, 2, -1)).matrix(), false));
  EXPECT_FALSE(takes_natural_order(Rig(tridiagonal(2000, -1, 4, -1)).matrix()));
  for (const char* name : {"poisson5", "poisson7", "poisson27", "elasticity", "powerlaw"})
    EXPECT_FALSE(takes_natural_order(gallery::model_matrix(world(), name, 20'000))) << name;
}

TEST(MoreRanksAcrossRanks, TakeAmgFromTheSameSize) {
  const auto matrix = gallery::model_matrix(world(), "poisson5", amg::least_suited_rows + 1000);
  EXPECT_EQ(Solver(matrix).preconditioner_name(), "amg");
}

TEST(MoreRanksAcrossRanks, JudgeAMatrixAsOneRankDoes) {
  const auto suits = [](const Matrix<double>& matrix) {
    return amg::suited_multigrid(*matrix.pattern(), RowSample(matrix), true) ==
           amg::Suited::aggregation;
  };
  // The share of rows that suit passes through the threshold in small steps.
  constexpr Index size = 3000;
  int suited = 0;
  for (int step = 0; step < 30; ++step) {
    serial::Matrix whole(size);
    for (Index row = 0; row < size; ++row) {
      const double shift = uniform_random(3, row) < 0.34 + 0.004 * step ? 1 : 0;
      whole[row] = {{row, 2 + shift}, {(row + 1) % size, -1}, {(row + size - 1) % size, -1}};
    }
    const Csr<double> rows = whole_csr(whole);
    const bool alone = suits(Matrix<double>({}, rows.offsets, rows.columns, rows.values));
    EXPECT_EQ(suits(Spread(whole).matrix), alone) << step;
    suited += alone ? 1 : 0;
  }
  EXPECT_TRUE(suited > 0 && suited < 30) << suited;
}

TEST(PenaltiesAcrossRanks, ActAsDirichletRowsWhateverTheirSize) {
  struct Case {
    Entries matrix;
    int block_size;
    Preconditioning preconditioner;
  };
  for (const auto& [matrix, block_size, preconditioner] :
       {Case{truss(40, 20), 2, Preconditioning::amg}, Case{grid(40), 1, Preconditioning::amg},
        Case{grid(20), 1, Preconditioning::chebyshev}, Case{grid(20), 1, Preconditioning::ic0}}) {
    Options options{Method::cg, preconditioner};
    options.block_size = block_size;
    options.preconditioner_precision = Precision::single;
    std::vector<int> iterations;
    for (const double penalty : {1e30, 1e7, 1e60}) {
      Vector x = random_vector(matrix.rows, 1);
      Additions entries;
      for (Index row = 0; row < matrix.rows; ++row) {
        if (row / block_size % 20 != 0) continue;
        entries.add(row, row, penalty);
        x[row] = 0;
      }
      iterations.push_back(iterations_to_find(plus(matrix, entries), x, options));
      EXPECT_NEAR(iterations.back(), iterations.front(), 1)
          << name_of(preconditioner) << ", " << penalty;
    }
  }
}

/// Unconnected grids with no boundary, each with four islands that conduct `contrast` times better.
Entries floating_bodies(const std::vector<int>& sides, double contrast) {
  Additions entries;
  Index first = 0;
  for (const int side : sides) {
    const auto is_island = [&](Index i) {
      return i % side * 5 / side % 2 == 1 && i / side * 5 / side % 2 == 1;
    };
    const auto join = [&](Index a, Index b) {
      const double strength = is_island(a) && is_island(b) ? contrast : 1;
      add_spring(entries, first + a, first + b, strength * (0.5 + uniform_random(a, b)));
    };
    for (Index i = 0; i < side * side; ++i) {
      if (i % side > 0) join(i, i - 1);
      if (i >= side) join(i, i - side);
    }
    first += side * side;
  }
  return io::to_csr(first, first, std::move(entries));
}

/// Rounding leaves each body a last pivot that is noise, and the more so the higher the contrast.
/// Dividing by it would answer a constant with an enormous one.
template <class Scalar>
void expect_no_noise_inverted(const std::vector<int>& sides, double contrast, Precision precision) {
  const Entries matrix = floating_bodies(sides, contrast);
  const Rig<Scalar> rig(matrix);
  const auto product = make_product_operator(rig.matrix());
  const Amg<Scalar> cycle(rig.matrix(), product, {0.2, 1, 2, precision});
  const auto z = product->make_vector();
  cycle.apply(product->to_ordered(rig.own(Vector(matrix.rows, 1))), z);
  double largest = 0;
  for (const Complex& value : rig.whole(product->to_natural(z)))
    largest = std::max(largest, std::abs(value));
  // A unit load on each node of a body that is held at one point moves it by about n log n.
  EXPECT_LT(largest, 10.0 * matrix.rows) << matrix.rows << " rows, contrast " << contrast;
}

// The pivots of some of these leave the diagonal.
TEST(FloatingBodies, GiveAmgNoPivotsThatAreNoiseAtAnySize) {
  for (int side = 30; side < 110; side += 2) {
    expect_no_noise_inverted<double>({side, 45 + side % 7, 30 - side % 11, 10 + side % 5}, 1e9,
                                     Precision::full);
  }
}

TEST(FloatingBodiesAcrossRanks, GiveAmgNoPivotsThatAreNoise) {
  for (const std::vector<int>& sides : {std::vector{70, 45, 30, 10}, std::vector{8, 7}}) {
    for (const Precision precision : {Precision::single, Precision::full}) {
      for (const double contrast : {1.0, 1e6, 1e9})
        expect_no_noise_inverted<double>(sides, contrast, precision);
    }
    for (const double contrast : {1.0, 1e3})
      expect_no_noise_inverted<float>(sides, contrast, Precision::single);
  }
}

}  // namespace
}  // namespace polychrome::test
