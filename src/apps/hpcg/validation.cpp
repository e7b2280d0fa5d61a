#include "validation.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace hpcg {
namespace {

using polychrome::message;

/// A copy with global rows g = 0 to 8 scaled by (g + 2) million, and the rest by a million.
Vector exaggerated(const System& system, const Vector& natural) {
  const Vector scaled = polychrome::allocate<double>("hpcg::scaled", polychrome::length(natural));
  system.vectors.waxpby(1e6, natural, 0, natural, scaled);
  // A box is at least 16 points wide, so the first rank has all nine.
  for (int row = 0; row < 9 && system.matrix.first_row() == 0; ++row) {
    const Vector element = polychrome::part(scaled, row, 1);
    system.vectors.waxpby(row + 2, element, 0, element, element);
  }
  return scaled;
}

/// How far u . (A v) is from v . (A u), in units of the rounding that HPCG allows.
template <class Apply>
double departure(const System& system, const Vector& u, const Vector& v, const Apply& apply) {
  const auto& vectors = system.vectors;
  const Vector product = system.matrix.make_vector();
  apply(v, product);
  const double one_way = vectors.dot(u, product);
  apply(u, product);
  const double other_way = vectors.dot(v, product);
  constexpr double matrix_norm = 52;
  return std::abs(one_way - other_way) / (2 * matrix_norm * vectors.dot(u, u) * vectors.dot(v, v) *
                                          std::numeric_limits<double>::epsilon());
}

void log_exact_residual(const System& system, Output& output) {
  const auto& matrix = system.matrix;
  const Vector ones = matrix.to_ordered(
      polychrome::allocate_filled(matrix.exec(), "hpcg::ones", matrix.rows(), 1.0));
  const Vector residual = matrix.make_vector();
  for (int call = 0; call < 2; ++call) {
    matrix.apply(ones, residual);
    system.vectors.waxpby(1, system.b, -1, residual, residual);
    output.log(
        message("SpMV call [", call, "] Residual [", system.vectors.max_norm(residual), "]"));
  }
}

}  // namespace

SpectralTest test_spectrum(System& system, Output& output) {
  const auto& matrix = system.matrix;
  const Vector diagonal = matrix.copy_diagonal();
  const Vector rhs = matrix.to_ordered(exaggerated(system, matrix.to_natural(system.b)));
  matrix.replace_diagonal(exaggerated(system, diagonal));

  bool all_converged = true;
  const auto most_iterations = [&](System::Preconditioning preconditioning) {
    constexpr double tolerance = 1e-12 * tolerance_slack;
    int most = 0;
    for (int call = 0; call < 2; ++call) {
      const auto result = system.solve(rhs, reference_iterations, tolerance, preconditioning);
      output.log(message("Call [", call, "] Number of Iterations [", result.iterations,
                         "] Scaled Residual [", result.relative_residual, "]"));
      all_converged =
          all_converged && result.reason == polychrome::StopReason::recurrence_met_tolerance;
      most = std::max(most, result.iterations);
    }
    return most;
  };
  SpectralTest test;
  test.plain_iterations = most_iterations(System::Preconditioning::none);
  test.preconditioned_iterations = most_iterations(System::Preconditioning::multigrid);
  test.passed = all_converged && test.plain_iterations <= SpectralTest::plain_limit &&
                test.preconditioned_iterations <= SpectralTest::preconditioned_limit;
  matrix.replace_diagonal(diagonal);
  return test;
}

SymmetryTest test_symmetry(const System& system, Output& output) {
  const Vector u = system.random_vector(1);
  const Vector v = system.random_vector(2);
  SymmetryTest test;
  test.matrix_departure =
      departure(system, u, v, [&](const Vector& x, const Vector& y) { system.matrix.apply(x, y); });
  output.log(message("Departure from symmetry (scaled) for SpMV abs(x'*A*y - y'*A*x) = ",
                     test.matrix_departure));
  test.multigrid_departure = departure(
      system, u, v, [&](const Vector& x, const Vector& y) { system.multigrid.apply(x, y); });
  output.log(message("Departure from symmetry (scaled) for MG abs(x'*Minv*y - y'*Minv*x) = ",
                     test.multigrid_departure));
  log_exact_residual(system, output);
  return test;
}

}  // namespace hpcg
