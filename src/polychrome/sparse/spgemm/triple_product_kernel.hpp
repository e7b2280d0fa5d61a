// The kernel of a TripleProduct. A team adds up a row of R A in one table, and that row times P in
// another.
#pragma once

#include <polychrome/backend/team_scratch.hpp>
#include <polychrome/parallel/team_sort.hpp>
#include <polychrome/sparse/spgemm/triple_product_cpu.hpp>
#include <polychrome/sparse/spgemm/triple_product_gpu.hpp>

namespace polychrome::triple {

inline constexpr int largest_team = tuning::on_gpu ? 1024 : 1;
using Teams = Kokkos::TeamPolicy<Execution, ResidentBounds<largest_team, 1>>;
using Team = Teams::member_type;

/// What a pass over some rows reports.
struct Tally {
  /// Of the rows that fitted their tables, stored or not.
  Offset entries;
  /// The rows that are left for another pass, and those of them that overflowed a table.
  Offset left;
  Offset overflowed;
  /// The entries in R A of the rows that were left.
  Offset inner_entries;
};

template <class Scalar>
struct StoredRow {
  Index* columns;
  Scalar* values;
};

template <class Scalar>
struct Kernel {
  using Sum = Wide<Scalar>;
  using Table = RowSums<Sum>;

  Stages<Scalar> stages;
  /// For each row of the result.
  Index* lengths;
  StoredRow<Scalar>* stored;

  /// The pass takes `rows` rows: every `stride`-th of those that are listed.
  IndexMap listed = {};
  Index rows = 0;
  Index stride = 1;
  Index rows_per_team = 1;
  typename Table::Shape inner = {};
  typename Table::Shape outer = {};
  /// Null if the tables are in the teams' scratch memory.
  char* spilled = nullptr;
  StoredRow<Scalar> store = {};
  Offset capacity = 0;
  Tally* tally = nullptr;
  Index* left_rows = nullptr;

  KOKKOS_FORCEINLINE_FUNCTION Offset table_bytes() const { return inner.bytes() + outer.bytes(); }

  KOKKOS_INLINE_FUNCTION void operator()(const Team& team) const {
    // With two calls, each copy of the code knows which memory its tables are in.
    if (!tuning::on_gpu || spilled != nullptr) {
      take_turns(team, spilled + team.league_rank() * table_bytes(), TableMemory::device);
    } else {
      take_turns(team, reinterpret_cast<char*>(team_scratch<double>(team, table_bytes())),
                 TableMemory::team);
    }
  }

 private:
  /// Spelled out for a CPU, where Kokkos's versions cost as much as a short row.
  struct Threads {
    const Team& team;

    KOKKOS_FORCEINLINE_FUNCTION int rank() const { return tuning::on_gpu ? team.team_rank() : 0; }
    KOKKOS_FORCEINLINE_FUNCTION int size() const { return tuning::on_gpu ? team.team_size() : 1; }
    KOKKOS_FORCEINLINE_FUNCTION void meet() const {
      if constexpr (tuning::on_gpu) team.team_barrier();
    }
  };

  KOKKOS_FORCEINLINE_FUNCTION void take_turns(const Team& team, char* memory,
                                              TableMemory where) const {
    const Threads threads{team};
    Table first(memory, where, inner, threads.rank(), threads.size());
    Table second(memory + inner.bytes(), where, outer, threads.rank(), threads.size());
    const Offset begin = Offset{team.league_rank()} * rows_per_team;
    for (Offset i = begin; i < begin + rows_per_team && i < rows; ++i) {
      const Index row = listed(static_cast<Index>(i) * stride);
      const double units = stages.units_of(row);
      threads.meet();
      bool fits = stages.add_middle_rows(threads.rank(), threads.size(), row, units, where, first);
      threads.meet();
      const Index inner_size = first.size();
      fits = fits && first.has_room_for(0);
      fits = stages.pass_on(threads.rank(), threads.size(), first, second) && fits;
      threads.meet();
      finish(threads, row, units, second, fits && second.has_room_for(0), inner_size);
      threads.meet();
      if (threads.rank() == 0) {
        first.restart();
        second.restart();
      }
    }
  }

  /// A GPU's threads list the columns in any order, so a repeatable result needs them sorted.
  KOKKOS_FORCEINLINE_FUNCTION void sort(const Threads& threads, const Table& table,
                                        Index size) const {
    if (outer.keeps_order() && size > outer.slots / 16) {
      if (threads.rank() < tuning::warp_size) list_slots_in_order(table);
      threads.meet();
      return;
    }
    bitonic_sort(
        size, size, threads.rank(), threads.size(), [&] { threads.meet(); },
        [&](int low, int high) {
          const Index one = table.slot(low);
          const Index other = table.slot(high);
          if (table.column(one) < table.column(other)) return;
          table.slot(low) = other;
          table.slot(high) = one;
        });
  }

  KOKKOS_FORCEINLINE_FUNCTION void list_slots_in_order(const Table& table) const {
    const Subgroup warp = Subgroup::warp();
    for (Index first = 0, listed_count = 0; first < outer.slots; first += warp.size()) {
      const Index slot = first + warp.member();
      const bool is_used = slot < outer.slots && table.column(slot) != no_index;
      const std::uint64_t used = warp.votes(is_used);
      if (is_used) table.slot(listed_count + warp.count_before(used)) = slot;
      listed_count += count_bits(used);
    }
  }

  /// Stores the table's row, or leaves it for another pass, and empties the table.
  KOKKOS_FORCEINLINE_FUNCTION void finish(const Threads& threads, Index row, double units,
                                          const Table& table, bool fits, Index inner_size) const {
    const Index size = table.size();
    Offset place = capacity;
    if (threads.rank() == 0 && fits) place = add_to(tally->entries, size);
    if constexpr (tuning::on_gpu) {
      if (fits && capacity > 0) sort(threads, table, size);
      threads.team.team_broadcast(place, 0);
    }
    const bool is_stored = place + size < capacity;
    const double unit = 1 / units;
    for (Index rank = threads.rank(); rank < size; rank += threads.size()) {
      const Index slot = table.slot(rank);
      if (is_stored) {
        store.columns[place + rank] = table.column(slot);
        store.values[place + rank] = scalar_cast<Scalar>(unit * table.sum(slot));
      }
      table.take(slot);
    }
    if (threads.rank() != 0) return;
    if (is_stored) {
      lengths[row] = size;
      stored[row] = {store.columns + place, store.values + place};
      return;
    }
    left_rows[add_to(tally->left, 1)] = row;
    add_to(tally->inner_entries, inner_size);
    if (!fits) add_to(tally->overflowed, 1);
  }

  KOKKOS_FORCEINLINE_FUNCTION static Offset add_to(Offset& counter, Index amount) {
    // Kokkos adds to this type in one instruction.
    return static_cast<Offset>(Kokkos::atomic_fetch_add(reinterpret_cast<std::uint64_t*>(&counter),
                                                        static_cast<std::uint64_t>(amount)));
  }
};

}  // namespace polychrome::triple
