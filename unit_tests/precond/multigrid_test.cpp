#include <polychrome/linalg/vector_ops.hpp>
#include <polychrome/precond/multigrid/multigrid.hpp>

#include "support/entries.hpp"

namespace polychrome::test {
namespace {

using Complex = Kokkos::complex<double>;

/// The 5-point Laplacian on a square. With `is_singular`, its rows add up to zero.
Entries poisson(int side, bool is_singular = false) {
  Entries result{side * side, side * side};
  for (int row = 0; row < side * side; ++row) {
    for (const auto& [dx, dy] : {std::pair{-1, 0}, {1, 0}, {0, -1}, {0, 1}}) {
      const int x = row % side + dx;
      const int y = row / side + dy;
      const bool is_inside = x >= 0 && x < side && y >= 0 && y < side;
      if (is_inside) result.list.push_back({row, x + side * y, -1});
      if (is_inside || !is_singular) result.list.push_back({row, row, 1});
    }
  }
  return result;
}

/// Bilinear interpolation from a square to the one with 2 side + 1 points along each edge.
Entries interpolation(int side) {
  const int fine = 2 * side + 1;
  Entries result{fine * fine, side * side};
  for (int column = 0; column < side * side; ++column) {
    for (int k = 0; k < 9; ++k) {
      const int row = 2 * (column % side) + k % 3 + fine * (2 * (column / side) + k / 3);
      result.list.push_back({row, column, (k % 3 == 1 ? 1 : 0.5) * (k / 3 == 1 ? 1 : 0.5)});
    }
  }
  return result;
}

/// Each run of `size` rows becomes one.
Entries aggregation(int rows, int size) {
  Entries result{rows, (rows + size - 1) / size};
  for (int row = 0; row < rows; ++row) result.list.push_back({row, row / size, 1});
  return result;
}

serial::Matrix rows_of(const Entries& whole) {
  serial::Matrix rows(whole.rows);
  for (const auto& [row, column, value] : whole.list) rows[row].emplace_back(column, value.real());
  return rows;
}

template <class T>
std::vector<T> own_part(const std::vector<T>& whole) {
  const auto size = static_cast<int>(whole.size());
  return {whole.begin() + first_owned(size), whole.begin() + first_owned(size, 1)};
}

template <class Scalar = double>
struct Hierarchy {
  Hierarchy(const Entries& whole, const std::vector<CoarseLevel<Scalar>>& levels,
            RowOrder order = RowOrder::natural)
      : matrix(whole.spread<Scalar>()),
        ordered(matrix, order),
        multigrid(matrix, ordered, levels, order) {}

  std::vector<Scalar> cycle(const std::vector<Scalar>& whole_r) const {
    const auto z = ordered.make_vector();
    multigrid.apply(ordered.to_ordered(on_device(own_part(whole_r))), z);
    return on_host(ordered.to_natural(z));
  }

  int iterations(const serial::Vector& b) const {
    const auto result = ConjugateGradient<double>(std::make_shared<OrderedMatrix<double>>(ordered))
                            .solve(ordered.to_ordered(on_device(own_part(b))),
                                   ordered.make_vector(), &multigrid, {1e-8, 100});
    EXPECT_TRUE(result.converged());
    return result.iterations;
  }

  Matrix<Scalar> matrix;
  OrderedMatrix<Scalar> ordered;
  Multigrid<Scalar> multigrid;
};

struct SerialLevel {
  Entries prolongation;
  Entries restriction;
  Entries matrix;
};

std::vector<SerialLevel> galerkin_levels(Entries matrix,
                                         const std::vector<Entries>& prolongations) {
  std::vector<SerialLevel> levels;
  for (const Entries& p : prolongations) {
    matrix = p.adjoint() * (matrix * p);
    levels.push_back({p, p.adjoint(), matrix});
  }
  return levels;
}

serial::Vector serial_cycle(const Entries& whole, const std::vector<SerialLevel>& levels,
                            const serial::Vector& r) {
  const auto a = rows_of(whole);
  const auto relax = [&](const serial::Vector& x) {
    return serial::gauss_seidel(a, serial::uneven_starts(whole.rows, world().size()),
                                serial::natural_order(whole.rows), r, x);
  };
  auto z = relax(serial::Vector(r.size()));
  if (levels.empty()) {
    if (whole.rows <= Multigrid<double>::most_inverted_rows) return serial::dense_solve(a, r);
    for (int step = 1; step < Multigrid<double>::coarsest_steps; ++step) z = relax(z);
    return z;
  }
  const auto& [p, restriction, coarse] = levels.front();
  const auto coarse_z =
      serial_cycle(coarse, {levels.begin() + 1, levels.end()},
                   serial::multiply(rows_of(restriction), serial::residual(a, r, z)));
  const auto correction = serial::multiply(rows_of(p), coarse_z);
  for (std::size_t i = 0; i < z.size(); ++i) z[i] += correction[i];
  return relax(z);
}

std::vector<CoarseLevel<double>> spread_all(const std::vector<Entries>& prolongations) {
  std::vector<CoarseLevel<double>> levels;
  levels.reserve(prolongations.size());
  for (const Entries& p : prolongations) levels.emplace_back(p.spread());
  return levels;
}

TEST(UserMultigridAcrossRanks, MatchesASerialCycleBeforeAndAfterNewValues) {
  // The first ends with fewer rows than ranks, and the second with too many to invert.
  const std::pair<int, std::vector<Entries>> cases[] = {
      {15, {interpolation(7), aggregation(49, 20), aggregation(3, 2)}},
      {33, {aggregation(33 * 33, 2)}}};
  for (const auto& [side, prolongations] : cases) {
    Entries whole = poisson(side);
    Hierarchy<> hierarchy(whole, spread_all(prolongations));
    const auto r = serial::random_vector(whole.rows, 1);
    for (int round = 0; round < 2; ++round) {
      EXPECT_TRUE(are_close(hierarchy.cycle(r),
                            own_part(serial_cycle(whole, galerkin_levels(whole, prolongations), r)),
                            1e-11));
      for (Entry& entry : whole.list) entry.value *= entry.column > entry.row ? 0.8 : 1;
      const auto changed = hierarchy.matrix.with_values(on_device(whole.own_values<double>()));
      hierarchy.ordered.update_values(changed);
      hierarchy.multigrid.update_values(changed);
    }
  }
}

TEST(UserMultigridAcrossRanks, UsesAGivenRestrictionAndMatrix) {
  Entries whole = poisson(15);
  Entries restriction = interpolation(7).adjoint();
  for (Entry& entry : restriction.list) entry.value *= 1 + 0.01 * (entry.column % 5);
  auto levels = galerkin_levels(poisson(7), {interpolation(3)});
  levels.insert(levels.begin(), {interpolation(7), restriction, poisson(7)});
  Hierarchy<> hierarchy(whole,
                        {{interpolation(7).spread(), restriction.spread(), poisson(7).spread()},
                         {interpolation(3).spread()}});
  for (Entry& entry : whole.list) entry.value *= 2;
  const auto changed = whole.spread();
  hierarchy.ordered.update_values(changed);
  hierarchy.multigrid.update_values(changed);
  const auto r = serial::random_vector(whole.rows, 2);
  EXPECT_TRUE(are_close(hierarchy.cycle(r), own_part(serial_cycle(whole, levels, r)), 1e-11));
}

TEST(UserMultigridAcrossRanks, IsHermitianAndAllocatesNothing) {
  const auto twist = [](int row) { return std::polar(1.0, 0.1 * row); };
  Entries whole = poisson(15);
  for (auto& [row, column, value] : whole.list) value *= twist(row - column);
  Entries p = interpolation(7);
  for (auto& [row, column, value] : p.list) value *= twist(row);
  const Hierarchy<Complex> hierarchy(
      whole, {{p.spread<Complex>()}, {interpolation(3).spread<Complex>()}}, RowOrder::colour);
  const auto& space = hierarchy.ordered;
  const VectorOps<Complex> vectors{Execution(), world()};
  const auto x = space.to_ordered(vectors.random(space.rows(), -0.5, 1));
  const auto y = space.to_ordered(vectors.random(space.rows(), -0.5, 2));
  const auto z = space.make_vector();
  hierarchy.multigrid.apply(y, z);
  const Complex forward = vectors.dot(x, z);
  EXPECT_EQ(allocations_during([&] { hierarchy.multigrid.apply(x, z); }).count, 0U);
  EXPECT_LT(magnitude(forward - vectors.dot(z, y)), 1e-12 * magnitude(forward));
}

TEST(UserMultigridAcrossRanks, NeedsNoMoreIterationsAsTheGridGrows) {
  std::vector<int> counts;
  for (const int finest : {15, 31, 63}) {
    std::vector<Entries> prolongations;
    for (int side = finest / 2; side >= 3; side /= 2) prolongations.push_back(interpolation(side));
    const Hierarchy<> hierarchy(poisson(finest), spread_all(prolongations), RowOrder::colour);
    counts.push_back(hierarchy.iterations(serial::random_vector(finest * finest, 3)));
  }
  EXPECT_LE(counts.back(), counts.front() + 1);
  EXPECT_LE(counts.back(), 10);
}

TEST(UserMultigridAcrossRanks, SolvesASingularSystemThatHasASolution) {
  const Entries whole = poisson(12, true);
  const Hierarchy<> hierarchy(whole, spread_all({aggregation(144, 3)}));
  const auto b = serial::multiply(rows_of(whole), serial::random_vector(144, 4));
  EXPECT_LE(hierarchy.iterations(b), 20);
}

TEST(UserMultigridAcrossRanks, NamesTheLevelThatIsWrong) {
  const auto build = [](const std::vector<CoarseLevel<double>>& levels) {
    return [=] { const Hierarchy<> hierarchy(poisson(15), levels); };
  };
  const auto p = interpolation(7).spread();
  EXPECT_TRUE(refuses(build({{p}, {p}}), "Coarse level 2: "));
  EXPECT_TRUE(refuses(build({{p, p}}), "rows of the restriction"));
  EXPECT_TRUE(
      refuses(build({{p, std::nullopt, poisson(3).spread()}}), "rows of the coarse matrix"));
  EXPECT_TRUE(refuses(build(spread_all({{225, 49}, interpolation(3)})), "Coarse level 1: "));
  if (world().size() == 1) return;
  EXPECT_TRUE(refuses(build(std::vector<CoarseLevel<double>>(world().rank() == 0 ? 1 : 0, {p})),
                      "from 0 to 1 coarse levels"));
}

}  // namespace
}  // namespace polychrome::test
