#include <algorithm>

#include <polychrome/core/tuning.hpp>
#include <polychrome/sparse/entry_loops.hpp>
#include <polychrome/sparse/spgemm.hpp>

namespace polychrome {
namespace {

/// Threads that share a row while its columns are found, and at most while its values are.
constexpr Index pattern_lanes = tuning::on_gpu ? 16 : 1;
constexpr int most_value_lanes = tuning::on_gpu ? 32 : 1;
/// The hash slots of one batch of rows: few enough for a CPU's cache, or enough to fill a GPU.
constexpr Offset batch_slots = Offset{1} << (tuning::on_gpu ? 25 : 20);

struct RightRow {
  const Index* columns = nullptr;
  Offset first = 0;
  Offset count = 0;
  bool is_top = true;
};

/// Row no_index is empty.
KOKKOS_FORCEINLINE_FUNCTION RightRow row_of(const StackedGraph& right, Index row) {
  if (row == no_index) return {};
  const Index top_rows = length(right.top.offsets) > 0 ? length(right.top.offsets) - 1 : 0;
  const bool is_top = row < top_rows;
  const Offset* const offsets =
      is_top ? right.top.offsets.data() + row : right.bottom.offsets.data() + (row - top_rows);
  const Index* const columns = is_top ? right.top.columns.data() : right.bottom.columns.data();
  return {columns + offsets[0], offsets[0], offsets[1] - offsets[0], is_top};
}

/// Where each row's hash table starts. A table is never full, even if no two products meet.
Array<Offset> table_starts(const Execution& exec, const Graph& left, const StackedGraph& right) {
  const auto products = allocate<Index>("polychrome::spgemm::products", left.rows());
  sum_rows<Offset>(
      exec, "polychrome::spgemm::count_products", left,
      KOKKOS_LAMBDA(Index, Offset k) { return row_of(right, left.columns(k)).count; },
      KOKKOS_LAMBDA(Index row, Offset count) {
        products(row) = count < right.column_count ? static_cast<Index>(count) : right.column_count;
      });
  return offsets_of<Offset>(
      exec, "polychrome::spgemm::table_starts", left.rows(),
      KOKKOS_LAMBDA(Index row) { return Offset{products(row)} + products(row) / 4 + 1; });
}

/// The first row of a batch, and the first slot of that row's table.
struct Boundary {
  Index row;
  Offset slot;
};

std::vector<Boundary> batch_boundaries(const Execution& exec, const ConstArray<Offset>& starts) {
  const Index rows = length(starts) - 1;
  const auto batches =
      static_cast<Index>(divide_up(read_element(exec, starts, rows), Offset{batch_slots}));
  return to_host(exec,
                 tabulate<Boundary>(
                     exec, "polychrome::spgemm::batches", batches + 1, KOKKOS_LAMBDA(Index i) {
                       const Index row = i < batches ? count_below(starts, i * batch_slots) : rows;
                       return Boundary{row, starts(row)};
                     }));
}

/// Whether `column` is new to the table. A slot holds its column plus one, or zero.
KOKKOS_FORCEINLINE_FUNCTION bool insert(Index* table, Offset slots, Index column) {
  const Index key = column + 1;
  const std::uint32_t hash = static_cast<std::uint32_t>(key) * 0x9e3779b1U;
  auto slot = static_cast<Offset>((hash * static_cast<std::uint64_t>(slots)) >> 32);
  for (;; slot = slot + 1 < slots ? slot + 1 : 0) {
    Index held = table[slot];
    if (held == 0) {
      if constexpr (pattern_lanes > 1) {
        held = Kokkos::atomic_compare_exchange(table + slot, Index{0}, key);
      } else {
        table[slot] = key;
      }
      if (held == 0) return true;
    }
    if (held == key) return false;
  }
}

/// Writes one lane's share of distinct `columns` to `sorted`.
KOKKOS_INLINE_FUNCTION void sort_row(const Index* columns, Index count, Index lane, Index* sorted) {
  if (count <= 64 * pattern_lanes) {
    for (Index i = lane; i < count; i += pattern_lanes) {
      const Index column = columns[i];
      Index below = 0;
      for (Index j = 0; j < count; ++j) below += columns[j] < column ? 1 : 0;
      sorted[below] = column;
    }
    return;
  }
  if (lane != 0) return;
  // Shell's sort, which needs no work space.
  for (Index i = 0; i < count; ++i) sorted[i] = columns[i];
  for (Index gap = count; gap > 1;) {
    gap = gap < 5 ? 1 : static_cast<Index>(Offset{gap} * 5 / 11) | 1;
    for (Index i = gap; i < count; ++i) {
      const Index column = sorted[i];
      Index j = i;
      for (; j >= gap && sorted[j - gap] > column; j -= gap) sorted[j] = sorted[j - gap];
      sorted[j] = column;
    }
  }
}

struct Workspace {
  ConstArray<Offset> starts;
  Array<Index> tables;
  /// Laid out as the tables are: each row's columns, in the order that they were met.
  Array<Index> lists;
  /// How many columns each row of the result has.
  Array<Index> counts;
};

/// The columns of the result's rows from `begin` up to `end`.
Array<Index> batch_columns(const Execution& exec, const Graph& left, const StackedGraph& right,
                           const Workspace& work, Boundary begin, Boundary end) {
  const Index rows = end.row - begin.row;
  Kokkos::deep_copy(exec, part(work.tables, 0, end.slot - begin.slot), 0);
  for_each(
      exec, "polychrome::spgemm::find_columns", rows * pattern_lanes, KOKKOS_LAMBDA(Index item) {
        const Index row = begin.row + item / pattern_lanes;
        const Offset start = work.starts(row) - begin.slot;
        const Offset slots = work.starts(row + 1) - work.starts(row);
        Index* const count = &work.counts(row);
        for (Offset k = left.offsets(row) + item % pattern_lanes; k < left.offsets(row + 1);
             k += pattern_lanes) {
          const RightRow other = row_of(right, left.columns(k));
          for (Offset i = 0; i < other.count; ++i) {
            const Index column = other.columns[i];
            if (column == no_index || !insert(&work.tables(start), slots, column)) continue;
            const Index place = pattern_lanes > 1 ? Kokkos::atomic_fetch_add(count, 1) : (*count)++;
            work.lists(start + place) = column;
          }
        }
      });
  const auto offsets = offsets_of<Offset>(
      exec, "polychrome::spgemm::batch_offsets", rows,
      KOKKOS_LAMBDA(Index i) { return work.counts(begin.row + i); });
  const auto columns =
      allocate<Index>("polychrome::spgemm::columns", read_element(exec, offsets, rows));
  for_each(
      exec, "polychrome::spgemm::sort_columns", rows * pattern_lanes, KOKKOS_LAMBDA(Index item) {
        const Index i = item / pattern_lanes;
        sort_row(&work.lists(work.starts(begin.row + i) - begin.slot), work.counts(begin.row + i),
                 item % pattern_lanes, columns.data() + offsets(i));
      });
  return columns;
}

Array<Index> concatenate(const Execution& exec, const std::vector<Array<Index>>& pieces) {
  if (pieces.size() == 1) return pieces.front();
  Offset total = 0;
  for (const auto& piece : pieces) total += static_cast<Offset>(piece.extent(0));
  const auto whole = allocate<Index>("polychrome::spgemm::columns", total);
  Offset next = 0;
  for (const auto& piece : pieces) {
    const auto count = static_cast<Offset>(piece.extent(0));
    Kokkos::deep_copy(exec, part(whole, next, count), piece);
    next += count;
  }
  return whole;
}

Graph result_graph(const Execution& exec, const Graph& left, const StackedGraph& right) {
  const auto starts = table_starts(exec, left, right);
  const auto boundaries = batch_boundaries(exec, starts);
  Offset most_slots = 0;
  for (std::size_t i = 1; i < boundaries.size(); ++i) {
    most_slots = std::max(most_slots, boundaries[i].slot - boundaries[i - 1].slot);
  }
  const auto counts = allocate_filled(exec, "polychrome::spgemm::counts", left.rows(), Index{0});
  const Workspace work{starts, allocate<Index>("polychrome::spgemm::tables", most_slots),
                       allocate<Index>("polychrome::spgemm::lists", most_slots), counts};
  std::vector<Array<Index>> pieces;
  for (std::size_t i = 1; i < boundaries.size(); ++i) {
    pieces.push_back(batch_columns(exec, left, right, work, boundaries[i - 1], boundaries[i]));
  }
  const auto offsets = offsets_of<Offset>(
      exec, "polychrome::spgemm::offsets", left.rows(),
      KOKKOS_LAMBDA(Index row) { return counts(row); });
  return {offsets, concatenate(exec, pieces)};
}

/// Lanes take a right-hand row's entries side by side, which is safe only if no two are in the
/// same column.
int value_lanes(const Execution& exec, const StackedGraph& right) {
  const Index rows = right.top.rows() + right.bottom.rows();
  const auto entries =
      static_cast<Offset>(right.top.columns.extent(0) + right.bottom.columns.extent(0));
  int lanes = 1;
  while (lanes < most_value_lanes && Offset{lanes} * rows < entries) lanes *= 2;
  if (lanes == 1) return 1;
  const Index unsorted = find_first(
      exec, "polychrome::spgemm::check_order", rows, KOKKOS_LAMBDA(Index row) {
        const RightRow other = row_of(right, row);
        Index last = no_index;
        for (Offset i = 0; i < other.count; ++i) {
          if (other.columns[i] == no_index) continue;
          if (other.columns[i] <= last) return true;
          last = other.columns[i];
        }
        return false;
      });
  return unsorted == no_index ? lanes : 1;
}

/// The place of a column that the ascending row is known to hold, found without branching on it.
KOKKOS_FORCEINLINE_FUNCTION Index place_of(const Index* columns, Index count, Index column) {
  Index place = 0;
  while (count > 1) {
    const Index half = count / 2;
    place += columns[place + half] <= column ? half : 0;
    count -= half;
  }
  return place;
}

/// Takes a row's left-hand entries in turn. Lanes meet after each, so every sum has a fixed order.
template <class Scalar>
struct SumProducts {
  using Teams = Kokkos::TeamPolicy<Execution>;

  ProductPattern pattern;
  const Scalar* left;
  const Scalar* top;
  const Scalar* bottom;
  Scalar* result;
  Index rows;
  Index team_rows;

  KOKKOS_INLINE_FUNCTION void operator()(const Teams::member_type& team) const {
    const Index first = team.league_rank() * team_rows;
    const Index end = rows - first < team_rows ? rows : first + team_rows;
    Kokkos::parallel_for(Kokkos::TeamThreadRange(team, first, end),
                         [&](Index row) { sum_row(team, row); });
  }

  KOKKOS_INLINE_FUNCTION void sum_row(const Teams::member_type& team, Index row) const {
    const int lanes = most_value_lanes > 1 ? pattern.lanes : 1;
    const Offset start = pattern.result.offsets(row);
    const auto count = static_cast<Index>(pattern.result.offsets(row + 1) - start);
    const Index* const columns = pattern.result.columns.data() + start;
    Scalar* const sums = result + start;
    Kokkos::parallel_for(Kokkos::ThreadVectorRange(team, count), [&](Index i) { sums[i] = 0; });
    for (Offset k = pattern.left.offsets(row); k < pattern.left.offsets(row + 1); ++k) {
      const RightRow other = row_of(pattern.right, pattern.left.columns(k));
      const Scalar* const values = (other.is_top ? top : bottom) + other.first;
      const Scalar factor = left[k];
      Kokkos::parallel_for(Kokkos::ThreadVectorRange(team, lanes), [&](int lane) {
        for (Offset i = lane; i < other.count; i += lanes) {
          const Index column = other.columns[i];
          if (column != no_index) sums[place_of(columns, count, column)] += factor * values[i];
        }
      });
    }
  }
};

}  // namespace

ProductPattern product_pattern(const Execution& exec, const Graph& left,
                               const StackedGraph& right) {
  return {left, right, result_graph(exec, left, right), value_lanes(exec, right)};
}

template <class Scalar>
Array<Scalar> product_values(const Execution& exec, const ProductPattern& pattern,
                             const ConstArray<Scalar>& left, const ConstArray<Scalar>& top,
                             const ConstArray<Scalar>& bottom) {
  const auto values = allocate<Scalar>("polychrome::spgemm::values",
                                       static_cast<Offset>(pattern.result.columns.extent(0)));
  const Index rows = pattern.left.rows();
  if (rows == 0) return values;
  const int threads = tuning::on_gpu ? tuning::team_size / pattern.lanes : 1;
  const Index team_rows = tuning::on_gpu ? threads : 16;
  Kokkos::parallel_for(
      "polychrome::spgemm::sum_products",
      Kokkos::TeamPolicy<Execution>(exec, divide_up(rows, team_rows), threads, pattern.lanes),
      SumProducts<Scalar>{pattern, left.data(), top.data(), bottom.data(), values.data(), rows,
                          team_rows});
  return values;
}

#define POLYCHROME_INSTANTIATE(Scalar)                                    \
  template Array<Scalar> product_values<Scalar>(                          \
      const Execution&, const ProductPattern&, const ConstArray<Scalar>&, \
      const ConstArray<Scalar>&, const ConstArray<Scalar>&);
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
