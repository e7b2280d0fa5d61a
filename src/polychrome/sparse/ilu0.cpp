#include <limits>

#include <polychrome/core/scratch.hpp>
#include <polychrome/sparse/elimination.hpp>
#include <polychrome/sparse/ilu0.hpp>
#include <polychrome/sparse/sweep_schedule.hpp>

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

  SlicedRuns lower_runs;
  SlicedRuns upper_runs;
  const Scalar* given_diagonal;
  Index* first_bad;
  PivotRule rule;
  Real<Scalar> diagonal_scale;
  /// A definite pivot keeps more than this share of its diagonal.
  double least_share;

  KOKKOS_FORCEINLINE_FUNCTION auto lower(Index position) const {
    return lower_runs.row(position, false);
  }
  KOKKOS_FORCEINLINE_FUNCTION auto upper(Index position) const {
    return upper_runs.row(position, true);
  }
  KOKKOS_FORCEINLINE_FUNCTION Scalar diagonal(Index position) const {
    return given_diagonal[position] * diagonal_scale;
  }

  KOKKOS_FORCEINLINE_FUNCTION Scalar settle(Index position, Scalar pivot) const {
    const bool is_definite = rule == PivotRule::definite;
    if (is_definite) pivot = real_part(pivot);
    if (is_finite(pivot) && is_finite(Scalar{1} / pivot) &&
        (!is_definite || real_part(pivot) / real_part(diagonal(position)) > least_share)) {
      return pivot;
    }
    Kokkos::atomic_fetch_min(first_bad, position);
    return Scalar{1};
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
  const auto stored = static_cast<Offset>(matrix_.values.extent(0));
  Kokkos::deep_copy(exec_, part(progress_, 0, 1), size);
  const Offset first_upper =
      tuning::on_gpu ? read_element(exec_, matrix_.upper.slice_offsets, 0) & ~Offset{1} : 0;
  const Scratch<Scalar> handed(exec_, tuning::on_gpu ? stored - first_upper : 0);
  prepare_for_sweep(exec_, handed.data(), handed.size());
  prepare_for_sweep(exec_, factors_.diagonal.data(), size);
  const Elimination<Scalar, SplitLayout<Scalar>> elimination{
      {runs_of(matrix_.lower), runs_of(matrix_.upper), matrix_.diagonal.data(), progress_.data(),
       rule, static_cast<Real<Scalar>>(1 + shift),
       std::sqrt(std::numeric_limits<Real<Scalar>>::epsilon())},
      matrix_.columns.data(),
      matrix_.values.data(),
      factors_.values.data(),
      tuning::on_gpu ? handed.data() : factors_.values.data(),
      first_upper,
      factors_.diagonal.data()};
  sweep_rows(exec_, "polychrome::ilu0::factor", matrix_.ordering.group_starts, progress_.data() + 1,
             elimination_crew_size(stored, size),
             SplitLengths{matrix_.lower.lengths.data(), matrix_.upper.lengths.data()}, elimination);
  const Index first_bad = read_element(exec_, progress_, 0);
  return first_bad < size ? first_bad : no_index;
}

#define POLYCHROME_INSTANTIATE(Scalar) template class Ilu0<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
