#include <limits>

#include <polychrome/parallel/first_row.hpp>
#include <polychrome/sparse/ilu/elimination.hpp>
#include <polychrome/sparse/ilu/elimination_plan.hpp>
#include <polychrome/sparse/ilu/ilu0.hpp>
#include <polychrome/sparse/sweep/sweep_schedule.hpp>

namespace polychrome {
namespace {

/// L or U of a SplitMatrix.
struct SlicedRuns {
  const Offset* offsets;
  const Index* lengths;

  KOKKOS_FORCEINLINE_FUNCTION EntryRun<true> row(Index position, bool descends) const {
    const RowPlace place(offsets, position);
    const Index size = lengths[position];
    return {place.entry(descends ? size - 1 : 0, size), size,
            descends ? -place.stride() : place.stride()};
  }
};

SlicedRuns runs_of(const Triangle& triangle) {
  return {triangle.slice_offsets.data(), triangle.lengths.data()};
}

template <class Scalar>
struct SplitLayout {
  static constexpr bool is_strided = true;
  static constexpr bool has_repeats = true;
  static constexpr bool scales_lower = false;
  using Run = EntryRun<true>;
  using Stored = StoredRow<Scalar, Run>;

  const Index* columns;
  const Scalar* given;
  Scalar* values;
  SlicedRuns lower_runs;
  SlicedRuns upper_runs;
  const Scalar* given_diagonal;
  Scalar* pivots;
  FirstRow* first_bad;
  PivotRule rule;
  Real<Scalar> diagonal_scale;
  /// A definite pivot keeps more than this share of its diagonal.
  double least_share;
  /// The handed entries follow the pivots.
  Offset handed_shift = 0;

  KOKKOS_FORCEINLINE_FUNCTION Run lower(Index position) const {
    return lower_runs.row(position, false);
  }
  KOKKOS_FORCEINLINE_FUNCTION Run upper(Index position) const {
    return upper_runs.row(position, true);
  }
  KOKKOS_FORCEINLINE_FUNCTION Scalar diagonal(Index position) const {
    return given_diagonal[position] * diagonal_scale;
  }
  KOKKOS_FORCEINLINE_FUNCTION Scalar pivot(Index position) const { return pivots[position]; }

  KOKKOS_FORCEINLINE_FUNCTION Scalar usable(const Stored& /*stored*/, Scalar /*diagonal*/,
                                            Scalar raw) const {
    return rule == PivotRule::definite ? Scalar{real_part(raw)} : raw;
  }

  KOKKOS_FORCEINLINE_FUNCTION void record(Index position, const Stored& stored, Scalar diagonal,
                                          Scalar raw) const {
    const Scalar kept = pivots[position] = usable(stored, diagonal, raw);
    if (!is_finite(kept) || !is_finite(Scalar{1} / kept) ||
        (rule == PivotRule::definite && !(real_part(kept) / real_part(diagonal) > least_share))) {
      first_bad->note(position);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION Offset handed_pivot(Index position, const Run& /*upper*/) const {
    return Offset{2} * position;
  }
  KOKKOS_FORCEINLINE_FUNCTION Offset handed_lower(Index /*position*/) const { return handed_shift; }
  KOKKOS_FORCEINLINE_FUNCTION Offset handed_upper(Index /*position*/) const { return handed_shift; }
};

struct SplitLengths {
  const Index* lower;
  const Index* upper;

  KOKKOS_FORCEINLINE_FUNCTION Offset operator()(Index position) const {
    return Offset{lower[position]} + upper[position];
  }
};

}  // namespace

template <class Scalar>
Ilu0<Scalar>::Ilu0(const Execution& exec, const SplitMatrix<Scalar>& matrix)
    : exec_(exec),
      matrix_(matrix),
      factors_(matrix),
      progress_(allocate_filled(exec, "polychrome::ilu0::progress", 2, 0)) {
  const auto stored = static_cast<Offset>(matrix.values.extent(0));
  const auto values =
      allocate_filled(exec, "polychrome::ilu0::values", stored + matrix.positions(), Scalar{0});
  factors_.values = part(values, 0, stored);
  factors_.diagonal = part(values, stored, matrix.positions());
}

template <class Scalar>
Index Ilu0<Scalar>::factor(PivotRule rule, double shift) const {
  const Index size = matrix_.positions();
  if (size == 0) return no_index;
  auto* const first_bad = reinterpret_cast<FirstRow*>(progress_.data());
  SplitLayout<Scalar> layout{matrix_.columns.data(),
                             matrix_.values.data(),
                             factors_.values.data(),
                             runs_of(matrix_.lower),
                             runs_of(matrix_.upper),
                             matrix_.diagonal.data(),
                             factors_.diagonal.data(),
                             first_bad,
                             rule,
                             static_cast<Real<Scalar>>(1 + shift),
                             std::sqrt(std::numeric_limits<Real<Scalar>>::epsilon())};
  const Ordering& ordering = matrix_.ordering;
#if POLYCHROME_GPU
  const auto stored = static_cast<Offset>(matrix_.values.extent(0));
  const auto groups = static_cast<Index>(ordering.group_starts.size() - 1);
  // The rows of a warp must not need each other.
  EliminationPlan plan(
      nullptr, 0, size,
      ordering.is_serial ? tuning::warp_size : elimination_subgroup_size(stored, size, groups));
  Offset first_handed = 0;
  if (ordering.longest_row > plan.longest_row()) {
    plan.add_long_rows(exec_,
                       SplitLengths{matrix_.lower.lengths.data(), matrix_.upper.lengths.data()});
  } else {
    // Only a long row hands over entries of L, which lie before those of U.
    first_handed = read_element(exec_, matrix_.upper.slice_offsets, 0) & ~Offset{1};
  }
  layout.handed_shift = Offset{2} * size - first_handed;
  const Scratch<Scalar> handed(exec_, stored + layout.handed_shift);
  prepare_flags(exec_, handed.data(), handed.size(), &first_bad->from_end);
  plan.run(exec_, layout, handed.data(), progress_.data() + 1);
#else
  exec_.fence();
  *first_bad = {};
  sweep<Direction::forward>(exec_, "polychrome::ilu0::factor", ordering.group_starts,
                            [&](Index first) {
                              for (int lane = 0; lane < tuning::rows_per_item; ++lane)
                                eliminate<Scalar>(layout, first + lane);
                            });
#endif
  return FirstRow{read_element(exec_, progress_, 0)}.row();
}

template <class Scalar>
Array<Index> mirrored_columns(const Execution& exec, const Graph& graph,
                              const SplitMatrix<Scalar>& split) {
  const auto mirrored = allocate<Index>("polychrome::ilu0::mirrored_columns", graph.entries());
  const SlicedRuns lower = runs_of(split.lower);
  const SlicedRuns upper = runs_of(split.upper);
  const Index* const positions = split.ordering.positions.data();
  const Index* const sorted = split.columns.data();
  for_each_row(
      exec, "polychrome::ilu0::find_mirrors", graph,
      KOKKOS_LAMBDA(Index row, const Subgroup& subgroup) {
        const Index wanted = positions[row];
        graph.for_each_entry(row, subgroup, [&](Offset entry) {
          const Index column = mirrored(entry) = graph.columns(entry);
          if (column == no_index || column == row) return;
          const Index other = positions[column];
          const auto run = wanted < other ? lower.row(other, false) : upper.row(other, true);
          const Index k =
              partition_point(run.size, [&](Index i) { return sorted[run.entry(i)] < wanted; });
          if (k == run.size || sorted[run.entry(k)] != wanted) mirrored(entry) = no_index;
        });
      });
  return mirrored;
}

#define POLYCHROME_INSTANTIATE(Scalar)                                   \
  template class Ilu0<Scalar>;                                           \
  template Array<Index> mirrored_columns(const Execution&, const Graph&, \
                                         const SplitMatrix<Scalar>&);
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
