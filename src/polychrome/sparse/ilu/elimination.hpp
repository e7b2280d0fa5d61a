// One row of ILU0, for any layout of the matrix. The preconditioner and the primitive share it.
//
// A Layout has:
// - columns, given and values: A, and the factors in the same places. Those may be one array;
// - lower(row) and upper(row), which give an EntryRun<is_strided>, and diagonal(row), as given;
// - usable(stored, diagonal, pivot): the pivot for later rows, where zero leaves the row out;
// - record(row, stored, diagonal, pivot), which stores that, and pivot(row), which reads it back;
// - has_repeats, if a column may occur twice in a row, and scales_lower, if L is divided by D.
//
// A GPU takes the same steps in the same order, many at a time: see subgroup_elimination.hpp.
#pragma once

#include <polychrome/parallel/loops.hpp>
#include <polychrome/sparse/ilu/row_table.hpp>

namespace polychrome {

/// Subtracts `scale` times a finished row of U from the entries after k, by searching it for each.
template <class Scalar, class Run>
void subtract_by_search(Index row, const StoredRow<Scalar, Run>& stored, Index k, Scalar& pivot,
                        Scalar scale, const Run& other) {
  const auto other_column = [&](Index i) { return stored.columns[other.entry(i)]; };
  const auto update = [&](Index column, Scalar& value) {
    const Index i = partition_point(other.size, [&](Index j) { return other_column(j) < column; });
    if (i < other.size && other_column(i) == column) value -= scale * stored.values[other.entry(i)];
  };
  update(row, pivot);
  while (++k < stored.size()) {
    if (stored.column(k) != stored.column(k - 1)) update(stored.column(k), stored.value(k));
  }
}

/// On a CPU, once the rows that it needs are finished.
template <class Scalar, class Layout>
void eliminate(const Layout& layout, Index row) {
  using Run = EntryRun<Layout::is_strided>;
  const StoredRow<Scalar, Run> stored{layout.columns, layout.values, layout.lower(row),
                                      layout.upper(row)};
  for (Index k = 0; layout.given != layout.values && k < stored.size(); ++k)
    stored.value(k) = stored.template value_in<Layout::has_repeats>(layout.given, k);
  const Scalar diagonal = layout.diagonal(row);
  Scalar pivot = diagonal;

  const auto eliminate_with = [&](auto&& table) {
    for (Index k = 0; k < stored.lower.size; ++k) {
      const Offset entry = stored.lower.entry(k);
      const Run other = layout.upper(layout.columns[entry]);
      const Scalar divisor = layout.pivot(layout.columns[entry]);
      const Scalar scale = divisor == Scalar{0} ? divisor : layout.values[entry] / divisor;
      if (Layout::scales_lower) layout.values[entry] = scale;
      if (is_searched(other.size, 2 * (stored.size() - k))) {
        subtract_by_search(row, stored, k, pivot, scale, other);
      } else {
        table.subtract(scale, other, layout.columns, layout.values);
      }
    }
  };
  if (stored.lower.size > 0) {
    thread_local RowTable<Scalar> of_thread;
    RowTable<Scalar>& table = of_thread;
    if (stored.size() <= table.most_entries && table.fill(row, &pivot, stored)) {
      eliminate_with(table);
    } else {
      eliminate_with(LongRowTable<Scalar>(row, &pivot, stored));
    }
  }
  layout.record(row, stored, diagonal, pivot);
}

}  // namespace polychrome
