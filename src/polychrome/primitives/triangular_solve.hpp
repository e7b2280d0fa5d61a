// One row of a triangular solve on CSR arrays.
#pragma once

#include <polychrome/primitives/triangular_schedule.hpp>
#include <polychrome/sparse/sweep_schedule.hpp>

namespace polychrome::primitives {

#ifndef SOLVE_LOOK
#define SOLVE_LOOK poll
#endif
#ifndef SOLVE_BATCH
#define SOLVE_BATCH 4
#endif

template <class Scalar>
struct Substitution {
  /// Entries that a member loads before it waits for the first.
  static constexpr int batch = tuning::on_gpu ? SOLVE_BATCH : 1;

  PatternRows rows;
  const Scalar* values;
  const Scalar* b;
  /// On a GPU it starts as pending.
  Scalar* x;
  Scalar alpha;
  bool is_lower;
  bool is_unit;
  bool is_sorted;
  bool has_whole_diagonal;

  KOKKOS_FORCEINLINE_FUNCTION Offset length(const Task& task) const { return task.size; }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Task& task, const Crew& crew) const {
    const Index row = task.row();
    const bool writes = !tuning::on_gpu || (crew.leads() && row != no_index);
    const Scalar diagonal = is_unit ? Scalar{1} : diagonal_of(task, crew);
    const Scalar given = writes ? b[row - rows.base] : Scalar{0};
    Scalar inverse{1};
    Scalar sum{0};
    // The entries go from the far end, and the short batch first, so that the last batch holds the
    // nearest rows, which are likely to come last.
    const Index step = batch * crew.size();
    Index left = task.size > 0 ? ((task.size - 1) | (step - 1)) + 1 : (tuning::on_gpu ? step : 0);
    if (!tuning::on_gpu && !is_unit) inverse /= diagonal;
    for (; left > 0; left -= step) {
      const Scalar* slot[batch];
      Scalar value[batch];
      Scalar factor[batch];
      POLYCHROME_UNROLL
      for (int i = 0; i < batch; ++i) {
        const Index k = left - 1 - i * crew.size() - crew.member();
        const Offset entry = task.first + (is_lower ? task.size - 1 - k : k);
        const bool exists = !tuning::on_gpu || k < task.size;
        const Index column = exists ? rows.columns[entry] : row;
        value[i] = exists ? values[entry] : Scalar{0};
        slot[i] = (is_lower ? column < row : column > row) ? x + (column - rows.base) : nullptr;
      }
      POLYCHROME_UNROLL
      for (int i = 0; i < batch; ++i)
        factor[i] = slot[i] == nullptr ? Scalar{0}
                    : tuning::on_gpu   ? SOLVE_LOOK(slot[i])
                                       : *slot[i];
      if (tuning::on_gpu && left == step && !is_unit) inverse /= diagonal;
      if (tuning::on_gpu) await(slot, factor);
      POLYCHROME_UNROLL
      for (int i = 0; i < batch; ++i) {
        if (slot[i] != nullptr) sum += value[i] * factor[i];
      }
    }
    sum = crew.sum(sum);
    if (!writes) return;
    store_swept(x + (row - rows.base), (alpha * given - sum) * inverse);
    if (diagonal == Scalar{0})
      rows.findings->zero_pivot[static_cast<int>(PivotOf::solve)].note(row);
  }

 private:
  static KOKKOS_FORCEINLINE_FUNCTION void await(const Scalar* (&slot)[batch],
                                                Scalar (&factor)[batch]) {
    while (true) {
      bool waiting = false;
      POLYCHROME_UNROLL
      for (const Scalar& seen : factor) waiting |= is_pending(seen);
      if (!waiting) return;
      POLYCHROME_UNROLL
      for (int i = 0; i < batch; ++i) {
        if (is_pending(factor[i])) factor[i] = poll(slot[i]);
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION Scalar diagonal_of(const Task& task, const Crew& crew) const {
    if (is_sorted) {
      const bool is_stored =
          task.row() != no_index && (has_whole_diagonal || rows.spans[task.row()].has_diagonal());
      return is_stored ? values[task.first + (is_lower ? task.size : -1)] : Scalar{0};
    }
    Scalar sum{0};
    for (Offset k = task.first + crew.member(); k < task.first + task.size; k += crew.size()) {
      if (rows.columns[k] == task.row()) sum += values[k];
    }
    return crew.sum(sum);
  }
};

}  // namespace polychrome::primitives
