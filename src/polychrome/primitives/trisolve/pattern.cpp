#include <polychrome/backend/sync_free_flag.hpp>
#include <polychrome/graph/graph.hpp>
#include <polychrome/parallel/row_loops.hpp>
#include <polychrome/primitives/faults.hpp>
#include <polychrome/primitives/trisolve/pattern.hpp>

namespace polychrome::primitives {
namespace {

constexpr auto findings_spans = static_cast<Offset>(divide_up(sizeof(Findings), sizeof(RowSpan)));

/// The length of each row, or -1 if its offsets are wrong.
struct CheckedLengths {
  CsrPattern pattern;

  KOKKOS_FORCEINLINE_FUNCTION Offset operator()(Index row) const {
    const Offset begin = pattern.row_offsets[row];
    const Offset end = pattern.row_offsets[row + 1];
    const Offset last = pattern.column_indices.size() + pattern.base;
    const bool is_good = (row == 0 ? begin == pattern.base : begin >= pattern.base) &&
                         (row == pattern.rows - 1 ? end == last : end <= last) && begin <= end &&
                         end - begin < FirstRow::last;
    return is_good ? end - begin : -1;
  }
};

struct RowCheck {
  CheckedLengths lengths;
  RowSpan* spans;
  Index* narrow_columns;
  Findings* findings;

  KOKKOS_INLINE_FUNCTION void operator()(Index row, const Subgroup& subgroup) const {
    const ConstIndices& columns = lengths.pattern.column_indices;
    if (columns.is_wide()) {
      check(row, subgroup, columns.as<std::int64_t>());
    } else {
      check(row, subgroup, columns.as<std::int32_t>());
    }
  }

  template <class Column>
  KOKKOS_FORCEINLINE_FUNCTION void check(Index row, const Subgroup& subgroup,
                                         const Column* columns) const {
    const CsrPattern& pattern = lengths.pattern;
    const Index lowest = pattern.base;
    const auto highest = static_cast<Index>(pattern.rows - 1 + pattern.base);
    const Index own = row + pattern.base;
    const auto size = static_cast<Index>(lengths(row));
    const Offset first = pattern.row_offsets[row] - pattern.base;
    Index left = 0;
    bool has_diagonal = false;
    bool is_outside = false;
    bool is_unsorted = false;
    for (Offset k = first + subgroup.member(); k < first + size; k += subgroup.size()) {
      const Column column = columns[k];
      left += column < own ? 1 : 0;
      has_diagonal |= column == own;
      is_outside |= (column < lowest) | (column > highest);
      is_unsorted |= k > first && columns[k - 1] >= column;
      if (sizeof(Column) > sizeof(Index)) narrow_columns[k] = static_cast<Index>(column);
    }
    if (is_outside) findings->bad_column.note(own);
    if (is_unsorted) findings->unsorted.note(own);
    left = subgroup.sum(left);
    const Index middle = subgroup.any(has_diagonal) ? 1 : 0;
    if (!subgroup.leads()) return;
    if (size < 0) findings->bad_offsets.note(own);
    if (middle == 0) findings->no_diagonal.note(own);
    if (tuning::on_gpu && size - middle > peek(&findings->longest_row))
      Kokkos::atomic_fetch_max(&findings->longest_row, size - middle);
    if (size >= 0) spans[own] = {2 * (first + left) + middle, left, size - left - middle};
  }
};

}  // namespace

TriangularPattern::TriangularPattern(const Execution& exec, const CsrPattern& given)
    : exec_(exec), given_(given) {
  check_shape(given);
  if (given.rows != given.columns) {
    throw ArgumentError(Fault::size_mismatch, "The matrix is ", given.rows, " by ", given.columns,
                        ", but must be square.");
  }
  constexpr Offset most_rows = Offset{1} << 29;
  if (given.rows > most_rows) {
    throw ArgumentError(Fault::size_too_large, "The matrix has ", given.rows,
                        " rows, but the limit is ", most_rows, ".");
  }
  const auto rows = static_cast<Index>(given.rows);
  spans_ = {exec, findings_spans + given.base + rows};
  if (given.column_indices.is_wide()) narrow_columns_ = {exec, given.entries()};
  RowSpan* const spans = spans_.data() + findings_spans;
  auto* const findings = reinterpret_cast<Findings*>(spans_.data());
  rows_ = {
      given.column_indices.is_wide() ? narrow_columns_.data() : given.column_indices.as<Index>(),
      spans, findings, rows, given.base};

  zero_bytes(exec, findings, sizeof *findings);
  const CheckedLengths lengths{given};
  for_each_row(exec, "polychrome::triangular::check", rows,
               subgroup_size_for(given.entries(), rows), lengths,
               RowCheck{lengths, spans, narrow_columns_.data(), findings});
}

void TriangularPattern::collect() {
  findings_ = read_element(exec_, ConstArray<Findings>(rows_.findings, 1), 0);
  if (findings_.bad_offsets.exists()) {
    throw Error(message("The offsets of row ", findings_.bad_offsets.row(),
                        " are wrong: row_offsets must rise from ", given_.base, " to ",
                        given_.entries() + given_.base, "."));
  }
  if (findings_.bad_column.exists()) {
    throw Error(message("Row ", findings_.bad_column.row(), " has a column outside ", given_.base,
                        " to ", given_.rows + given_.base - 1, "."));
  }
}

}  // namespace polychrome::primitives
