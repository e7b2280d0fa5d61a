#include <algorithm>
#include <numeric>
#include <utility>

#include <polychrome/io/host_matrix.hpp>

namespace polychrome::io {
namespace {

/// Groups the entries by row, and keeps their order within each.
template <class Scalar>
void group_by_row(HostCoo<Scalar> entries, HostCsr<Scalar>& matrix) {
  auto& offsets = matrix.offsets;
  offsets.assign(static_cast<std::size_t>(matrix.rows) + 1, 0);
  for (const Index row : entries.rows) ++offsets[row];
  if (std::is_sorted(entries.rows.begin(), entries.rows.end())) {
    std::exclusive_scan(offsets.begin(), offsets.end(), offsets.begin(), Offset{0});
    matrix.columns = std::move(entries.columns);
    matrix.values = std::move(entries.values);
    return;
  }
  // Each offset starts as its row's end, and has become its start when the row is full.
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  matrix.columns.resize(entries.rows.size());
  matrix.values.resize(entries.rows.size());
  for (std::size_t i = entries.rows.size(); i-- > 0;) {
    const Offset place = --offsets[entries.rows[i]];
    matrix.columns[place] = entries.columns[i];
    matrix.values[place] = entries.values[i];
  }
}

template <class Scalar>
void sort_row(Index* columns, Scalar* values, Offset size) {
  if (std::is_sorted(columns, columns + size)) return;
  std::vector<std::pair<Index, Offset>> order(size);
  for (Offset i = 0; i < size; ++i) order[i] = {columns[i], i};
  std::sort(order.begin(), order.end());
  const std::vector<Scalar> unsorted(values, values + size);
  for (Offset i = 0; i < size; ++i) {
    columns[i] = order[i].first;
    values[i] = unsorted[order[i].second];
  }
}

}  // namespace

template <class Scalar>
std::optional<Scalar> HostCsr<Scalar>::find(Index row, Index column) const {
  const auto end = columns.begin() + offsets[row + 1];
  const auto found = std::lower_bound(columns.begin() + offsets[row], end, column);
  if (found == end || *found != column) return std::nullopt;
  return values[found - columns.begin()];
}

template <class Scalar>
void tidy_rows(HostCsr<Scalar>& matrix) {
  auto& offsets = matrix.offsets;
  auto& columns = matrix.columns;
  auto& values = matrix.values;
  Offset kept = 0;
  for (Index row = 0; row < matrix.rows; ++row) {
    const Offset begin = std::exchange(offsets[row], kept);
    const Offset end = offsets[row + 1];
    sort_row(columns.data() + begin, values.data() + begin, end - begin);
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

template <class Scalar>
HostCsr<Scalar> to_csr(Index rows, Index column_count, HostCoo<Scalar> entries) {
  HostCsr<Scalar> matrix{rows, column_count, {}, {}, {}};
  group_by_row(std::move(entries), matrix);
  tidy_rows(matrix);
  return matrix;
}

template struct HostCsr<double>;
template struct HostCsr<Complex>;
template void tidy_rows(HostCsr<double>&);
template void tidy_rows(HostCsr<Complex>&);
template HostCsr<double> to_csr(Index, Index, HostCoo<double>);
template HostCsr<Complex> to_csr(Index, Index, HostCoo<Complex>);

}  // namespace polychrome::io
