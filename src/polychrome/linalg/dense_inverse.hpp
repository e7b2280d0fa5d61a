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
  using Teams = Kokkos::TeamPolicy<Execution>;

  Index size;
  /// A pivot no larger than this counts as zero, and its unknown is left out.
  double negligible;
  Array<T> table;
  /// The row that each step chose, and the step that chose each row, or no_index.
  Array<Index> row_of_step;
  Array<Index> step_of_row;
  /// The step's row as it will be, followed by its column as it was.
  Array<T> cross;
  Index step = 0;

  /// One team chooses the pivot. The diagonal is preferred, since that keeps symmetry.
  KOKKOS_INLINE_FUNCTION void operator()(const Teams::member_type& team) const {
    using Largest = Kokkos::MaxLoc<double, Index>;
    Largest::value_type best;
    Kokkos::parallel_reduce(
        Kokkos::TeamThreadRange(team, size),
        [&](Index row, Largest::value_type& most) {
          if (candidate(row) <= most.val) return;
          most.val = candidate(row);
          most.loc = row;
        },
        Largest(best));
    const bool diagonal_will_do = candidate(step) >= 0.01 * (best.val < 1 ? best.val : 1);
    const Index row = best.val > negligible ? (diagonal_will_do ? step : best.loc) : no_index;
    if (team.team_rank() == 0) row_of_step(step) = row;
    if (row == no_index) return;
    const T inverse = T{1} / table(row * size + step);
    Kokkos::parallel_for(Kokkos::TeamThreadRange(team, size), [&](Index i) {
      cross(i) = i == step ? inverse : -inverse * table(row * size + i);
      cross(size + i) = table(i * size + step);
    });
  }

  KOKKOS_INLINE_FUNCTION double candidate(Index row) const {
    return step_of_row(row) == no_index ? magnitude(table(row * size + step)) : 0;
  }

  KOKKOS_INLINE_FUNCTION Index lanes() const { return tuning::on_gpu ? size : 1; }

  /// Each work item updates a lane of a row.
  KOKKOS_INLINE_FUNCTION void update(Index item) const {
    const Index pivot_row = row_of_step(step);
    if (pivot_row == no_index) return;
    if (item == 0) step_of_row(pivot_row) = step;
    const Index row = item / lanes();
    T* const entries = &table(row * size);
    const T factor = row == pivot_row ? T{1} : cross(size + row);
    for (Index i = item % lanes(); i < size; i += lanes()) {
      entries[i] = (row == pivot_row || i == step ? T{0} : entries[i]) + factor * cross(i);
    }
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
  for (; work.step < size; ++work.step) {
    Kokkos::parallel_for("polychrome::dense::choose_pivot",
                         Kokkos::TeamPolicy<Execution>(exec, 1, Kokkos::AUTO), work);
    for_each(
        exec, "polychrome::dense::eliminate", size * work.lanes(),
        KOKKOS_LAMBDA(Index item) { work.update(item); });
  }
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
