#include <cmath>
#include <limits>

#include <polychrome/sparse/ilu0.hpp>
#include <polychrome/sparse/open_row.hpp>
#include <polychrome/sparse/sweep_schedule.hpp>

namespace polychrome {
namespace {

/// L or U: A's values, and the factors' in the same places.
template <class Scalar>
struct FactorRows {
  FactorRows(const SplitMatrix<Scalar>& matrix, const SplitMatrix<Scalar>& factor,
             const Triangle& triangle)
      : offsets(triangle.slice_offsets.data()),
        lengths(triangle.lengths.data()),
        columns(matrix.columns.data()),
        given(matrix.values.data()),
        values(factor.values.data()) {}

  /// L is stored ascending, so it is read `reversed`.
  KOKKOS_FORCEINLINE_FUNCTION EntryRun<Scalar> row(Index position, bool reversed) const {
    const RowPlace place(offsets, position);
    const Index size = lengths[position];
    const Offset first = size > 0 ? place.entry(reversed ? size - 1 : 0, size) : 0;
    return {columns + first, values + first, size, reversed ? -place.stride() : place.stride()};
  }

  KOKKOS_FORCEINLINE_FUNCTION EntryRun<Scalar> loaded_row(Index position, bool reversed,
                                                          const Crew& crew) const {
    const EntryRun<Scalar> run = row(position, reversed);
    run.load(given + (run.values - values), crew);
    return run;
  }

  const Offset* offsets;
  const Index* lengths;
  const Index* columns;
  const Scalar* given;
  Scalar* values;
};

template <class Scalar>
struct Elimination {
  FactorRows<Scalar> lower;
  FactorRows<Scalar> upper;
  const Scalar* given_diagonal;
  Scalar* pivots;
  Index* first_bad;
  Index* finished;
  PivotRule rule;
  Real<Scalar> diagonal_scale;
  /// A definite pivot keeps more than this share of its diagonal.
  double least_share;

  /// Waits until the row of the last of `entries` is finished. Returns how many entries are left
  /// when those that are known to be ready have gone, so that one fence serves them all.
  KOKKOS_FORCEINLINE_FUNCTION Index await(const EntryRun<Scalar>& entries, const Crew& crew) const {
    if (!tuning::on_gpu) return 0;
    Index left = entries.size;
    for (int ready = 0;
         left == entries.size || (ready == crew.size() && left > 0 && entries.size - left < 128);) {
      const Index k = left - 1 - crew.member();
      ready = lowest_bit(~crew.votes(k >= 0 && poll(finished + entries.column(k)) != 0));
      left -= ready;
    }
    Kokkos::memory_fence();
    crew.meet();
    return left;
  }

  KOKKOS_FORCEINLINE_FUNCTION bool is_good(Scalar pivot, Scalar diagonal) const {
    if (!is_finite(pivot) || !is_finite(Scalar{1} / pivot)) return false;
    return rule == PivotRule::nonzero || real_part(pivot) / real_part(diagonal) > least_share;
  }

  KOKKOS_INLINE_FUNCTION void operator()(Index position, const Crew& crew) const {
    const Scalar diagonal = given_diagonal[position] * diagonal_scale;
    OpenRow<Scalar> row{position, upper.loaded_row(position, false, crew),
                        lower.loaded_row(position, true, crew),
                        crew.leads() ? diagonal : Scalar{0}};
    row.use_table_if_short();
    while (row.lower.size > 0) {
      for (const Index left = await(row.lower, crew); row.lower.size > left;) {
        crew.meet();
        const Index k = --row.lower.size;
        const Index earlier = row.lower.column(k);
        row.subtract(row.lower.value(k) / pivots[earlier], upper.row(earlier, false), crew);
      }
    }
    Scalar pivot = crew.sum(row.pivot);
    if (rule == PivotRule::definite) pivot = real_part(pivot);
    const bool is_bad = !is_good(pivot, diagonal);
    crew.meet();
    if (!crew.leads()) return;
    if (is_bad) Kokkos::atomic_fetch_min(first_bad, position);
    pivots[position] = is_bad ? Scalar{1} : pivot;
    if (!tuning::on_gpu) return;
    Kokkos::memory_fence();
    publish(finished + position, 1);
  }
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
      progress_(allocate<Index>("polychrome::ilu0::progress",
                                2 + (tuning::on_gpu ? matrix.positions() : 0))) {
  const auto stored = static_cast<Offset>(matrix.values.extent(0));
  const auto values =
      allocate_filled(exec, "polychrome::ilu0::values", stored + matrix.positions(), Scalar{0});
  factors_.values = part(values, 0, stored);
  factors_.diagonal = part(values, stored, matrix.positions());
}

template <class Scalar>
Index Ilu0<Scalar>::factor(PivotRule rule, double shift) const {
  const Index size = matrix_.positions();
  Kokkos::deep_copy(exec_, progress_, 0);
  Kokkos::deep_copy(exec_, part(progress_, 0, 1), size);
  const Elimination<Scalar> elimination{{matrix_, factors_, matrix_.lower},
                                        {matrix_, factors_, matrix_.upper},
                                        matrix_.diagonal.data(),
                                        factors_.diagonal.data(),
                                        progress_.data(),
                                        progress_.data() + 2,
                                        rule,
                                        static_cast<Real<Scalar>>(1 + shift),
                                        std::sqrt(std::numeric_limits<Real<Scalar>>::epsilon())};
  // A step works on one row of U, and is over when each member has done its entry or two.
  const int crew_size = crew_size_for(static_cast<Offset>(matrix_.values.extent(0)), size);
  sweep_rows(exec_, "polychrome::ilu0::factor", matrix_.ordering.group_starts, progress_.data() + 1,
             crew_size, SplitLengths{matrix_.lower.lengths.data(), matrix_.upper.lengths.data()},
             elimination);
  const Index first_bad = read_element(exec_, progress_, 0);
  return first_bad < size ? first_bad : no_index;
}

#define POLYCHROME_INSTANTIATE(Scalar) template class Ilu0<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
