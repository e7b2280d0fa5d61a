// What an analysis has worked out so far on a GPU, and the kernels over it. Each part is made on
// first need.
#pragma once

#include <optional>

#include <polychrome/primitives/trisolve/ilu0.hpp>
#include <polychrome/primitives/trisolve/lane_solve.hpp>
#include <polychrome/sparse/ilu/elimination_plan.hpp>

#if POLYCHROME_GPU

namespace polychrome::primitives {

struct SpanLengths {
  const RowSpan* spans;

  KOKKOS_FORCEINLINE_FUNCTION Offset operator()(Index row) const {
    return spans[row].left + spans[row].right;
  }
};

class Schedules {
 public:
  explicit Schedules(TriangularPattern& pattern) : pattern_(pattern) {}

  const EliminationPlan& plan_ilu0() {
    if (ilu0_) return *ilu0_;
    const PatternRows& rows = pattern_.rows();
    EliminationPlan plan(nullptr, rows.base, rows.rows, tuning::warp_size);
    // If nearly all the rows are in flight at once, their order does not matter.
    if (rows.rows > 2 * resident_eliminations) {
      const Levels& lower = levels(Triangle::lower);
      const int subgroup_size =
          elimination_subgroup_size(pattern_.entries(), rows.rows, lower.count());
      order_ = lower.padded_order(tuning::warp_size / subgroup_size);
      plan = {order_.data(), 0, static_cast<Index>(order_.size()), subgroup_size};
    } else {
      pattern_.collect();
    }
    if (pattern_.findings().longest_row > plan.longest_row())
      plan.add_long_rows(pattern_.exec(), SpanLengths{rows.spans});
    return ilu0_.emplace(plan);
  }

  const LanePlan& plan_solve(Triangle triangle) {
    std::optional<LanePlan>& plan = solves_[static_cast<int>(triangle)];
    return plan ? *plan : plan.emplace(pattern_, triangle, levels(triangle));
  }

  template <class Scalar>
  void factor(const CsrLayout<Scalar>& layout, Scalar* handed) {
    const EliminationPlan& plan = plan_ilu0();
    const PatternRows& rows = pattern_.rows();
    prepare_flags(pattern_.exec(), handed, layout.handed_size(rows.rows, pattern_.entries()),
                  &layout.zero_pivot->from_end);
    plan.run(pattern_.exec(), layout, handed, &rows.findings->ticket);
  }

  template <class Scalar>
  void solve(const Substitution<Scalar>& substitution) {
    const LanePlan& plan = plan_solve(substitution.triangle);
    const Execution& exec = pattern_.exec();
    const PatternRows& rows = pattern_.rows();
    const auto bytes = static_cast<Offset>(plan.slots * sizeof(Scalar));
    if (handed_.size() < bytes) handed_ = {exec, bytes};
    auto* const handed = reinterpret_cast<Scalar*>(handed_.data());
    prepare_flags(exec, handed, plan.slots, &rows.zero_pivot(PivotOf::solve)->from_end);
    constexpr int threads = sizeof(Scalar) > sizeof(double) ? 768 : 1024;
    for_each_in_turn<Kokkos::LaunchBounds<Lane::team_size, threads / Lane::team_size>>(
        exec, "polychrome::triangular::solve", plan.lanes.size(), &rows.findings->ticket,
        LaneSolve<Scalar>{substitution, plan.lanes.data(), plan.gates.data(), handed});
  }

 private:
  const Levels& levels(Triangle triangle) {
    std::optional<Levels>& known = levels_[static_cast<int>(triangle)];
    return known ? *known : known.emplace(pattern_, triangle);
  }

  TriangularPattern& pattern_;
  std::optional<Levels> levels_[2];
  std::optional<LanePlan> solves_[2];
  Scratch<Index> order_;
  std::optional<EliminationPlan> ilu0_;
  Scratch<char> handed_;
};

}  // namespace polychrome::primitives

#endif
