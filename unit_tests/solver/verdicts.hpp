// Judges a solve by the residual that plain serial code finds for its answer.
#pragma once

#include <string>

#include "rig.hpp"

namespace polychrome::test {

inline constexpr Method all_methods[] = {Method::cg, Method::gmres, Method::bicgstab};
inline constexpr Preconditioning built_in[] = {Preconditioning::none,      Preconditioning::jacobi,
                                               Preconditioning::chebyshev, Preconditioning::symgs,
                                               Preconditioning::ssor,      Preconditioning::ilu0,
                                               Preconditioning::ic0,       Preconditioning::ilut,
                                               Preconditioning::direct,    Preconditioning::amg};

inline int all_iterations(const Result& result) {
  int total = result.iterations;
  for (const Attempt& tried : result.abandoned) total += tried.iterations;
  return total;
}

inline std::string names_of(const Result& result) {
  return result.solver + "+" + result.preconditioner;
}

inline std::string story_of(const Result& result) {
  std::string story;
  for (const Attempt& tried : result.abandoned) {
    story += message(tried.solver, "+", tried.preconditioner, ": ", tried.failure, "\n");
  }
  return message(story, names_of(result), ": ", name_of(result.reason), " after ",
                 result.iterations, " at ", result.relative_residual);
}

inline testing::AssertionResult solves(const Answer& answer, const systems::Entries& matrix,
                                       const systems::Vector& b, double tolerance = 1e-8) {
  const double residual = systems::relative_residual(matrix, b, answer.x);
  if (answer.converged() && residual <= 1.1 * tolerance) return testing::AssertionSuccess();
  return testing::AssertionFailure() << story_of(answer) << "; recomputed " << residual;
}

/// Whether the solve succeeded, with an x within `bound` of the `exact` one.
inline testing::AssertionResult finds(const Answer& answer, const systems::Vector& exact,
                                      double bound) {
  const double error = systems::relative_error(answer.x, exact);
  if (answer.succeeded() && error <= bound) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << story_of(answer) << "; error " << error << ", estimated " << answer.error_estimate;
}

/// Solves for a random b, checks the answer, and returns it.
inline Answer expect_solved(const systems::Entries& matrix, const Options& options = {}) {
  const systems::Vector b = systems::product_of(matrix, systems::random_vector(matrix.rows, 1));
  Answer answer = Rig(matrix).solve(options, b);
  EXPECT_TRUE(solves(answer, matrix, b));
  return answer;
}

/// The same test for each scalar type.
struct Flavour {
  const char* name;
  bool is_complex;
  double tolerance;
  Answer (*solve)(const systems::Entries&, const Options&, const systems::Vector&);
};

template <class Scalar>
Answer solve_as(const systems::Entries& matrix, const Options& options, const systems::Vector& b) {
  return Rig<Scalar>(matrix).solve(options, b);
}

inline constexpr Flavour flavours[] = {
    {"float", false, 1e-5, solve_as<float>},
    {"double", false, 1e-8, solve_as<double>},
    {"complex float", true, 1e-5, solve_as<Kokkos::complex<float>>},
    {"complex double", true, 1e-8, solve_as<Kokkos::complex<double>>}};

}  // namespace polychrome::test
