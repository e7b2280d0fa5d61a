// What an analysis has worked out so far on a CPU, and the loops over it, a row at a time. Each
// part is made on first need.
#pragma once

#include <optional>

#include <polychrome/primitives/trisolve/chains.hpp>
#include <polychrome/primitives/trisolve/ilu0.hpp>
#include <polychrome/primitives/trisolve/substitution.hpp>
#include <polychrome/sparse/ilu/elimination.hpp>

#if !POLYCHROME_GPU

namespace polychrome::primitives {

/// The nearest rows go last, since each waits for the one before.
template <class Scalar>
void substitute(const Substitution<Scalar>& given, Index row) {
  const auto& [rows, values, b, x, alpha, triangle, is_unit, is_sorted] = given;
  const CsrRun run = rows.run_of(row, triangle, is_sorted);
  const Scalar inverse =
      is_unit ? Scalar{1} : given.inverse_of(rows.diagonal_of(row, values, is_sorted), row);
  const Index* const columns = rows.columns;
  const Offset end = run.first + run.size;
  Scalar sum = alpha * b[row - rows.base];
  if (triangle == Triangle::lower) {
    for (Offset k = run.first; k < end; ++k) {
      if (columns[k] < row) sum -= values[k] * x[columns[k] - rows.base];
    }
  } else {
    for (Offset k = end - 1; k >= run.first; --k) {
      if (columns[k] > row) sum -= values[k] * x[columns[k] - rows.base];
    }
  }
  x[row - rows.base] = is_unit ? sum : sum * inverse;
}

class Schedules {
 public:
  explicit Schedules(TriangularPattern& pattern) : pattern_(pattern) { pattern.collect(); }

  const ChainSchedule& plan_ilu0() {
    return ilu0_ ? *ilu0_ : ilu0_.emplace(pattern_, Triangle::lower, ChainSchedule::Work::ilu0);
  }

  const ChainSchedule& plan_solve(Triangle triangle) {
    std::optional<ChainSchedule>& known = solves_[static_cast<int>(triangle)];
    return known ? *known : known.emplace(pattern_, triangle, ChainSchedule::Work::solve);
  }

  template <class Scalar>
  void factor(const CsrLayout<Scalar>& layout, Scalar* /*handed*/) {
    const ChainSchedule& schedule = plan_ilu0();
    forget(layout.zero_pivot);
    schedule.run("polychrome::ilu0::factor",
                 [layout](Index row) { eliminate<Scalar>(layout, row); });
  }

  template <class Scalar>
  void solve(const Substitution<Scalar>& substitution) {
    const ChainSchedule& schedule = plan_solve(substitution.triangle);
    forget(pattern_.rows().zero_pivot(PivotOf::solve));
    schedule.run("polychrome::triangular::solve",
                 [substitution](Index row) { substitute(substitution, row); });
  }

 private:
  void forget(FirstRow* zero_pivot) const {
    pattern_.exec().fence();
    *zero_pivot = {};
  }

  TriangularPattern& pattern_;
  std::optional<ChainSchedule> ilu0_;
  std::optional<ChainSchedule> solves_[2];
};

}  // namespace polychrome::primitives

#endif
