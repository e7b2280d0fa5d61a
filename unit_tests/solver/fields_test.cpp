// Saddle points, convection, coupled cells and edge elements.
#include <gmock/gmock.h>

#include <numeric>
#include <random>
#include <span>

#include <polychrome/gallery/models.hpp>
#include <polychrome/linalg/product.hpp>
#include <polychrome/precond/block/multipliers.hpp>
#include <polychrome/precond/block/nodes.hpp>

#include "flows.hpp"
#include "verdicts.hpp"

namespace polychrome::test {
namespace {

using namespace systems;
using P = Preconditioning;

Options naming(P preconditioner, Method method = Method::automatic) {
  return {.solver = method, .preconditioner = preconditioner, .tolerance = 1e-11};
}

template <class Scalar>
int expect_finds(Solver<Scalar>& solver, const Rig<Scalar>& rig, const Entries& matrix,
                 double bound = 1e-6) {
  const Vector exact = random_vector(matrix.rows, 1, is_complex<Scalar>);
  const Answer answer = rig.solve(solver, product_of(matrix, exact));
  EXPECT_TRUE(finds(answer, exact, bound));
  EXPECT_TRUE(answer.abandoned.empty()) << story_of(answer);
  return answer.iterations;
}

/// Solves, and again with other values. Returns the larger count of iterations.
template <class Scalar = double, class... Hint>
int iterations_for(const Entries& matrix, const Options& options, const Hint&... hint) {
  constexpr double bound = sizeof(Real<Scalar>) < 8 ? 1e-2 : 1e-6;
  const Rig<Scalar> rig(matrix);
  Solver<Scalar> solver(rig.matrix(), options, hint...);
  const int first = expect_finds(solver, rig, matrix, bound);
  const Entries other = changed(matrix, [](int, int, Complex value) { return -8.0 * value; });
  solver.update_values(rig.own_values(other));
  return std::max(first, expect_finds(solver, rig, other, bound));
}

template <class Make>
void expect_refusal(const Make& make, const char* text) {
  EXPECT_THAT(make, testing::ThrowsMessage<CollectiveError>(testing::HasSubstr(text)));
}

Entries shuffled(const Entries& matrix) {
  std::vector<int> places(matrix.rows);
  std::iota(places.begin(), places.end(), 0);
  std::ranges::shuffle(places, std::mt19937(matrix.rows));
  return renumbered(matrix, places);
}

TEST(MinresAcrossRanks, SolvesIndefiniteSystemsAsDenseAlgebraDoes) {
  for (const auto& [name, is_complex, tolerance, solve] : flavours) {
    const Complex east(-1, is_complex ? 0.3 : 0);
    const Entries matrix = grid(9, 2.9, east, std::conj(east));
    const Vector b = random_vector(matrix.rows, 2, is_complex);
    for (const P preconditioner : {P::none, P::jacobi}) {
      const Answer answer = solve(matrix, {Method::minres, preconditioner}, b);
      EXPECT_TRUE(finds(answer, dense_solve(matrix, b), 200 * tolerance)) << name;
    }
  }
}

TEST(MinresAcrossRanks, HasTheResidualsOfGmres) {
  const Entries matrix = grid(12, 3.1);
  const Vector b = random_vector(matrix.rows, 3);
  const auto history = [&](Method method) {
    return Rig(matrix).solve({method, P::none, 0, 15}, b).history;
  };
  EXPECT_THAT(history(Method::minres),
              testing::Pointwise(testing::DoubleNear(1e-9), history(Method::gmres)));
}

TEST(MinresAcrossRanks, SaysWhatDoesNotSuitIt) {
  const Entries unsymmetric = grid(9, 4, -1.8, -0.2);
  EXPECT_EQ(Rig(unsymmetric).solve({Method::minres}, random_vector(81, 1)).reason,
            StopReason::not_hermitian);
  const Entries mixed = side_by_side(grid(9), scaled_and_shifted(grid(9, 5), -1, 0));
  EXPECT_EQ(Rig(mixed).solve({Method::minres, P::jacobi}, random_vector(162, 1)).reason,
            StopReason::indefinite);
}

TEST(SchurAcrossRanks, TakesFewIterationsOnEveryKindOfFlow) {
  for (const int side : {16, 48}) {
    SCOPED_TRACE(side);
    EXPECT_LT(iterations_for(staggered({side}), naming(P::schur)), 25);
    EXPECT_LT(iterations_for(shuffled(staggered({side, 1e-3})), naming(P::schur)), 25);
    EXPECT_LT(iterations_for(staggered({.side = side, .inertia = 1}), naming(P::schur)), 25);
    EXPECT_LT(
        iterations_for(staggered({.side = side, .viscosity = 0, .inertia = 1}), naming(P::schur)),
        25);
    EXPECT_LT(iterations_for(staggered({.side = side, .wind = 100.0 / side}), naming(P::schur)),
              50);
    EXPECT_LT(iterations_for(collocated(side), naming(P::schur)), 25);
    EXPECT_LT(iterations_for(staggered({side}), naming(P::schur, Method::minres)), 80);
  }
  EXPECT_LT(iterations_for<Kokkos::complex<double>>(staggered({16}), naming(P::schur)), 25);
  EXPECT_LT(iterations_for<float>(collocated(16), {.preconditioner = P::schur, .tolerance = 1e-5}),
            25);
}

TEST(SchurAcrossRanks, GivesAPressureThatIsNotPinnedAMeanOfZero) {
  constexpr int side = 24;
  const Entries matrix = staggered({.side = side, .is_pinned = false});
  Vector exact = random_vector(matrix.rows, 4);
  const Vector b = product_of(matrix, exact);
  const auto pressures = std::span(exact).last(std::size_t{side} * side);
  const Complex mean =
      std::accumulate(pressures.begin(), pressures.end(), Complex()) / (1.0 * side * side);
  for (Complex& pressure : pressures) pressure -= mean;
  for (const Method method : {Method::automatic, Method::minres})
    EXPECT_TRUE(finds(Rig(matrix).solve(naming(P::schur, method), b), exact, 1e-6));
}

TEST(SchurAcrossRanks, APenaltyHoldsThePressureInAnyUnits) {
  const auto floats = [](double penalty) {
    const Rig rig(from_rows({{2, 1, -1}, {1, -penalty, 0}, {-1, 0, 0}}));
    std::vector<int> fields;
    for (const double field : on_host(rig.own({0, 1, 1})))
      fields.push_back(static_cast<int>(field));
    return floating_multipliers(rig.matrix(), on_device(fields)).has_value();
  };
  EXPECT_TRUE(floats(0));
  EXPECT_FALSE(floats(1e-20));
}

TEST(SchurAcrossRanks, TakesTheCallersFieldsAndSchurComplement) {
  constexpr int side = 20;
  constexpr int velocities = 2 * side * side;
  // With its sign changed, the diagonal does not show the pressures.
  const Entries matrix = changed(collocated(side), [](int row, int, Complex value) {
    return row < velocities ? value : -value;
  });
  const Rig rig(matrix);
  const GlobalIndex first = rig.matrix().partition().first_row();
  std::vector<int> fields;
  std::vector<GlobalIndex> columns;
  for (GlobalIndex row = first; row < first + rig.matrix().rows(); ++row) {
    fields.push_back(row < velocities ? 0 : 1);
    if (row >= velocities) columns.push_back(row - velocities);
  }
  std::vector<Index> offsets(columns.size() + 1);
  std::iota(offsets.begin(), offsets.end(), 0);
  const Matrix<double> mass(world(), on_device(offsets), on_device(columns),
                            on_device(std::vector<double>(columns.size(), -1e4)));
  const Options options{.tolerance = 1e-10};
  EXPECT_LT(iterations_for(matrix, options, SaddlePoint<double>{on_device(fields)}), 25);
  EXPECT_LT(iterations_for(matrix, options, SaddlePoint<double>{on_device(fields), mass}), 25);

  const auto make = [&](const SaddlePoint<double>& given) {
    return [=] { const Solver solver(rig.matrix(), options, given); };
  };
  expect_refusal(make({}), "needs to be told the fields");
  expect_refusal(make({on_device(std::vector<int>(fields.size(), 2))}), "is 2, not 0 or 1");
  expect_refusal(make({on_device(std::vector<int>(fields.size(), 1))}), "rows in both fields");
  expect_refusal(make({on_device(fields), rig.matrix()}), "rows of the Schur complement");
}

TEST(ClassicalAcrossRanks, TakesFewIterationsAtAnyPecletNumber) {
  for (const double wind : {0.0, 10.0, 1e3}) {
    SCOPED_TRACE(wind);
    EXPECT_LT(iterations_for(eddy(70, wind), naming(P::classical, Method::gmres)), 20);
  }
  EXPECT_LT(iterations_for(shuffled(eddy(70, 100)), naming(P::classical, Method::gmres)), 20);
  EXPECT_LT(iterations_for(layered(16, 1e3), naming(P::classical, Method::cg)), 20);
  EXPECT_LT(iterations_for<Kokkos::complex<double>>(eddy(30, 100), naming(P::classical)), 20);
}

TEST(CellsAcrossRanks, BlockJacobiInvertsTheBlocks) {
  const Entries block = from_rows({{0, 2e9, 1e9}, {1, 1, 0}, {3e-9, 0, 1e-9}});
  const Entries matrix = repeated(block, 25);
  for (const Entries& given : {matrix, renumbered(matrix, field_by_field(75, 3))}) {
    Options options = naming(P::block_jacobi, Method::gmres);
    options.block_size = 3;
    EXPECT_EQ(iterations_for(given, options), 1);
  }
  const Rig singular(repeated(from_rows({{1, 2}, {2, 4}}), 9));
  expect_refusal(
      [&] {
        const Solver solver(singular.matrix(),
                            {.preconditioner = P::block_jacobi, .block_size = 2});
      },
      "is singular");
}

TEST(CellsAcrossRanks, CprFindsThePressureInEitherNumbering) {
  for (const int size : {2, 3}) {
    const Entries matrix = reservoir(40, size - 1);
    const int by_ilu = iterations_for(matrix, naming(P::block_ilu0));
    const int by_cpr = iterations_for(matrix, naming(P::cpr));
    EXPECT_LT(by_ilu, iterations_for(matrix, naming(P::block_jacobi)));
    EXPECT_LT(2 * by_cpr, by_ilu);
    EXPECT_NEAR(
        iterations_for(renumbered(matrix, field_by_field(matrix.rows, size)), naming(P::cpr)),
        by_cpr, 2);
  }
}

TEST(CellsAcrossRanks, AmgDoesAsWellAxisByAxis) {
  const Entries matrix = truss(40, 20);
  const int node_by_node = iterations_for(matrix, naming(P::amg));
  EXPECT_LE(iterations_for(renumbered(matrix, field_by_field(matrix.rows, 2)), naming(P::amg)),
            1.1 * node_by_node);
}

TEST(CellsAcrossRanks, AmgFindsTheNodesThoughSomeEntriesAreNotStored) {
  const Entries nodes = grid(20);
  std::vector<Vector> rows(800, Vector(800));
  changed(nodes, [&](int row, int column, Complex value) {
    // The fields are coupled along one axis alone.
    const Complex coupling = row == column ? 0.5 : std::abs(row - column) == 1 ? -0.25 : 0;
    for (int i = 0; i < 4; ++i)
      rows[2 * row + i / 2][2 * column + i % 2] = i % 3 == 0 ? value : coupling;
    return value;
  });
  EXPECT_EQ(find_displacements(Rig(from_rows(rows)).matrix()).size, 2);
  EXPECT_EQ(find_displacements(Rig(truss(40, 20)).matrix()).size, 2);
  EXPECT_EQ(find_displacements(Rig(strip({.length = 200, .width = 4})).matrix()).size, 1);
}

template <class Scalar = double>
EdgeElements<Scalar> mesh_of(const Maxwell& whole) {
  const Entries& gradient = whole.gradient;
  const int rank = world().rank();
  const auto rows = serial::uneven_starts(gradient.rows, world().size());
  const auto nodes = serial::uneven_starts(gradient.column_count, world().size());
  std::vector<Index> offsets{0};
  std::vector<Index> columns;
  std::vector<Scalar> values;
  for (Offset k = gradient.offsets[rows[rank]]; k < gradient.offsets[rows[rank + 1]]; ++k) {
    columns.push_back(gradient.columns[k]);
    values.push_back(scalar_cast<Scalar>(gradient.values[k].real()));
    if (k % 2 == 1) offsets.push_back(offsets.back() + 2);
  }
  const auto first = whole.coordinates.begin();
  return {{world(),
           on_device(offsets),
           on_device(columns),
           on_device(values),
           {},
           {0, nodes[rank + 1] - nodes[rank]}},
          on_device(std::vector<Real<Scalar>>(first + Offset{3} * nodes[rank],
                                              first + Offset{3} * nodes[rank + 1]))};
}

TEST(AmsAcrossRanks, TakesFewIterationsOnAnyMeshAndConductivity) {
  for (const auto& [side, sigma] : {std::pair(8, 1e-2), {16, 1e-2}, {16, 10}, {12, 1e-4}}) {
    const Maxwell whole = maxwell(side, sigma);
    EXPECT_LT(iterations_for(whole.matrix, {.tolerance = 1e-12}, mesh_of(whole)), 30)
        << side << ' ' << sigma;
  }
  using Wave = Kokkos::complex<double>;
  const Maxwell whole = maxwell(8, 0);
  const Entries eddy_currents = changed(whole.matrix, [](int row, int column, Complex value) {
    return value + Complex(0, row == column ? 0.1 : 0);
  });
  EXPECT_LT(iterations_for<Wave>(eddy_currents, {.tolerance = 1e-10}, mesh_of<Wave>(whole)), 30);
}

TEST(AmsAcrossRanks, SolvesAConsistentSystemWithNoConductivity) {
  const Maxwell whole = maxwell(10, 0);
  const Rig rig(whole.matrix);
  const Vector b = product_of(whole.matrix, random_vector(whole.matrix.rows, 5));
  Solver solver(rig.matrix(), {.tolerance = 1e-8}, mesh_of(whole));
  const Answer answer = rig.solve(solver, b);
  EXPECT_TRUE(solves(answer, whole.matrix, b));
  EXPECT_LT(all_iterations(answer), 30);
}

TEST(AmsAcrossRanks, RefusesAMeshThatDoesNotFit) {
  const Rig rig(maxwell(4, 1).matrix);
  auto flat = mesh_of(maxwell(4, 1));
  flat.dimensions = 2;
  expect_refusal([&] { const Solver solver(rig.matrix(), {}, flat); }, "coordinates, but");
  expect_refusal([&] { const Solver solver(rig.matrix(), {}, mesh_of(maxwell(5, 1))); },
                 "rows of the gradient");
  expect_refusal([&] { const Solver solver(rig.matrix(), naming(P::ams)); },
                 "gradient and coordinates");
}

TEST(DefaultAcrossRanks, FindsTheStructure) {
  for (const auto& [model, preconditioner] :
       {std::pair("stokes", "schur"), {"eddies", "classical"}, {"two_phase", "cpr"}}) {
    const Matrix<double> matrix = gallery::model_matrix(world(), model, 54000);
    const auto ones = on_device(std::vector<double>(matrix.rows(), 1));
    const auto b = on_device(std::vector<double>(matrix.rows()));
    const auto x = on_device(std::vector<double>(matrix.rows()));
    Product(matrix).apply(ones, b);
    const Result result = Solver(matrix).solve(b, x);
    EXPECT_EQ(result.preconditioner, preconditioner);
    EXPECT_LT(all_iterations(result), 40) << story_of(result);
    EXPECT_THAT(on_host(x), testing::Each(testing::DoubleNear(1, 1e-4))) << model;
  }
}

}  // namespace
}  // namespace polychrome::test
