#include <cmath>
#include <limits>
#include <numeric>

#include <polychrome/gallery/models.hpp>
#include <polychrome/graph/aggregation.hpp>
#include <polychrome/linalg/matrix_product.hpp>
#include <polychrome/precond/amg/amg.hpp>
#include <polychrome/precond/amg/spectrum.hpp>
#include <polychrome/precond/amg/suitability.hpp>
#include <polychrome/solver/plan.hpp>

#include "verdicts.hpp"

namespace polychrome::test {
namespace {

using namespace systems;

Options with_amg(Method method = Method::automatic) {
  return {method, Preconditioning::amg};
}

/// Solves with several levels and no fallback, and returns the iterations.
int iterations_for(const Entries& matrix, const Options& options = with_amg()) {
  const Answer answer = expect_solved(matrix, options);
  EXPECT_TRUE(answer.abandoned.empty()) << story_of(answer);
  EXPECT_GT(answer.levels.size(), 1U);
  return answer.iterations;
}

/// For a b that is the same on any ranks.
Result solve_model(const Communicator& comm, const char* name, GlobalIndex rows) {
  const auto matrix = gallery::model_matrix(comm, name, rows);
  serial::Vector b(matrix.rows());
  for (Index row = 0; row < matrix.rows(); ++row)
    b[row] = uniform_random(1, matrix.partition().first_row() + row) - 0.5;
  return Solver(matrix, with_amg()).solve(on_device(b), on_device(serial::Vector(b.size())));
}

std::vector<GlobalIndex> aggregates_of(const Matrix<double>& matrix) {
  const auto all = on_device(std::vector<std::uint8_t>(matrix.rows(), 1));
  const auto labels = aggregate(matrix.exec(), matrix.partition(), matrix.halo(),
                                {joined_graph(*matrix.pattern()), all})
                          .of_row;
  std::vector<GlobalIndex> whole(matrix.partition().global_rows());
  const auto own = on_host(part(labels, 0, matrix.rows()));
  std::copy(own.begin(), own.end(), whole.begin() + matrix.partition().first_row());
  matrix.comm().reduce(Reduction::sum, whole.data(), static_cast<int>(whole.size()));
  return whole;
}

TEST(AggregationAcrossRanks, CoversTheGraphWithBalls) {
  for (const auto& whole : {serial::grid(37, 23), serial::shuffled(serial::grid(20, 30), 1),
                            serial::with_hubs(500, 2), serial::clique(9)}) {
    const auto labels = aggregates_of(Spread(whole).matrix);

    // Each aggregate has a root, which holds all its neighbours and reaches the rest through them.
    const auto neighbours = serial::neighbours(whole);
    std::vector<int> has_root(*std::max_element(labels.begin(), labels.end()) + 1);
    ASSERT_GE(*std::min_element(labels.begin(), labels.end()), 0);
    for (std::size_t row = 0; row < labels.size(); ++row) {
      std::vector<GlobalIndex> rest = labels;
      rest[row] = no_index;
      for (const int near : neighbours[row]) {
        rest[near] = no_index;
        for (const int far : neighbours[near]) rest[far] = no_index;
      }
      const auto is_own = [&](int near) { return labels[near] == labels[row]; };
      if (std::all_of(neighbours[row].begin(), neighbours[row].end(), is_own) &&
          std::count(rest.begin(), rest.end(), labels[row]) == 0) {
        has_root[labels[row]] = 1;
      }
    }
    EXPECT_EQ(has_root, std::vector<int>(has_root.size(), 1));
  }
}

TEST(AmgAcrossRanks, EstimatesHowFarEigenvaluesAreFromTheRealAxis) {
  constexpr int side = 30;
  const auto skew_of = [](const Entries& matrix) {
    const Rig rig(matrix);
    const auto product = make_product_operator(rig.matrix());
    return amg::estimate_skew<double>(*product,
                                      product->to_ordered(rig.own(Vector(side * side, 4))));
  };
  EXPECT_LT(skew_of(grid(side)), 1e-6);
  // The eigenvalues are 1 + i (cos a + cos b) / 2.
  EXPECT_NEAR(skew_of(grid(side, 4, 1, -1)), std::cos(M_PI / (side + 1)), 0.2);
}

TEST(AmgAcrossRanks, TheCycleIsHermitianDefiniteAndRepeatable) {
  using Scalar = Kokkos::complex<double>;
  const Entries matrix = grid(40, 4, {-0.99, 0.1}, {-0.99, -0.1});
  const Rig<Scalar> rig(matrix);
  const auto product = make_product_operator(rig.matrix());
  const Vector u = random_vector(matrix.rows, 1, true);
  const Vector v = random_vector(matrix.rows, 2, true);
  const auto dot = [](const Vector& x, const Vector& y) {
    return std::inner_product(x.begin(), x.end(), y.begin(), Complex(), std::plus<>(),
                              [](Complex a, Complex b) { return std::conj(a) * b; });
  };
  for (const auto& [degree, precision] : {std::pair{1, Precision::full},
                                          {2, Precision::full},
                                          {3, Precision::full},
                                          {2, Precision::single}}) {
    const AmgSettings settings{0.1, 0, degree, precision};
    const double rounding = precision == Precision::full ? 1e-12 : 1e-6;
    const auto cycle = [&](const Vector& r) {
      const auto z = product->make_vector();
      Amg<Scalar>(rig.matrix(), product, settings).apply(product->to_ordered(rig.own(r)), z);
      return rig.whole(product->to_natural(z));
    };
    const Vector from_u = cycle(u);
    EXPECT_LT(std::abs(dot(v, from_u) - dot(cycle(v), u)), rounding * std::abs(dot(u, from_u)));
    EXPECT_GT(dot(u, from_u).real(), 0);
    EXPECT_TRUE(cycle(u) == from_u);
  }
}

TEST(AmgAcrossRanks, SolvesInEveryScalarType) {
  for (const auto& [name, is_complex, tolerance, solve] : flavours) {
    const Entries matrix = scaled_and_shifted(grid(50), 1, 0.001);
    const Vector b = product_of(matrix, random_vector(matrix.rows, 1, is_complex));
    const Answer answer = solve(matrix, with_amg(), b);
    EXPECT_TRUE(solves(answer, matrix, b, tolerance)) << name;
    EXPECT_LT(answer.iterations, 20) << name;
  }
}

TEST(AmgAcrossRanks, TakesTheIterationsOfOneRankOnEveryModel) {
  for (const auto& model : gallery::model_list()) {
    if (!model.is_elliptic) continue;
    const char* const name = model.name.c_str();
    const GlobalIndex rows = model.entries_per_row > 7 ? 2500 : 6000;
    const Result result = solve_model(world(), name, rows);
    EXPECT_TRUE(result.converged() && result.iterations < 30) << name << story_of(result);
    EXPECT_LT(operator_complexity(result.levels), 2) << name;
    EXPECT_EQ(result.levels.front().ranks, world().size());
    if (world().rank() == 0 && world().size() > 1) {
      EXPECT_LE(result.iterations, std::ceil(1.2 * solve_model({}, name, rows).iterations)) << name;
    }
  }
}

TEST(AmgAcrossRanks, WorksInTheOrderOfAProductThatMovesTheRows) {
  const Entries first = grid(40);
  for (const Entries& matrix : {first, with_rows_scaled(first, 2, true)}) {
    const Rig rig(matrix);
    const Index rows = rig.matrix().rows();
    // Some ranks keep their order.
    std::vector<Index> positions(world().rank() % 3 == 2 ? 0 : rows);
    std::iota(positions.rbegin(), positions.rend(), 0);
    const VectorSpace<double> reversed(Execution(), rig.matrix().partition(), on_device(positions),
                                       whole_slices(rows));
    const auto product =
        std::make_shared<SellOperator<double>>(rig.matrix(), reversed, reversed.positions());
    const Entries next = scaled_and_shifted(matrix, -2, 0);
    const auto updated = rig.matrix().with_values(rig.own_values(next));
    for (const int block_size : {1, 2}) {
      product->update_values(rig.matrix());
      Amg<double> amg(rig.matrix(), product, {0.2, block_size, 2});
      product->update_values(updated);
      amg.update_values(updated);
      const Vector b = product_of(next, random_vector(next.rows, 1));
      const auto x = product->make_vector();
      const Result result = ConjugateGradient<double>(product).solve(
          product->to_ordered(rig.own(b)), x, &amg, {1e-8, block_size == 1 ? 15 : 150});
      EXPECT_TRUE(solves({result, rig.whole(product->to_natural(x))}, next, b)) << block_size;
    }
  }
}

TEST(Amg, IterationsHardlyGrowWithTheSize) {
  EXPECT_LE(solve_model({}, "poisson7", 100000).iterations,
            1.3 * solve_model({}, "poisson7", 5000).iterations);
}

TEST(AmgAcrossRanks, GathersItsLevelsUntilRanksAreEmpty) {
  const Result result = solve_model(world(), "poisson5", tuning::on_gpu ? 200000 : 20000);
  EXPECT_TRUE(result.converged());
  ASSERT_GT(result.levels.size(), 2U);
  EXPECT_GE(result.levels[1].ranks, std::min(world().size(), 2));
  EXPECT_LE(result.levels[2].ranks, 4);
  EXPECT_EQ(result.levels.back().ranks, 1);
  EXPECT_LE(result.levels.back().rows, 500);

  const Answer tiny = expect_solved(from_rows({{2, -1, 0}, {-1, 2, -1}, {0, -1, 2}}), with_amg());
  EXPECT_EQ(tiny.iterations, 1);
}

TEST(AmgAcrossRanks, SolvesASingularSystemOnlyIfItIsConsistent) {
  // Small parts each shrink to one row, whose diagonal is then only rounding.
  for (const Entries& matrix : {neumann(50), repeated(scaled_and_shifted(neumann(3), 0.37, 0), 60),
                                repeated(scaled_and_shifted(neumann(2), 0.1, 0), 700)}) {
    EXPECT_LT(iterations_for(matrix), 20);
  }
  const Entries matrix = neumann(30);
  Vector b = product_of(matrix, random_vector(matrix.rows, 1));
  for (Complex& value : b) value += 1;
  const Answer answer = Rig(matrix).solve(with_amg(), b);
  EXPECT_FALSE(answer.converged());
  EXPECT_NE(answer.reason, StopReason::iteration_limit) << story_of(answer);
  EXPECT_NEAR(answer.relative_residual, relative_residual(matrix, b, answer.x), 1e-3);
}

TEST(AmgAcrossRanks, LeavesRowsThatStandAloneToTheSmoother) {
  const Answer answer = expect_solved(identity(3500), with_amg());
  EXPECT_EQ(answer.iterations, 1);
  EXPECT_EQ(answer.levels.size(), 1U);
  for (const double factor : {1.0, 1e6}) {
    for (const int period : {2, 50, 97}) {
      const Answer fixed =
          expect_solved(with_fixed_rows(scaled_and_shifted(grid(50), factor, 0), period),
                        with_amg(Method::gmres));
      EXPECT_LT(fixed.iterations, 20) << factor << ' ' << period;
      EXPECT_LE(fixed.levels.back().rows, 500);
    }
  }
}

/// A x, for a random x whose unknowns have the units that the diagonal implies. Any other x would
/// be lost in the rounding of b, if rows and columns are scaled alike.
Vector rhs_in_units(const Entries& matrix) {
  Vector x = random_vector(matrix.rows, 1);
  for (int row = 0; row < matrix.rows; ++row)
    x[row] /= std::sqrt(matrix.find(row, row).value_or(1));
  return product_of(matrix, x);
}

TEST(AmgAcrossRanks, IsBlindToSignAndScale) {
  const Entries matrix = grid(50);
  const int plain = iterations_for(matrix);
  for (const double factor : {-1.0, 1e-40, -1e40})
    EXPECT_EQ(iterations_for(scaled_and_shifted(matrix, factor, 0)), plain) << factor;
  const Entries in_units = with_rows_scaled(matrix, 3, true);
  const Answer answer = Rig(in_units).solve(with_amg(), rhs_in_units(in_units));
  EXPECT_TRUE(solves(answer, in_units, rhs_in_units(in_units)));
  EXPECT_LE(all_iterations(answer), plain + 2);
  EXPECT_LE(iterations_for(with_rows_scaled(matrix, 3, false), with_amg(Method::gmres)), plain + 2);
  EXPECT_LT(iterations_for(layered(14, 1e6)), 25);
}

TEST(AmgAcrossRanks, SinglePrecisionCostsNoAccuracyAtAnyScale) {
  Options single = with_amg();
  single.tolerance = 1e-12;
  Options full = single;
  full.preconditioner_precision = Precision::full;
  for (const Entries& matrix :
       {scaled_and_shifted(grid(50), 1e-100, 0), scaled_and_shifted(grid(50), 1e100, 0),
        with_rows_scaled(grid(50), 25, true), layered(14, 1e8), neumann(50)}) {
    const Vector b = rhs_in_units(matrix);
    const Answer answer = Rig(matrix).solve(single, b);
    EXPECT_TRUE(solves(answer, matrix, b, 1e-12));
    EXPECT_NEAR(answer.iterations, Rig(matrix).solve(full, b).iterations, 1);
  }
}

TEST(AmgAcrossRanks, SuitsDiffusionAlone) {
  const auto suits = [](const Matrix<double>& matrix) {
    const RowSample sample(matrix);
    return amg::is_like_mesh(*matrix.pattern(), sample) &&
           amg::suited_multigrid(*matrix.pattern(), sample, matrix.is_hermitian()) ==
               amg::Suited::aggregation;
  };
  constexpr int side = 40;
  EXPECT_TRUE(suits(Rig(grid(side)).matrix()));
  EXPECT_TRUE(suits(Rig(grid(side, 4.3, -1, -1.3)).matrix()));
  EXPECT_TRUE(suits(gallery::model_matrix(world(), "grounded", 3000)));
  EXPECT_FALSE(suits(gallery::model_matrix(world(), "powerlaw", 3000)));
  EXPECT_FALSE(suits(Rig(grid(side, 4.5)).matrix()));
  EXPECT_FALSE(suits(Rig(grid(side, 3.5)).matrix()));
  EXPECT_FALSE(suits(Rig(grid(side, 24, -1, -21)).matrix()));
}

TEST(Amg, IsTheAutomaticChoiceWhereItSuits) {
  const auto matrix = gallery::model_matrix({}, "poisson5", amg::least_suited_rows + 1000);
  EXPECT_EQ(Solver(matrix).preconditioner_name(), "amg");
  EXPECT_EQ(Solver(gallery::model_matrix({}, "poisson5", 1000)).preconditioner_name(), "ic0");
  SystemTraits traits{true, true, true, true, false, Preconditioning::amg};
  const std::vector<Stage> plan = plan_for({}, traits);
  EXPECT_EQ(plan.at(1), (Stage{Method::cg, Preconditioning::ic0}));
  traits.may_be_definite = false;
  EXPECT_EQ(plan_for({}, traits).front(), (Stage{Method::bicgstab, Preconditioning::amg}));
  EXPECT_EQ(plan_for({Method::cg}, traits).front().preconditioner, Preconditioning::jacobi);
}

TEST(AmgAcrossRanks, TakesMildConvectionUnderGmres) {
  EXPECT_LT(iterations_for(grid(50, 4.3, -1, -1.3), with_amg(Method::gmres)), 20);
}

TEST(Amg, DampsCoarseLevelsThatConvectionRules) {
  const Result result = solve_model({}, "convection", 100000);
  EXPECT_TRUE(result.converged() && result.abandoned.empty()) << story_of(result);
  EXPECT_LT(result.iterations, 25);
}

TEST(AmgAcrossRanks, FollowsNewValuesOnTheSameLevels) {
  for (const Entries& first : {grid(40), with_rows_scaled(grid(40), 2, true)}) {
    const Rig rig(first);
    Solver solver(rig.matrix(), with_amg());
    const Vector b = product_of(first, random_vector(first.rows, 1));
    const Answer before = rig.solve(solver, b);
    for (const Entries& next :
         {scaled_and_shifted(first, -3, 0), scaled_and_shifted(first, 1, 0.1)}) {
      solver.update_values(rig.own_values(next));
      const Answer after = rig.solve(solver, b);
      EXPECT_TRUE(solves(after, next, b));
      EXPECT_LE(after.iterations, before.iterations + 2);
      EXPECT_EQ(operator_complexity(after.levels), operator_complexity(before.levels));
    }
    solver.update_values(rig.own_values(first));
    EXPECT_TRUE(rig.solve(solver, b).x == before.x);
  }
}

TEST(AmgAcrossRanks, RigidBodyModesHelpABeamToBend) {
  constexpr int length = 210;
  constexpr int height = 8;
  const Entries beam = truss(length, height);
  const Rig rig(beam);
  Vector coordinates;
  for (int x = 0; x < length; ++x) {
    for (int y = 0; y < height; ++y) coordinates.insert(coordinates.end(), {1e7 + x, 1.0 * y});
  }
  // The ranks' shares divide some nodes, so the modes are made whole and then shared out.
  serial::Vector real_coordinates;
  for (const Complex& value : coordinates) real_coordinates.push_back(value.real());
  NearNullspace<double> modes = rigid_body_modes({}, on_device(real_coordinates), 2);
  ASSERT_EQ(modes.vectors.size(), 3U);
  for (auto& vector : modes.vectors) {
    const auto values = on_host(vector);
    const Vector forces = product_of(beam, Vector(values.begin(), values.end()));
    for (int row = 2 * height; row < beam.rows; ++row) ASSERT_EQ(forces[row], 0.0) << row;
    vector = rig.own(Vector(values.begin(), values.end()));
  }

  const Vector b = product_of(beam, random_vector(beam.rows, 1));
  const auto iterations_with = [&](const NearNullspace<double>& nullspace) {
    Solver solver(rig.matrix(), {Method::automatic, Preconditioning::automatic, 1e-8}, nullspace);
    const Answer answer = rig.solve(solver, b);
    EXPECT_TRUE(solves(answer, beam, b));
    EXPECT_EQ(names_of(answer), "cg+amg");
    return answer.iterations;
  };
  const int with_modes = iterations_with(modes);
  const int with_found_blocks = iterations_with({});
  EXPECT_LT(with_modes, 25);
  EXPECT_LT(1.5 * with_modes, with_found_blocks);
  EXPECT_EQ(iterations_with({{}, 2}), with_found_blocks);
  EXPECT_GT(iterations_with({{}, 1}), with_found_blocks);
  modes.vectors.push_back(modes.vectors.front());
  EXPECT_NEAR(iterations_with(modes), with_modes, 2);
}

TEST(AmgAcrossRanks, RefusesWhatItCannotUse) {
  const Rig rig(grid(20));
  const auto set_up = [&](const Options& options, const NearNullspace<double>& nullspace) {
    return [=, &rig] { const Solver solver(rig.matrix(), options, nullspace); };
  };
  Options options = with_amg();
  options.strength_threshold = -1;
  EXPECT_TRUE(refuses(set_up(options, {}), "strength_threshold must be 0 to 1"));
  EXPECT_TRUE(refuses(set_up({}, {{}, 3}), "block size 3 does not divide the 400 rows"));
  EXPECT_TRUE(refuses(set_up({}, {{}, 10}), "must be 0 to 8"));
  EXPECT_TRUE(refuses(set_up({Method::cg, Preconditioning::ic0}, {}), "a near-nullspace"));
  EXPECT_TRUE(refuses(set_up({}, {{on_device(serial::Vector(401))}}), "has 401 elements"));
  Vector vector(400, 1);
  vector[333] = std::numeric_limits<double>::infinity();
  EXPECT_TRUE(refuses(set_up({}, {{rig.own(vector)}}), "infinity in row 333"));
  EXPECT_TRUE(refuses([] { const Solver solver(Rig(saddle_point(20)).matrix(), with_amg()); },
                      "AMG divides by the diagonal, but that of global row 400"));
  EXPECT_TRUE(refuses([] { rigid_body_modes(world(), on_device(serial::Vector(4)), 3); },
                      "no multiple of 3"));
  EXPECT_TRUE(refuses([] { rigid_body_modes(world(), {}, 4); }, "2 or 3 dimensions"));
}

}  // namespace
}  // namespace polychrome::test
