#include <algorithm>

#include <polychrome/backend/scratch.hpp>
#include <polychrome/backend/subgroup.hpp>
#include <polychrome/backend/team_scratch.hpp>
#include <polychrome/backend/tuning.hpp>
#include <polychrome/parallel/hash_table.hpp>
#include <polychrome/parallel/loops.hpp>
#include <polychrome/parallel/team_sort.hpp>
#include <polychrome/sparse/spgemm/spgemm.hpp>

namespace polychrome {
namespace {

using Teams = Kokkos::TeamPolicy<Execution, Kokkos::LaunchBounds<tuning::team_size, 1>>;

constexpr int team_threads = tuning::on_gpu ? tuning::team_size : 1;
/// The rows that a subgroup takes in turn.
constexpr Index subgroup_turns = tuning::on_gpu ? 1 : 64;
/// The most scratch memory of a team. Kokkos allows a CPU 32 KiB, alignment included.
constexpr Offset team_bytes = (tuning::on_gpu ? 40 : 31) << 10;
/// The hash slots for each thread of a subgroup, at the first try.
constexpr Index first_lane_slots = tuning::on_gpu ? 16 : 128;
/// The slots of all the tables that are too large for a team's scratch memory.
constexpr Offset spilled_slots = Offset{1} << (tuning::on_gpu ? 25 : 22);
/// The entries that a thread asks for before it uses the first.
constexpr int batch = tuning::on_gpu ? 4 : 1;

/// The least power of two that reaches `wanted`, or `most` if that is less.
Index power_of_two(double wanted, Index most) {
  Index power = 1;
  while (power < most && power < wanted) power *= 2;
  return power;
}

double mean_length(Offset entries, Index rows) {
  return static_cast<double>(entries) / std::max(rows, 1);
}

double mean_length(const StackedGraph& right) {
  return mean_length(right.top.entries() + right.bottom.entries(),
                     right.top.rows() + right.bottom.rows());
}

struct RightRow {
  Offset first = 0;
  Index count = 0;
  bool is_top = true;
};

/// One array for each part of a StackedGraph.
template <class T>
struct Stacked {
  const T* top;
  const T* bottom;

  KOKKOS_FORCEINLINE_FUNCTION const T* of(const RightRow& row) const {
    return (row.is_top ? top : bottom) + row.first;
  }
};

/// The patterns of both factors, as a kernel holds them.
struct Factors {
  Factors(const Graph& left, const StackedGraph& right)
      : left_offsets(left.offsets.data()),
        left_columns(left.columns.data()),
        right_offsets{right.top.offsets.data(), right.bottom.offsets.data()},
        right_columns{right.top.columns.data(), right.bottom.columns.data()},
        top_rows(right.top.rows()) {}

  /// Row no_index is empty.
  KOKKOS_FORCEINLINE_FUNCTION RightRow right_row(Index row) const {
    if (row == no_index) return {};
    const bool is_top = row < top_rows;
    const Offset* const offsets =
        is_top ? right_offsets.top + row : right_offsets.bottom + (row - top_rows);
    return {offsets[0], static_cast<Index>(offsets[1] - offsets[0]), is_top};
  }

  const Offset* left_offsets;
  const Index* left_columns;
  Stacked<Offset> right_offsets;
  Stacked<Index> right_columns;
  Index top_rows;
};

/// Writes one member's share of distinct `columns` to `sorted`.
KOKKOS_INLINE_FUNCTION void sort_row(const Index* columns, Index count, const Subgroup& subgroup,
                                     Index* sorted) {
  if (count <= 128 * subgroup.size()) return sort_by_counting(subgroup, columns, count, sorted);
  for (Index i = subgroup.member(); i < count; i += subgroup.size()) sorted[i] = columns[i];
  sort_in_place(subgroup, sorted, count, count);
}

/// A subgroup gathers the columns of a row of the result in a hash table: once to count them, and
/// once to write them. The rows that overflow their tables are left for a search with larger ones.
struct ColumnSearch {
  Factors factors;
  IndexMap listed;
  Index rows;
  int lanes;
  int slot_bits;
  /// The slots that a column may try before its table counts as full.
  Index probes = 0;
  Index* counts = nullptr;
  /// How many rows overflowed, followed by those rows.
  Index* overflows = nullptr;
  /// The result's. Null while counting.
  const Offset* offsets = nullptr;
  Index* columns = nullptr;
  /// Null if the tables are in the teams' scratch memory.
  Index* spilled = nullptr;
  Index turns = subgroup_turns;

  KOKKOS_FORCEINLINE_FUNCTION Index slots() const { return Index{1} << slot_bits; }
  /// The tables of a warp start in different banks.
  KOKKOS_FORCEINLINE_FUNCTION Offset stride() const { return slots() + lanes; }
  KOKKOS_FORCEINLINE_FUNCTION int subgroups() const { return team_threads >> lowest_bit(lanes); }
  KOKKOS_FORCEINLINE_FUNCTION Offset table_bytes() const {
    return subgroups() * stride() * Offset{sizeof(Index)};
  }

  KOKKOS_INLINE_FUNCTION void operator()(const Teams::member_type& team) const {
    // With two calls, each copy of the code knows which memory its tables are in.
    if (spilled != nullptr) {
      take_turns(team, spilled + Offset{team.league_rank()} * subgroups() * stride());
    } else {
      take_turns(team, team_scratch<Index>(team, table_bytes()));
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void take_turns(const Teams::member_type& team, Index* tables) const {
    const Subgroup subgroup = Subgroup::in_step(lanes);
    const int own = team.team_rank() >> lowest_bit(lanes);
    for (Index turn = 0; turn < turns; ++turn) {
      const Offset i = (Offset{team.league_rank()} * turns + turn) * subgroups() + own;
      Index row = i < rows ? listed(static_cast<Index>(i)) : Index{no_index};
      if (row != no_index && columns != nullptr && counts[row] > slots()) row = no_index;
      if (Subgroup(tuning::warp_size).votes(row != no_index) != 0)
        search(row, subgroup, tables + own * stride());
    }
  }

  /// A warp's subgroups are in step, which is much faster. One with no row gets no_index.
  KOKKOS_FORCEINLINE_FUNCTION void search(Index row, const Subgroup& subgroup, Index* table) const {
    const Subgroup warp(tuning::warp_size);
    const Offset begin = row != no_index ? factors.left_offsets[row] : 0;
    const Offset end = row != no_index ? factors.left_offsets[row + 1] : 0;
    warp.meet();
    for (Index slot = subgroup.member(); slot < slots(); slot += subgroup.size())
      table[slot] = no_index;
    warp.meet();
    const ColumnSet set{table, slot_bits};
    Index count = 0;
    bool fits = true;
    for (Offset k = begin + subgroup.member(); fits && k < end; k += subgroup.size()) {
      const RightRow other = factors.right_row(factors.left_columns[k]);
      const Index* const given = factors.right_columns.of(other);
      for (Index i = 0; fits && i < other.count; i += batch) {
        Index found[batch];
        POLYCHROME_UNROLL
        for (int j = 0; j < batch; ++j)
          found[j] = i + j < other.count ? given[i + j] : Index{no_index};
        POLYCHROME_UNROLL
        for (const Index column : found) fits = set.try_insert(column, probes, count) && fits;
      }
    }
    warp.meet();
    if (columns != nullptr) {
      write(row, subgroup, table);
      return;
    }
    fits = !subgroup.any(!fits);
    count = subgroup.sum(count);
    if (!subgroup.leads() || row == no_index) return;
    counts[row] = count;
    if (!fits) overflows[1 + Kokkos::atomic_fetch_add(overflows, 1)] = row;
  }

  KOKKOS_FORCEINLINE_FUNCTION void write(Index row, const Subgroup& subgroup, Index* table) const {
    const Subgroup warp(tuning::warp_size);
    Index count = 0;
    for (Index slot = subgroup.member(); slot < slots(); slot += subgroup.size()) {
      const Index column = table[slot];
      const std::uint64_t filled = subgroup.votes(column != no_index);
      warp.meet();
      if constexpr (tuning::on_gpu) {
        if (column != no_index) table[count + subgroup.count_before(filled)] = column;
        count += count_bits(filled);
      } else {
        table[count] = column;
        count += static_cast<Index>(filled);
      }
    }
    warp.meet();
    if (row != no_index) sort_row(table, count, Subgroup(lanes), columns + offsets[row]);
  }
};

void run(const Execution& exec, const char* label, ColumnSearch search) {
  if (search.rows == 0) return;
  const bool spills = search.table_bytes() > team_bytes;
  const Index busy_teams = divide_up(search.rows, search.subgroups());
  const Offset team_slots = search.subgroups() * search.stride();
  if (spills) {
    const auto most_teams = static_cast<Index>(std::max<Offset>(spilled_slots / team_slots, 1));
    search.turns = divide_up(busy_teams, most_teams);
  }
  const Index teams = divide_up(busy_teams, search.turns);
  const Scratch<Index> spilled(exec, spills ? teams * team_slots : 0);
  if (spills) search.spilled = spilled.data();
  const auto bytes = static_cast<int>(spills ? 0 : search.table_bytes() + sizeof(Index));
  Kokkos::parallel_for(
      label, Teams(exec, teams, team_threads).set_scratch_size(0, Kokkos::PerTeam(bytes)), search);
}

Graph result_graph(const Execution& exec, const Graph& left, const StackedGraph& right) {
  constexpr double lane_entries = 4;
  constexpr Index patience = 24;
  constexpr int most_slot_bits = 30;
  const double left_length = mean_length(left.entries(), left.rows());
  const int lanes = power_of_two(left_length / lane_entries, tuning::warp_size);
  const Index slots =
      power_of_two(1.2 * left_length * mean_length(right), lanes * first_lane_slots);
  const Scratch<Index> counts(exec, left.rows());

  std::vector<ColumnSearch> searches;
  std::vector<Scratch<Index>> lists;
  ColumnSearch next{{left, right}, {}, left.rows(), lanes, lowest_bit(std::max({slots, lanes, 8}))};
  next.counts = counts.data();
  while (next.rows > 0) {
    const auto overflows = lists.emplace_back(exec, Offset{next.rows} + 1).view();
    Kokkos::deep_copy(exec, part(overflows, 0, 1), 0);
    next.overflows = overflows.data();
    next.probes = next.slots() >= right.column_count ? next.slots() : patience;
    run(exec, "polychrome::spgemm::count_columns", searches.emplace_back(next));
    next.listed = IndexMap(part(overflows, 1, next.rows));
    next.rows = read_element(exec, overflows, 0);
    next.lanes = std::min(4 * next.lanes, +tuning::warp_size);
    next.slot_bits = std::min(next.slot_bits + 2, most_slot_bits);
  }

  const auto offsets =
      offsets_of<Offset>(exec, "polychrome::spgemm::offsets", left.rows(), counts.view());
  const auto columns =
      allocate<Index>("polychrome::spgemm::columns", read_element(exec, offsets, left.rows()));
  for (ColumnSearch& search : searches) {
    search.probes = search.slots();
    search.offsets = offsets.data();
    search.columns = columns.data();
    run(exec, "polychrome::spgemm::write_columns", search);
  }
  return {offsets, columns};
}

/// Lanes take a right-hand row's entries side by side, which is safe only if no two are in the
/// same column. They are also enough to keep the sums of a warp's rows few.
int value_lanes(const Execution& exec, const Graph& left, const StackedGraph& right,
                const Graph& result) {
  constexpr double entries_per_lane = 2;
  constexpr double sums_per_lane = 12;
  const double wanted = std::max(mean_length(right) / entries_per_lane,
                                 mean_length(result.entries(), result.rows()) / sums_per_lane);
  const int lanes = power_of_two(wanted, tuning::warp_size);
  if (lanes == 1) return 1;
  const Factors factors(left, right);
  const Index unsorted = find_first(
      exec, "polychrome::spgemm::check_order", right.top.rows() + right.bottom.rows(),
      KOKKOS_LAMBDA(Index row) {
        const RightRow other = factors.right_row(row);
        const Index* const columns = factors.right_columns.of(other);
        Index last = no_index;
        for (Index i = 0; i < other.count; ++i) {
          if (columns[i] == no_index) continue;
          if (columns[i] <= last) return true;
          last = columns[i];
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

/// A subgroup takes a row's left-hand entries in turn, and meets after each, so every sum has a
/// fixed order. A warp keeps the columns and sums of its rows in scratch memory, if they fit.
template <class Scalar>
struct SumProducts {
  static constexpr int warps = team_threads / tuning::warp_size;
  static constexpr Offset entry_bytes = sizeof(Scalar) + sizeof(Index);

  Factors factors;
  const Scalar* left;
  Stacked<Scalar> right;
  const Offset* offsets;
  const Index* columns;
  Scalar* values;
  Index rows;
  int lanes;
  /// The entries that a warp has scratch memory for.
  Index room;

  KOKKOS_FORCEINLINE_FUNCTION int warp_rows() const {
    return tuning::on_gpu ? tuning::warp_size >> lowest_bit(lanes) : 1;
  }

  KOKKOS_INLINE_FUNCTION void operator()(const Teams::member_type& team) const {
    const int warp = team.team_rank() / tuning::warp_size;
    Scalar* const sums = team_scratch<Scalar>(team, warps * room * entry_bytes);
    auto* const places = reinterpret_cast<Index*>(sums + warps * room);
    for (Index turn = 0; turn < subgroup_turns; ++turn) {
      const Offset first =
          ((Offset{team.league_rank()} * subgroup_turns + turn) * warps + warp) * warp_rows();
      if (first < rows)
        stage_rows(static_cast<Index>(first), places + warp * room, sums + warp * room);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void stage_rows(Index first, Index* places, Scalar* sums) const {
    const Subgroup warp(tuning::warp_size);
    const Index end = rows - first < warp_rows() ? rows : first + warp_rows();
    const Offset start = offsets[first];
    const Offset count = offsets[end] - start;
    if (!tuning::on_gpu || count > room) {
      sum_rows(first, end, columns + start, values + start);
      return;
    }
    for (Index i = warp.member(); i < count; i += warp.size()) places[i] = columns[start + i];
    sum_rows(first, end, places, sums);
    for (Index i = warp.member(); i < count; i += warp.size()) values[start + i] = sums[i];
  }

  KOKKOS_FORCEINLINE_FUNCTION void sum_rows(Index first, Index end, const Index* places,
                                            Scalar* sums) const {
    const Subgroup warp(tuning::warp_size);
    const Offset count = offsets[end] - offsets[first];
    for (Offset i = warp.member(); i < count; i += warp.size()) sums[i] = Scalar{0};
    warp.meet();
    // A subgroup past the last row takes an empty one, since the warp's barriers need every thread.
    const Index subgroup = tuning::on_gpu ? warp.member() >> lowest_bit(lanes) : 0;
    const bool has_row = subgroup < end - first;
    const Index row = has_row ? first + subgroup : first;
    const Offset skipped = offsets[row] - offsets[first];
    sum_row(factors.left_offsets[row], has_row ? factors.left_offsets[row + 1] : 0,
            places + skipped, static_cast<Index>(offsets[row + 1] - offsets[row]), sums + skipped);
  }

  KOKKOS_FORCEINLINE_FUNCTION void sum_row(Offset k, Offset end, const Index* places, Index count,
                                           Scalar* sums) const {
    const Subgroup warp(tuning::warp_size);
    const Subgroup subgroup(lanes);
    for (; warp.votes(k < end) != 0; k += batch) {
      RightRow other[batch];
      Scalar factor[batch];
      Index column[batch];
      Scalar value[batch];
      POLYCHROME_UNROLL
      for (int j = 0; j < batch; ++j) {
        column[j] = k + j < end ? factors.left_columns[k + j] : Index{no_index};
        factor[j] = k + j < end ? left[k + j] : Scalar{0};
      }
      POLYCHROME_UNROLL
      for (int j = 0; j < batch; ++j) other[j] = factors.right_row(column[j]);
      POLYCHROME_UNROLL
      for (int j = 0; j < batch; ++j) {
        const bool has_entry = subgroup.member() < other[j].count;
        column[j] =
            has_entry ? factors.right_columns.of(other[j])[subgroup.member()] : Index{no_index};
        value[j] = has_entry ? right.of(other[j])[subgroup.member()] : Scalar{0};
      }
      POLYCHROME_UNROLL
      for (int j = 0; j < batch; ++j) {
        for (Index i = subgroup.member() + subgroup.size();; i += subgroup.size()) {
          if (column[j] != no_index)
            sums[place_of(places, count, column[j])] += factor[j] * value[j];
          if (i >= other[j].count) break;
          column[j] = factors.right_columns.of(other[j])[i];
          value[j] = right.of(other[j])[i];
        }
        warp.meet();
      }
    }
  }
};

}  // namespace

ProductPattern product_pattern(const Execution& exec, const Graph& left,
                               const StackedGraph& right) {
  const Graph result = result_graph(exec, left, right);
  return {left, right, result, value_lanes(exec, left, right, result)};
}

template <class Scalar>
Array<Scalar> product_values(const Execution& exec, const ProductPattern& pattern,
                             const ConstArray<Scalar>& left, const ConstArray<Scalar>& top,
                             const ConstArray<Scalar>& bottom) {
  using Kernel = SumProducts<Scalar>;
  const Graph& result = pattern.result;
  const auto values = allocate<Scalar>("polychrome::spgemm::values", result.entries());
  const Index rows = pattern.left.rows();
  if (rows == 0) return values;
  Kernel kernel{{pattern.left, pattern.right},
                left.data(),
                {top.data(), bottom.data()},
                result.offsets.data(),
                result.columns.data(),
                values.data(),
                rows,
                pattern.lanes,
                0};
  constexpr Offset room_bytes = Kernel::warps * Kernel::entry_bytes;
  if (tuning::on_gpu) {
    const double usual = mean_length(result.entries(), rows) * kernel.warp_rows();
    kernel.room = static_cast<Index>(
        std::min(static_cast<Offset>(1.5 * usual) + 64, team_bytes / room_bytes));
  }
  const Index team_rows = subgroup_turns * Kernel::warps * kernel.warp_rows();
  const auto bytes = static_cast<int>(kernel.room * room_bytes + alignof(Scalar));
  Kokkos::parallel_for("polychrome::spgemm::sum_products",
                       Teams(exec, divide_up(rows, team_rows), team_threads)
                           .set_scratch_size(0, Kokkos::PerTeam(bytes)),
                       kernel);
  return values;
}

#define POLYCHROME_INSTANTIATE(Scalar)                                    \
  template Array<Scalar> product_values<Scalar>(                          \
      const Execution&, const ProductPattern&, const ConstArray<Scalar>&, \
      const ConstArray<Scalar>&, const ConstArray<Scalar>&);
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
