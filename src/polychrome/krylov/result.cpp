#include <algorithm>
#include <cmath>
#include <iomanip>

#include <polychrome/core/error.hpp>
#include <polychrome/krylov/result.hpp>

namespace polychrome {
namespace {

struct Wording {
  const char* name;
  const char* sentence;
  const char* remedy = "";
};

Wording wording_of(StopReason reason) {
  const char* const sturdier_method =
      " Try another preconditioner, or allow a direct solve with a larger max_factor_entries.";
  switch (reason) {
    case StopReason::converged:
      return {"converged", "The true residual meets the tolerance."};
    case StopReason::recurrence_met_tolerance:
      return {"recurrence_met_tolerance",
              "The recurrence's residual meets the tolerance. The true one was not computed."};
    case StopReason::stagnated:
      return {"stagnated",
              "The true residual has stopped falling: in this precision, rounding errors in A x "
              "can exceed the tolerance."};
    case StopReason::iteration_limit:
      return {"iteration_limit", "The iteration limit came before the tolerance.",
              " Raise max_iterations, or try another preconditioner."};
    case StopReason::indefinite:
      return {"indefinite",
              "The matrix or the preconditioner is not definite, which conjugate gradients need.",
              " Use gmres, or leave the choice of solver open."};
    case StopReason::breakdown:
      return {"breakdown", "The method broke down: it would have to divide by zero.",
              sturdier_method};
    case StopReason::too_slow:
      return {"too_slow",
              "The residual fell too slowly to meet the tolerance within the iteration limit.",
              sturdier_method};
    case StopReason::not_finite:
      return {"not_finite", "A NaN or an infinity turned up."};
    case StopReason::rounding_limit:
      return {
          "rounding_limit",
          "x is as accurate as the arithmetic allows: what is left of the residual is rounding, "
          "and the estimated error is small."};
    case StopReason::inconsistent:
      return {"inconsistent",
              "The matrix is singular, and part of b lies outside its range. x is the "
              "least-squares solution."};
    case StopReason::singular:
      return {"singular", "The matrix is singular, and no x was found that meets the tolerance.",
              " Check the boundary conditions, or declare the null space."};
    case StopReason::not_hermitian:
      return {"not_hermitian",
              "The matrix is not symmetric or Hermitian, which conjugate gradients need.",
              " Use gmres or bicgstab, or leave the choice of solver open."};
  }
  return {"unknown", "The reason is not known."};
}

}  // namespace

const char* name_of(StopReason reason) {
  return wording_of(reason).name;
}

const char* describe(StopReason reason) {
  return wording_of(reason).sentence;
}

void join_runs(const Result& earlier, Result& later) {
  later.iterations += earlier.iterations;
  later.history.insert(later.history.begin(), earlier.history.begin(), earlier.history.end());
  later.seconds += earlier.seconds;
  later.guess_residual = earlier.guess_residual;
  later.guess_scaled_residual = earlier.guess_scaled_residual;
  // A restart forgets the slow modes, so the error that a unit of residual stood for is kept.
  const double error = earlier.error_estimate * later.scaled_residual / earlier.scaled_residual;
  if (std::isfinite(error)) {
    later.error_estimate =
        later.iterations > earlier.iterations ? std::max(later.error_estimate, error) : error;
  }
}

std::string explain(const Result& result) {
  const Wording wording = wording_of(result.reason);
  if (result.reason != StopReason::inconsistent) return message(wording.sentence, wording.remedy);
  return message(wording.sentence, " The part out of range is ", std::scientific,
                 std::setprecision(2), result.out_of_range, " of the norm of b.");
}

}  // namespace polychrome
