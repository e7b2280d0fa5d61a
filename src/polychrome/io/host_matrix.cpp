#include <algorithm>
#include <atomic>
#include <functional>
#include <numeric>
#include <utility>

#include <polychrome/io/host_matrix.hpp>
#include <polychrome/io/large_vector.hpp>

namespace polychrome::io {
namespace {

/// Finds the entries of given rows, in their given order. It knows which rows each run of entries
/// spans, and so looks at few others unless the order is random.
class EntryFinder {
 public:
  EntryFinder(const std::vector<Index>& rows, const std::vector<Index>& columns, bool is_mirrored,
              const Sharing& sharing)
      : rows_(rows.data()), columns_(columns.data()), is_mirrored_(is_mirrored) {
    const auto count = static_cast<Offset>(rows.size());
    const Offset length = items_in_block(sharing, 4 * sizeof(Index));
    spans_.resize((count + length - 1) / length);
    if (count == 0) return;
    for_each_block<Run>(sharing, runs_of(length, count),
                        [&](const Run& run, Turn&) { spans_[run.first / length] = span_of(run); });
  }

  /// Whether the entries are grouped by row already.
  bool is_sorted() const {
    return !is_mirrored_ && std::none_of(spans_.begin(), spans_.end(),
                                         [](const Span& span) { return span.descends; });
  }

  /// Calls visit(row, column, entry, is_image) on each entry and mirror image in a run of rows.
  template <class Visit>
  void visit_rows(Index first_row, Index end_row, const Visit& visit) const {
    const auto is_wanted = [&](Index row) {
      return static_cast<unsigned>(row - first_row) < static_cast<unsigned>(end_row - first_row);
    };
    for (const Span& span : spans_) {
      if (span.highest < first_row || span.lowest >= end_row) continue;
      for (Offset i = span.entries.first, end = span.entries.end; i < end; ++i) {
        if (is_wanted(rows_[i])) visit(rows_[i], columns_[i], i, false);
        if (is_mirrored_ && is_wanted(columns_[i]) && rows_[i] != columns_[i])
          visit(columns_[i], rows_[i], i, true);
      }
    }
  }

 private:
  struct Span {
    Run entries;
    Index lowest = 0;
    Index highest = 0;
    /// Whether a row is less than the one before it.
    bool descends = false;
  };

  Span span_of(const Run& run) const {
    Index lowest = rows_[run.first];
    Index highest = lowest;
    const Index* const others = is_mirrored_ ? columns_ : rows_;
    for (Offset i = run.first; i < run.end; ++i) {
      lowest = std::min(lowest, std::min(rows_[i], others[i]));
      highest = std::max(highest, std::max(rows_[i], others[i]));
    }
    return {run, lowest, highest,
            !std::is_sorted(rows_ + std::max<Offset>(run.first - 1, 0), rows_ + run.end)};
  }

  const Index* rows_;
  const Index* columns_;
  bool is_mirrored_;
  std::vector<Span> spans_;
};

/// Groups the entries by row, and keeps their order within each. Each thread owns a run of rows.
template <class Scalar>
void group_by_row(HostCoo<Scalar> entries, Symmetry symmetry, HostCsr<Scalar>& matrix,
                  const Sharing& sharing) {
  const EntryFinder finder(entries.rows, entries.columns, symmetry != Symmetry::general, sharing);
  const bool is_small =
      static_cast<Offset>(entries.rows.size()) <= items_in_block(sharing, sizeof(Index));
  const Offset parts = is_small ? 1 : thread_count(sharing);
  const auto visit_entries = [&](const auto& visit) {
    for_each_block<Run>(
        sharing, runs_of(matrix.rows / parts + 1, matrix.rows), [&](const Run& rows, Turn&) {
          finder.visit_rows(static_cast<Index>(rows.first), static_cast<Index>(rows.end), visit);
        });
  };
  auto& offsets = matrix.offsets;
  offsets = zero_vector<Offset>(sharing, Offset{matrix.rows} + 1);
  visit_entries([&](Index row, Index, Offset, bool) { ++offsets[row + 1]; });
  if (finder.is_sorted()) {
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    matrix.columns = std::move(entries.columns);
    matrix.values = std::move(entries.values);
    return;
  }
  // Each row's end starts as its beginning, and moves on as the row fills.
  Offset total = 0;
  for (Offset& offset : offsets) total += std::exchange(offset, total);
  matrix.columns = zero_vector<Index>(sharing, total);
  matrix.values = zero_vector<Scalar>(sharing, total);
  visit_entries([&](Index row, Index column, Offset entry, bool is_image) {
    const Offset place = offsets[row + 1]++;
    const Scalar& value = entries.values[entry];
    matrix.columns[place] = column;
    matrix.values[place] = is_image ? mirror_image(value, symmetry) : value;
  });
}

/// Keeps repeated columns in their order, and returns whether there are any.
template <class Scalar>
bool sort_rows(HostCsr<Scalar>& matrix, Index first_row, Index end_row) {
  bool has_repeats = false;
  std::vector<std::pair<Index, Offset>> order;
  std::vector<Scalar> unsorted;
  for (Index row = first_row; row < end_row; ++row) {
    Index* const columns = matrix.columns.data() + matrix.offsets[row];
    Scalar* const values = matrix.values.data() + matrix.offsets[row];
    const Offset size = matrix.offsets[row + 1] - matrix.offsets[row];
    if (std::adjacent_find(columns, columns + size, std::greater_equal<>()) == columns + size)
      continue;
    order.resize(size);
    for (Offset i = 0; i < size; ++i) order[i] = {columns[i], i};
    std::sort(order.begin(), order.end());
    unsorted.assign(values, values + size);
    for (Offset i = 0; i < size; ++i) {
      columns[i] = order[i].first;
      values[i] = unsorted[order[i].second];
    }
    has_repeats |= std::adjacent_find(columns, columns + size) != columns + size;
  }
  return has_repeats;
}

template <class Scalar>
void add_up_repeats(HostCsr<Scalar>& matrix) {
  auto& offsets = matrix.offsets;
  auto& columns = matrix.columns;
  auto& values = matrix.values;
  Offset kept = 0;
  for (Index row = 0; row < matrix.rows; ++row) {
    const Offset begin = std::exchange(offsets[row], kept);
    const Offset end = offsets[row + 1];
    for (Offset entry = begin; entry < end; ++entry) {
      if (kept > offsets[row] && columns[kept - 1] == columns[entry]) {
        values[kept - 1] += values[entry];
      } else {
        columns[kept] = columns[entry];
        values[kept++] = values[entry];
      }
    }
  }
  offsets.back() = kept;
  columns.resize(kept);
  values.resize(kept);
}

}  // namespace

template <class Scalar>
void tidy_rows(HostCsr<Scalar>& matrix, const Sharing& sharing) {
  std::atomic has_repeats = false;
  for_each_run_of_rows(sharing, matrix.offsets, [&](Index first_row, Index end_row) {
    if (sort_rows(matrix, first_row, end_row)) has_repeats = true;
  });
  if (has_repeats) add_up_repeats(matrix);
}

template <class Scalar>
HostCsr<Scalar> to_csr(Index rows, Index column_count, HostCoo<Scalar> entries, Symmetry symmetry,
                       const Sharing& sharing) {
  HostCsr<Scalar> matrix{rows, column_count, {}, {}, {}};
  group_by_row(std::move(entries), symmetry, matrix, sharing);
  tidy_rows(matrix, sharing);
  return matrix;
}

template void tidy_rows(HostCsr<double>&, const Sharing&);
template void tidy_rows(HostCsr<Complex>&, const Sharing&);
template HostCsr<double> to_csr(Index, Index, HostCoo<double>, Symmetry, const Sharing&);
template HostCsr<Complex> to_csr(Index, Index, HostCoo<Complex>, Symmetry, const Sharing&);

}  // namespace polychrome::io
