// The inverse of a small distributed matrix, which every rank finds for itself on the device.
#pragma once

#include <algorithm>
#include <limits>

#include <polychrome/backend/device.hpp>
#include <polychrome/backend/tuning.hpp>
#include <polychrome/comm/sum_across_ranks.hpp>
#include <polychrome/linalg/pattern.hpp>
#include <polychrome/sparse/entry_loops.hpp>

namespace polychrome::dense {

/// Collective. The whole matrix, row after row.
template <class Scalar>
std::vector<Wide<Scalar>> assemble(const Matrix<Scalar>& matrix) {
  const Execution& exec = matrix.exec();
  const GlobalIndex size = matrix.partition().global_rows();
  const GlobalIndex first = matrix.partition().first_row();
  std::vector<Wide<Scalar>> whole;
  const auto add = [&](const Csr<Scalar>& block, const auto& row_of, const auto& column_of) {
    const auto offsets = to_host(exec, block.offsets);
    const auto columns = to_host(exec, block.columns);
    const auto values = to_host(exec, block.values);
    for (Index row = 0; row < block.rows(); ++row) {
      for (Offset k = offsets[row]; k < offsets[row + 1]; ++k) {
        if (columns[k] == no_index) continue;
        whole[row_of(row) * size + column_of(columns[k])] += scalar_cast<Wide<Scalar>>(values[k]);
      }
    }
  };
  matrix.comm().all_or_none([&] {
    whole.resize(size * size);
    const auto rows = to_host(exec, matrix.external().rows);
    const auto slots = to_host(exec, matrix.halo().slot_rows);
    const auto own = [&](Index i) { return first + i; };
    add(matrix.own(), own, own);
    add(
        matrix.external().entries, [&](Index i) { return first + rows[i]; },
        [&](Index slot) { return slots[slot]; });
  });
  sum_across_ranks(matrix.comm(), whole.data(), whole.size());
  return whole;
}

/// Collective. Appends each row's `terms`, or zeros if there are none, times the machine epsilon.
template <class Scalar>
void append_noise(const Matrix<Scalar>& matrix, const ConstArray<Scalar>& terms,
                  std::vector<Wide<Scalar>>& whole) {
  std::vector<double> noise;
  matrix.comm().all_or_none([&] {
    noise.resize(matrix.partition().global_rows());
    GlobalIndex row = matrix.partition().first_row();
    for (const Scalar& term : to_host(matrix.exec(), terms))
      noise[row++] = std::numeric_limits<Real<Scalar>>::epsilon() * magnitude(term);
  });
  matrix.comm().reduce(Reduction::sum, noise.data(), static_cast<int>(noise.size()));
  whole.insert(whole.end(), noise.begin(), noise.end());
}

/// Scales rows and columns alike, so that the diagonal has magnitude 1. Returns the factors.
template <class T>
std::vector<double> equilibrate(std::vector<T>& whole, Index size) {
  std::vector<double> scales(size);
  for (Index i = 0; i < size; ++i) {
    double weight = magnitude(whole[i * size + i]);
    if (weight == 0) {
      for (Index j = 0; j < size; ++j) weight = std::max(weight, magnitude(whole[i * size + j]));
    }
    scales[i] = weight > 0 ? 1 / std::sqrt(weight) : 1;
  }
  for (Index k = 0; k < size * size; ++k) whole[k] = whole[k] * scales[k / size] * scales[k % size];
  for (Index i = 0; i < size; ++i) whole[size * size + i] *= scales[i];
  return scales;
}

/// Gauss-Jordan elimination. Step k swaps the roles of unknown k and one equation. It reads one
/// copy of the table and writes the other, so that its rows need not wait for each other.
///
/// The table's rows are followed by the rounding noise in each diagonal, which is eliminated like a
/// right-hand side. So the last pivot of a singular part meets the noise of all that part's rows.
template <class T>
struct Elimination {
  static constexpr int team_size = tuning::on_gpu ? 1024 : 1;
  static constexpr double diagonal_share = 0.01;
  using Teams = Kokkos::TeamPolicy<Execution, Kokkos::LaunchBounds<team_size, 1>>;

  Index size;
  /// A pivot no larger than this counts as zero, and its unknown is left out.
  double negligible;
  /// Those of equilibrate().
  Array<double> scales;
  Array<T> tables[2];
  /// The row that each step chose, and the step that chose each row, or no_index.
  Array<Index> row_of_step;
  Array<Index> step_of_row;
  /// The steps of one launch. Only a single team can take more than one.
  Index first_step = 0;
  Index end_step = 0;

  KOKKOS_FORCEINLINE_FUNCTION T* table_before(Index step) const {
    return step % 2 == 0 ? tables[0].data() : tables[1].data();
  }

  KOKKOS_INLINE_FUNCTION void operator()(const typename Teams::member_type& team) const {
    const int warps = team.team_size() / tuning::warp_size;
    const Index first_row = team.league_rank() * warps + team.team_rank() / tuning::warp_size;
    for (Index step = first_step; step < end_step; ++step) {
      const Index pivot_row = choose_pivot(step);
      if (team.league_rank() + team.team_rank() == 0) {
        row_of_step(step) = pivot_row;
        if (pivot_row != no_index) step_of_row(pivot_row) = step;
      }
      for (Index row = first_row; row < size; row += team.league_size() * warps)
        update(row, step, pivot_row);
      team.team_barrier();
    }
  }

  /// Each warp finds the same row, whether or not another has noted it yet. The diagonal is
  /// preferred, since that keeps symmetry.
  KOKKOS_INLINE_FUNCTION Index choose_pivot(Index step) const {
    const Subgroup warp = Subgroup::warp();
    const auto candidate = [&](Index row) {
      const Index chosen_at = step_of_row(row);
      const double entry = magnitude(table_before(step)[row * size + step]);
      const double noise = magnitude(table_before(step)[size * size + row]) * scales(step);
      return (chosen_at == no_index || chosen_at == step) && entry > noise ? entry : 0;
    };
    const double diagonal = candidate(step);
    if (diagonal >= diagonal_share) return step;
    double most = 0;
    Index best = no_index;
    for (Index row = warp.member(); row < size; row += warp.size()) {
      if (candidate(row) <= most) continue;
      most = candidate(row);
      best = row;
    }
    const double largest = warp.max(most);
    if (!(largest > negligible)) return no_index;
    return diagonal >= diagonal_share * largest
               ? step
               : warp.max(most == largest ? best : Index{no_index});
  }

  KOKKOS_INLINE_FUNCTION void update(Index row, Index step, Index pivot_row) const {
    const Subgroup warp = Subgroup::warp();
    const T* const __restrict__ before = table_before(step) + row * size;
    T* const __restrict__ after = table_before(step + 1) + row * size;
    const T* const noise_before = table_before(step) + size * size;
    T* const noise_after = table_before(step + 1) + size * size;
    if (pivot_row == no_index) {
      if (warp.leads()) noise_after[row] = noise_before[row];
      for (Index i = warp.member(); i < size; i += warp.size()) after[i] = before[i];
      return;
    }
    const T* const __restrict__ pivots = table_before(step) + pivot_row * size;
    const T inverse = T{1} / pivots[step];
    const T factor = row == pivot_row ? T{1} : before[step];
    const double kept = row == pivot_row ? 0 : 1;
    for (Index i = warp.member(); i < size; i += warp.size())
      after[i] = kept * before[i] - factor * (inverse * pivots[i]);
    if (warp.leads())
      noise_after[row] = kept * (noise_before[row] - factor * (inverse * noise_before[pivot_row]));
    if (warp.member() == step % warp.size()) after[step] = factor * inverse;
  }
};

template <class T>
static Elimination<T> eliminate(const Execution& exec, const std::vector<T>& whole,
                                const Array<double>& scales, double negligible) {
  const Index size = length(scales);
  // Up to this size, a step takes less time than a launch.
  constexpr Index most_rows_for_a_team = 128;
  using Work = Elimination<T>;
  Work work{size,
            negligible,
            scales,
            {to_device(exec, "polychrome::dense::table", whole),
             allocate<T>("polychrome::dense::table", Offset{size} * (size + 1))},
            allocate<Index>("polychrome::dense::pivot_rows", size),
            allocate_filled(exec, "polychrome::dense::pivot_steps", size, no_index)};
  const bool is_small = size <= most_rows_for_a_team;
  const int team_size = is_small || !tuning::on_gpu ? Work::team_size : tuning::team_size;
  const int teams =
      tuning::on_gpu ? divide_up(size * tuning::warp_size, team_size) : host_thread_count();
  for (; work.first_step < size; work.first_step = work.end_step) {
    work.end_step = is_small ? size : work.first_step + 1;
    Kokkos::parallel_for("polychrome::dense::eliminate",
                         typename Work::Teams(exec, is_small ? 1 : teams, team_size), work);
  }
  return work;
}

/// Collective. The matrix is square, with fewer than 2^15 rows. If it is singular to rounding,
/// the result still solves every system that has a solution. For a matrix that was made by
/// cancellation, `terms` holds what was added up in the diagonal of each own row.
template <class Scalar>
static Matrix<Scalar> inverse(const Matrix<Scalar>& matrix, const ConstArray<Scalar>& terms = {}) {
  const Execution& exec = matrix.exec();
  const auto size = static_cast<Index>(matrix.partition().global_rows());
  const auto first = static_cast<Index>(matrix.partition().first_row());
  auto whole = assemble(matrix);
  append_noise<Scalar>(matrix, terms, whole);
  IndexArray offsets;
  IndexArray columns;
  Array<Scalar> values;
  matrix.comm().all_or_none([&] {
    // Well above rounding, which grows as products form the coarse matrices.
    const double negligible = std::pow(double{std::numeric_limits<Real<Scalar>>::epsilon()}, 0.65);
    const auto scales = to_device(exec, "polychrome::dense::scales", equilibrate(whole, size));
    const auto done = eliminate(exec, whole, scales, negligible);
    const Index entries = matrix.rows() * size;
    offsets = tabulate<Offset>(
        exec, "polychrome::dense::offsets", matrix.rows() + 1,
        KOKKOS_LAMBDA(Index row) { return row * size; });
    columns = tabulate<Index>(
        exec, "polychrome::dense::columns", entries, KOKKOS_LAMBDA(Index k) { return k % size; });
    values = tabulate<Scalar>(
        exec, "polychrome::dense::inverse", entries, KOKKOS_LAMBDA(Index k) {
          const Index unknown = first + k / size;
          const Index row = done.row_of_step(unknown);
          const Index step = done.step_of_row(k % size);
          if (row == no_index || step == no_index) return Scalar{0};
          return scalar_cast<Scalar>(done.table_before(size)[row * size + step] * scales(unknown) *
                                     scales(k % size));
        });
  });
  return {matrix.comm(), offsets, columns, values, exec};
}

}  // namespace polychrome::dense
