#include <cstdint>

#include <polychrome/backend/call_scope.hpp>
#include <polychrome/primitives/faults.hpp>
#include <polychrome/primitives/trisolve/cpu_schedules.hpp>
#include <polychrome/primitives/trisolve/gpu_schedules.hpp>
#include <polychrome/primitives/trisolve/ilu0.hpp>
#include <polychrome/primitives/wait.hpp>

namespace polychrome::primitives {
namespace {

constexpr std::size_t workspace_alignment = 16;

/// The caller's workspace, or a borrowed one.
std::shared_ptr<void> memory_for(const Execution& exec, const Workspace& given, std::size_t bytes) {
  if (given.data == nullptr && given.bytes == 0) return borrow_bytes(exec, bytes);
  if (given.data == nullptr) throw ArgumentError(Fault::null_pointer, "workspace is null.");
  if (reinterpret_cast<std::uintptr_t>(given.data) % workspace_alignment != 0) {
    throw ArgumentError(Fault::invalid_pointer, "workspace is not aligned to ", workspace_alignment,
                        " bytes.");
  }
  if (given.bytes < bytes) {
    throw ArgumentError(Fault::small_workspace, "workspace has ", given.bytes, " bytes, but needs ",
                        bytes, ".");
  }
  return {std::shared_ptr<void>(), given.data};
}

KOKKOS_INLINE_FUNCTION Index first_zero(const Findings& findings, PivotOf work, bool is_unit) {
  const FirstRow numerical = findings.zero_pivot[static_cast<int>(work)];
  const bool is_structural = !is_unit && findings.no_diagonal.from_end > numerical.from_end;
  return (is_structural ? findings.no_diagonal : numerical).row();
}

void write_first_zero(const Execution& exec, const Findings* findings, PivotOf work, bool is_unit,
                      const Indices& row) {
  for_each(
      exec, "polychrome::triangular::zero_pivot", 1,
      KOKKOS_LAMBDA(Index) { row.set(0, first_zero(*findings, work, is_unit)); });
}

}  // namespace

struct TriangularAnalysis::State {
  State(const Execution& exec, const CsrPattern& given)
      : pattern(exec, given), schedules(pattern) {}

  bool has_no_pivots(PivotOf work) const { return work == PivotOf::solve && last_solve_was_unit; }

  TriangularPattern pattern;
  Schedules schedules;
  bool last_solve_was_unit = false;
};

std::size_t TriangularAnalysis::workspace_bytes(Offset rows, Offset entries,
                                                std::size_t scalar_bytes) {
  check_dimension(rows, "rows");
  check_entries(entries, "entries");
  // A CPU uses none, but asks for some, so that a program tried there passes one on a GPU.
  const Offset scalars = tuning::on_gpu ? CsrLayout<float>::handed_size(rows, entries) : 1;
  return scalars * scalar_bytes;
}

TriangularAnalysis::TriangularAnalysis(const Execution& exec, const CsrPattern& pattern) {
  const CallScope scope(exec);
  check_queued(exec);
  state_ = std::make_unique<State>(exec, pattern);
  state_->schedules.plan_ilu0();
}

TriangularAnalysis::TriangularAnalysis(const Execution& exec, const CsrPattern& pattern,
                                       Triangle triangle) {
  const CallScope scope(exec);
  check_queued(exec);
  state_ = std::make_unique<State>(exec, pattern);
  add(triangle);
}

TriangularAnalysis::TriangularAnalysis(TriangularAnalysis&&) noexcept = default;
TriangularAnalysis& TriangularAnalysis::operator=(TriangularAnalysis&&) noexcept = default;
TriangularAnalysis::~TriangularAnalysis() = default;

void TriangularAnalysis::add(Triangle triangle) {
  const CallScope scope(state_->pattern.exec());
  check_queued(state_->pattern.exec());
  state_->schedules.plan_solve(triangle);
}

template <class Scalar>
void TriangularAnalysis::factor_ilu0(const Array<Scalar>& values,
                                     const std::optional<Boost<Scalar>>& boost,
                                     const Workspace& workspace) {
  const TriangularPattern& pattern = state_->pattern;
  const CallScope scope(pattern.exec());
  const PatternRows& rows = pattern.rows();
  check_array(values, pattern.entries(), "values");
  if (boost && !(boost->threshold >= 0 && is_finite(boost->value))) {
    throw ArgumentError(Fault::bad_value,
                        "A boost needs a threshold of 0 or more, and a finite value.");
  }
  if (!pattern.is_sorted()) {
    throw Error(message("ILU0 needs columns that ascend, with no repeats, but row ",
                        pattern.findings().unsorted.row(), " has others."));
  }
  if (rows.rows == 0) return;
  const auto memory = memory_for(pattern.exec(), workspace,
                                 workspace_bytes(rows.rows, pattern.entries(), sizeof(Scalar)));
  const CsrLayout<Scalar> layout{rows.columns,
                                 values.data(),
                                 values.data(),
                                 rows.spans,
                                 rows.zero_pivot(PivotOf::ilu0),
                                 boost ? boost->threshold : -1,
                                 boost ? boost->value : Scalar{0}};
  state_->schedules.factor(layout, static_cast<Scalar*>(memory.get()));
}

template <class Scalar>
void TriangularAnalysis::solve(Triangle triangle, Diagonal diagonal,
                               const ConstArray<Scalar>& values, const ConstArray<Scalar>& b,
                               const Array<Scalar>& x, std::remove_const_t<Scalar> alpha) {
  const TriangularPattern& pattern = state_->pattern;
  const CallScope scope(pattern.exec());
  const PatternRows& rows = pattern.rows();
  check_array(values, pattern.entries(), "values");
  check_array(b, rows.rows, "b");
  check_array(x, rows.rows, "x");
  if (b.data() != x.data()) check_apart(b, x, "b and x");
  check_apart(values, x, "values and x");
  if (rows.rows == 0) return;
  const bool is_unit = diagonal == Diagonal::unit;
  state_->schedules.solve(Substitution<Scalar>{rows, values.data(), b.data(), x.data(), alpha,
                                               triangle, is_unit, pattern.is_sorted()});
  state_->last_solve_was_unit = is_unit;
}

Offset TriangularAnalysis::zero_pivot(PivotOf work) const {
  check_queued(state_->pattern.exec());
  state_->pattern.collect();
  return first_zero(state_->pattern.findings(), work, state_->has_no_pivots(work));
}

void TriangularAnalysis::zero_pivot(PivotOf work, const Indices& row) const {
  check_array(row, 1, "row");
  write_first_zero(state_->pattern.exec(), state_->pattern.rows().findings, work,
                   state_->has_no_pivots(work), row);
}

#define POLYCHROME_INSTANTIATE(Scalar)                                                     \
  template void TriangularAnalysis::factor_ilu0(                                           \
      const Array<Scalar>&, const std::optional<Boost<Scalar>>&, const Workspace&);        \
  template void TriangularAnalysis::solve(Triangle, Diagonal, const ConstArray<Scalar>&,   \
                                          const ConstArray<Scalar>&, const Array<Scalar>&, \
                                          Scalar);
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome::primitives
