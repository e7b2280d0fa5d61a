#include <cstdint>

#include <polychrome/primitives/faults.hpp>
#include <polychrome/primitives/triangular_ilu0.hpp>
#include <polychrome/primitives/triangular_solve.hpp>

namespace polychrome::primitives {
namespace {

#ifndef FACTOR_TEAMS
#define FACTOR_TEAMS 6
#endif
#ifndef SOLVE_TEAMS
#define SOLVE_TEAMS 8
#endif

constexpr std::size_t workspace_alignment = 16;

/// The pivots by row, and on a GPU the copy that hands U over.
Offset factor_scalars(Offset rows, Offset entries) {
  return rows + 1 + (tuning::on_gpu ? entries : 0);
}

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

/// Marks the slots that rows will publish as pending, and forgets the last zero pivot. With a
/// `copy`, what they held goes there first.
template <class Scalar>
void prepare(const Execution& exec, Scalar* slots, Offset count, Scalar* copy, FirstRow* pivot) {
  if (!tuning::on_gpu) {
    exec.fence();
    *pivot = {};
    return;
  }
  const Offset threads = count < (1 << 20) ? count : divide_up<Offset>(count, 4);
  Kokkos::parallel_for(
      "polychrome::triangular::prepare",
      Kokkos::RangePolicy<Execution, Kokkos::IndexType<Offset>>(exec, 0, threads),
      KOKKOS_LAMBDA(Offset thread) {
        if (thread == 0) *pivot = {};
        for (Offset k = thread; k < count; k += threads) {
          if (copy != nullptr) copy[k] = slots[k];
          mark_pending(slots + k);
        }
      });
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
  State(const Execution& exec, const CsrPattern& given) : pattern(exec, given) {}

  const Schedule& schedule(Triangle triangle, const Workspace& workspace) {
    std::optional<Schedule>& known = schedules[static_cast<int>(triangle)];
    if (known) return *known;
    const std::size_t bytes = Schedule::workspace_bytes(pattern.rows().rows);
    return known.emplace(pattern, triangle, memory_for(pattern.exec(), workspace, bytes).get());
  }

  FirstRow* zero_pivot(PivotOf work) const {
    return pattern.rows().findings->zero_pivot + static_cast<int>(work);
  }
  bool has_no_pivots(PivotOf work) const { return work == PivotOf::solve && last_solve_was_unit; }

  TriangularPattern pattern;
  std::optional<Schedule> schedules[2];
  bool last_solve_was_unit = false;
};

std::size_t TriangularAnalysis::workspace_bytes(Offset rows, Offset entries,
                                                std::size_t scalar_bytes) {
  check_dimension(rows, "rows");
  check_entries(entries, "entries");
  return std::max(Schedule::workspace_bytes(rows), factor_scalars(rows, entries) * scalar_bytes);
}

TriangularAnalysis::TriangularAnalysis(const Execution& exec, const CsrPattern& pattern,
                                       Triangle triangle, const Workspace& workspace)
    : state_(std::make_unique<State>(exec, pattern)) {
  add(triangle, workspace);
}

TriangularAnalysis::TriangularAnalysis(TriangularAnalysis&&) noexcept = default;
TriangularAnalysis& TriangularAnalysis::operator=(TriangularAnalysis&&) noexcept = default;
TriangularAnalysis::~TriangularAnalysis() = default;

void TriangularAnalysis::add(Triangle triangle, const Workspace& workspace) {
  state_->schedule(triangle, workspace);
}

template <class Scalar>
void TriangularAnalysis::factor_ilu0(const Array<Scalar>& values,
                                     const std::optional<Boost<Scalar>>& boost,
                                     const Workspace& workspace) {
  const TriangularPattern& pattern = state_->pattern;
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
  const Offset scalars = factor_scalars(rows.rows, pattern.entries());
  const auto memory = memory_for(pattern.exec(), workspace, scalars * sizeof(Scalar));
  const Schedule& schedule = state_->schedule(Triangle::lower, {});

  auto* const pivots = static_cast<Scalar*>(memory.get());
  FirstRow* const zero_pivot = state_->zero_pivot(PivotOf::ilu0);
  prepare<Scalar>(pattern.exec(), pivots, scalars, nullptr, zero_pivot);
  const CsrLayout<Scalar> layout{rows.spans, values.data(), zero_pivot,
                                 boost ? boost->threshold : -1, boost ? boost->value : Scalar{0}};
  Scalar* const handed = tuning::on_gpu ? pivots + rows.rows + 1 : values.data();
  schedule.run<Kokkos::LaunchBounds<tuning::team_size, FACTOR_TEAMS>>(
      "polychrome::triangular::ilu0",
      {elimination_crew_size(pattern.entries(), rows.rows), 2 + pattern.entries() / rows.rows},
      Results<Scalar>{pivots, 0},
      CsrElimination<Scalar>{
          {layout, rows.columns, values.data(), values.data(), handed, 0, pivots}});
}

template <class Scalar>
void TriangularAnalysis::solve(Triangle triangle, Diagonal diagonal,
                               const ConstArray<Scalar>& values, const ConstArray<Scalar>& b,
                               const Array<Scalar>& x, std::remove_const_t<Scalar> alpha) {
  const TriangularPattern& pattern = state_->pattern;
  const PatternRows& rows = pattern.rows();
  check_array(values, pattern.entries(), "values");
  check_array(b, rows.rows, "b");
  check_array(x, rows.rows, "x");
  const bool is_in_place = b.data() == x.data();
  if (!is_in_place) check_apart(b, x, "b and x");
  check_apart(values, x, "values and x");
  if (rows.rows == 0) return;
  const Schedule& schedule = state_->schedule(triangle, {});

  const bool is_unit = diagonal == Diagonal::unit;
  state_->last_solve_was_unit = is_unit;
  const Scratch<Scalar> copy = tuning::on_gpu && is_in_place
                                   ? Scratch<Scalar>(pattern.exec(), rows.rows)
                                   : Scratch<Scalar>();
  prepare(pattern.exec(), x.data(), rows.rows, copy.data(), state_->zero_pivot(PivotOf::solve));
  const Offset entries = pattern.is_sorted() ? pattern.entries() / 2 : pattern.entries();
  schedule.run<Kokkos::LaunchBounds<tuning::team_size, SOLVE_TEAMS>>(
      "polychrome::triangular::solve",
      {crew_size_for(entries * knob("SCREW", 4) / 4, rows.rows), 1},
      Results<Scalar>{x.data(), rows.base},
      Substitution<Scalar>{rows, values.data(), copy.size() > 0 ? copy.data() : b.data(), x.data(),
                           alpha, triangle == Triangle::lower, is_unit, pattern.is_sorted(),
                           !pattern.findings().no_diagonal.exists()});
}

Offset TriangularAnalysis::zero_pivot(PivotOf work) const {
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
