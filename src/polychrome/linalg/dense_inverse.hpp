// The inverse of a small distributed matrix, which every rank finds for itself on the device.
#pragma once

#include <algorithm>
#include <limits>

#include <polychrome/core/tuning.hpp>
#include <polychrome/linalg/matrix.hpp>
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
  matrix.comm().reduce(Reduction::sum, reinterpret_cast<double*>(whole.data()),
                       static_cast<int>(whole.size() * (is_complex<Scalar> ? 2 : 1)));
  return whole;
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
  return scales;
}

/// Gauss-Jordan elimination in place. Step k swaps the roles of unknown k and one equation.
template <class T>
struct Elimination {
  static constexpr int team_size = tuning::on_gpu ? 1024 : 1;
  static constexpr double diagonal_share = 0.01;
  using Teams = Kokkos::TeamPolicy<Execution, Kokkos::LaunchBounds<team_size, 1>>;

  Index size;
  /// A pivot no larger than this counts as zero, and its unknown is left out.
  double negligible;
  Array<T> table;
  /// The row that each step chose, and the step that chose each row, or no_index.
  Array<Index> row_of_step;
  Array<Index> step_of_row;
  /// The step's row as it will be, followed by its column as it was.
  Array<T> cross;

  /// One team takes all the steps.
  KOKKOS_INLINE_FUNCTION void operator()(const typename Teams::member_type& team) const {
    const int warps = team.team_size() / tuning::warp_size;
    for (Index step = 0; step < size; ++step) {
      const Index pivot_row = choose_pivot(step);
      if (team.team_rank() == 0) row_of_step(step) = pivot_row;
      if (pivot_row == no_index) continue;
      const T inverse = T{1} / table(pivot_row * size + step);
      for (Index i = team.team_rank(); i < size; i += team.team_size()) {
        cross(i) = i == step ? inverse : -inverse * table(pivot_row * size + i);
        cross(size + i) = table(i * size + step);
      }
      team.team_barrier();
      if (team.team_rank() == 0) step_of_row(pivot_row) = step;
      for (Index row = team.team_rank() / tuning::warp_size; row < size; row += warps)
        update(row, step, row == pivot_row);
      team.team_barrier();
    }
  }

  /// Each warp finds the same row. The diagonal is preferred, since that keeps symmetry.
  KOKKOS_INLINE_FUNCTION Index choose_pivot(Index step) const {
    const Crew warp = Crew::warp();
    const auto candidate = [&](Index row) {
      return step_of_row(row) == no_index ? magnitude(table(row * size + step)) : 0;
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

  KOKKOS_INLINE_FUNCTION void update(Index row, Index step, bool is_pivot) const {
    const Crew warp = Crew::warp();
    T* const __restrict__ entries = &table(row * size);
    const T* const __restrict__ pivots = cross.data();
    const T factor = is_pivot ? T{1} : cross(size + row);
    const double kept = is_pivot ? 0 : 1;
    if (warp.member() == step % warp.size()) entries[step] = T{0};
    for (Index i = warp.member(); i < size; i += warp.size())
      entries[i] = kept * entries[i] + factor * pivots[i];
  }
};

template <class T>
static Elimination<T> eliminate(const Execution& exec, const std::vector<T>& whole, Index size,
                                double negligible) {
  Elimination<T> work{size,
                      negligible,
                      to_device(exec, "polychrome::dense::table", whole),
                      allocate<Index>("polychrome::dense::pivot_rows", size),
                      allocate_filled(exec, "polychrome::dense::pivot_steps", size, no_index),
                      allocate<T>("polychrome::dense::cross", 2 * Offset{size})};
  Kokkos::parallel_for("polychrome::dense::eliminate",
                       typename Elimination<T>::Teams(exec, 1, Elimination<T>::team_size), work);
  return work;
}

/// Collective. The matrix is square, with fewer than 2^15 rows. If it is singular to rounding,
/// the result still solves every system that has a solution.
template <class Scalar>
static Matrix<Scalar> inverse(const Matrix<Scalar>& matrix) {
  const Execution& exec = matrix.exec();
  const auto size = static_cast<Index>(matrix.partition().global_rows());
  const auto first = static_cast<Index>(matrix.partition().first_row());
  auto whole = assemble(matrix);
  IndexArray offsets;
  IndexArray columns;
  Array<Scalar> values;
  matrix.comm().all_or_none([&] {
    // Well above rounding, which grows as products form the coarse matrices.
    const double negligible = std::pow(double{std::numeric_limits<Real<Scalar>>::epsilon()}, 0.65);
    const auto scales = to_device(exec, "polychrome::dense::scales", equilibrate(whole, size));
    const auto done = eliminate(exec, whole, size, negligible);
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
          return scalar_cast<Scalar>(done.table(row * size + step) * scales(unknown) *
                                     scales(k % size));
        });
  });
  return {matrix.comm(), offsets, columns, values, exec};
}

}  // namespace polychrome::dense
