#include <polychrome/krylov/result.hpp>

namespace polychrome {
namespace {

struct Wording {
  const char* name;
  const char* sentence;
};

Wording wording_of(StopReason reason) {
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
      return {"iteration_limit", "The iteration limit came before the tolerance."};
    case StopReason::indefinite:
      return {"indefinite",
              "The matrix or the preconditioner is not definite, which conjugate gradients need."};
    case StopReason::breakdown:
      return {"breakdown", "The method broke down: it would have to divide by zero."};
    case StopReason::too_slow:
      return {"too_slow",
              "The residual fell too slowly to meet the tolerance within the iteration limit."};
    case StopReason::not_finite:
      return {"not_finite", "A NaN or an infinity turned up."};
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

}  // namespace polychrome
