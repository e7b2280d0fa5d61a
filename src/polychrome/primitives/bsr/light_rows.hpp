// From CSR to BSR for light block rows, whose block columns fit a hash table in a team's memory.
#pragma once

#include <polychrome/backend/intrinsics.hpp>
#include <polychrome/parallel/hash_table.hpp>
#include <polychrome/parallel/row_loops.hpp>
#include <polychrome/parallel/team_sort.hpp>
#include <polychrome/primitives/bsr/steps.hpp>

namespace polychrome::primitives::gathering {

/// A block's place in a light block row.
using Rank = std::conditional_t<(light_blocks > 256), std::uint16_t, std::uint8_t>;

/// So a set of block columns is never full.
inline constexpr int slots_per_member = 2 * blocks_per_member;

/// A whole warp empties its threads' slots.
KOKKOS_FORCEINLINE_FUNCTION void clear_slots(Index* team_slots, int member) {
  const Subgroup warp = Subgroup::warp();
  Index* const slots = team_slots + (member - warp.member()) * slots_per_member;
  POLYCHROME_UNROLL
  for (int i = 0; i < slots_per_member; ++i) slots[i * warp.size() + warp.member()] = no_index;
}

template <class Step>
struct LightWork {
  Source csr;
  Step step;
  WorkList<Piece> heavy;

  KOKKOS_FORCEINLINE_FUNCTION bool may_be_light(const EntrySpan& entries,
                                                const EntrySpan& own) const {
    return entries.size() <= light_entries && own.size() <= light_blocks &&
           own.size() * csr.shape.area <= light_values;
  }

  KOKKOS_FORCEINLINE_FUNCTION void leave(Index block_row, const EntrySpan& entries,
                                         const EntrySpan& own) const {
    const Offset pieces =
        !Step::fills ? 1
                     : larger(divide_up<Offset>(entries.size(), piece_entries),
                              divide_up<Offset>(own.size() * csr.shape.area, piece_values));
    heavy.add(pieces, [&](Offset i) { return Piece{block_row, static_cast<Index>(i), pieces}; });
  }

  /// Puts the block columns of this thread's turns at `entries` in the set, and returns how many
  /// its subgroup added, or some number over light_blocks. The second step also lists them. The
  /// subgroups of a warp are in step.
  KOKKOS_FORCEINLINE_FUNCTION int collect(const Subgroup& subgroup, const EntrySpan& entries,
                                          Turns turns, const ColumnSet& set,
                                          [[maybe_unused]] Index* list) const {
    const Subgroup warp = Subgroup::warp();
    int found = 0;
    for (Offset first = entries.begin; warp.any(first < entries.end) && found <= light_blocks;
         first += batch * turns.size) {
      Index columns[batch];
      const int left = csr.load(first + turns.member, turns.size, entries.end, columns);
      csr.check(first + turns.member, turns.size, left, columns);
      int own_news = 0;
      POLYCHROME_UNROLL
      for (Index& column : columns) {
        // What is left in `columns` are the block columns that this thread added.
        const Index key = column != no_index ? csr.block_column(column) : no_index;
        column = key != no_index && set.insert(key) ? key : no_index;
        own_news += column != no_index ? 1 : 0;
      }
      if (!warp.any(own_news > 0)) continue;
      const int so_far = subgroup.running_sum(own_news);
      if constexpr (Step::fills) {
        int place = found + so_far - own_news;
        POLYCHROME_UNROLL
        for (const Index added : columns) {
          if (added != no_index && place < light_blocks) list[place++] = added;
        }
      }
      found += subgroup.value_of(so_far, subgroup.size() - 1);
    }
    subgroup.meet();
    return found;
  }

  /// Writes a block column, and notes its place for its entries.
  KOKKOS_FORCEINLINE_FUNCTION void record(Index key, int rank, const EntrySpan& own,
                                          const ColumnSet& set, Rank* ranks) const {
    ranks[set.slot_of(key)] = static_cast<Rank>(rank < own.size() ? rank : 0);
    if (rank < own.size()) step.block_columns.set(own.begin + rank, key + step.blocks.base);
  }
};

/// A subgroup for each block row. It zeroes the blocks, and adds to them while they are in the
/// cache.
template <class Step>
struct SubgroupRows {
  LightWork<Step> work;
  int subgroup_size;

  /// The subgroups of a warp are in step, and those with no block row have no_index.
  KOKKOS_FORCEINLINE_FUNCTION void gather(Index block_row, const Subgroup& subgroup,
                                          int member) const {
    constexpr int slots = slots_per_member;
    POLYCHROME_TEAM_MEMORY Index tables[small_team * slots];
    POLYCHROME_TEAM_MEMORY Index lists[Step::fills ? small_team * blocks_per_member : 1];
    const Source& csr = work.csr;
    const Step& step = work.step;
    const int leader = member - subgroup.member();
    const ColumnSet set{tables + leader * slots, lowest_bit(slots * subgroup.size())};
    Index* const list = lists + (Step::fills ? leader * blocks_per_member : 0);
    const EntrySpan entries = block_row != no_index ? csr.entries_of(block_row) : EntrySpan();
    EntrySpan own;
    if constexpr (Step::fills) {
      if (block_row != no_index) own = step.blocks[block_row];
    }
    subgroup.meet();
    clear_slots(tables, member);
    subgroup.meet();

    const Turns turns{subgroup.member(), subgroup.size()};
    bool is_light = work.may_be_light(entries, own);
    const int found = work.collect(subgroup, is_light ? entries : EntrySpan(), turns, set, list);
    is_light &= found <= light_blocks;
    if (!is_light && subgroup.leads()) work.leave(block_row, entries, own);
    if (block_row != no_index) csr.check_offsets(block_row, turns);
    if constexpr (Step::fills) {
      POLYCHROME_TEAM_MEMORY Rank team_ranks[small_team * slots];
      Rank* const ranks = team_ranks + leader * slots;
      if (!is_light) own = {};
      if (is_light && block_row != no_index && subgroup.leads())
        step.check_count(csr, block_row, found);
      step.zero(step.parts_of(csr, own), turns);
      for (int i = subgroup.member(); is_light && i < found; i += subgroup.size())
        work.record(list[i], count_smaller(list, found, list[i]), own, set, ranks);
      subgroup.meet();
      step.add(
          csr, block_row, 0, entries, own, [&](Index key) { return ranks[set.slot_of(key)]; },
          turns, tuning::on_gpu);
    } else if (block_row != no_index && subgroup.leads()) {
      step.counts[block_row] = found;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Offset thread) const {
    const int member = static_cast<int>(thread) & (small_team - 1);
    share_rows_in_step(
        row_of(thread, work.csr.shape.block_rows, subgroup_size), subgroup_size,
        [&](Index block_row) { return work.csr.entries_of(block_row).size(); },
        [&](Index block_row, const Subgroup& subgroup) { gather(block_row, subgroup, member); });
  }
};

/// The second step with a team for each block row, where the cache could not hold all subgroups'
/// blocks. It builds the values in its own memory, a window at a time, and so writes each once.
template <class Part, int team>
struct TeamRows {
  static constexpr int warps = team / tuning::warp_size;
  static constexpr int slots = team * slots_per_member;
  static constexpr int window = (tuning::on_gpu ? 128 * team : 131072) / int{sizeof(Part)};
  static constexpr int most_entries =
      tuning::on_gpu ? smaller(32 * team, light_entries) : light_entries;

  struct Pattern {
    Index table[slots];
    Index lists[warps][light_blocks];
    int found[warps];
    Rank ranks[slots];
  };

  LightWork<Filling<Part>> work;

  /// Writes the block columns and each entry's place, unless there are too many columns.
  KOKKOS_FORCEINLINE_FUNCTION bool find_places(int member, Index block_row,
                                               const EntrySpan& entries, const EntrySpan& own,
                                               Pattern& pattern, std::uint16_t* places) const {
    const Subgroup warp = Subgroup::warp();
    const int own_warp = member / tuning::warp_size;
    const Turns turns{member, team};
    const ColumnSet set{pattern.table, lowest_bit(slots)};
    clear_slots(pattern.table, member);
    team_meets();
    const Index* const list = pattern.lists[own_warp];
    const int found = work.collect(warp, entries, turns, set, pattern.lists[own_warp]);
    if (warp.leads()) pattern.found[own_warp] = found;
    team_meets();
    int total = 0;
    for (const int count : pattern.found) total += count;
    if (total > light_blocks) return false;
    if (member == 0) work.step.check_count(work.csr, block_row, total);
    for (int i = warp.member(); i < found; i += warp.size()) {
      int rank = 0;
      for (int other = 0; other < warps; ++other)
        rank += count_smaller(pattern.lists[other], pattern.found[other], list[i]);
      work.record(list[i], rank, own, set, pattern.ranks);
    }
    team_meets();
    const Part* const terms = work.step.values + entries.begin * work.step.parts;
    work.csr.place(
        block_row, 0, entries, turns, [&](Index key) { return pattern.ranks[set.slot_of(key)]; },
        [&](int entry) {
          prefetch_to_outer_cache(terms + entry * work.step.parts);
          return 0;
        },
        [&](int entry, Offset place, int /*nothing*/) {
          places[entry] = static_cast<std::uint16_t>(place);
        });
    team_meets();
    return true;
  }

  /// Moves the elements of a window about, so that a block's column does not fall in one bank.
  KOKKOS_FORCEINLINE_FUNCTION static unsigned spread(unsigned i) {
    constexpr unsigned banks = tuning::on_gpu ? 128 / sizeof(Part) : 1;
    return i ^ (i / banks % banks);
  }

  KOKKOS_FORCEINLINE_FUNCTION void fill_windows(int member, const EntrySpan& entries,
                                                const EntrySpan& own, const std::uint16_t* places,
                                                Part* sums) const {
    const int parts = work.step.parts;
    const Part* const terms = work.step.values + entries.begin * parts;
    const auto term_count = static_cast<int>(entries.size()) * parts;
    const EntrySpan span = work.step.parts_of(work.csr, own);
    const auto size = static_cast<int>(span.size());
    for (int i = member; i < smaller(size, int{window}); i += team) sums[spread(i)] = 0;
    for (int first = 0; first < size; first += window) {
      team_meets();
      for (int k = member; k < term_count; k += batch * team) {
        unsigned within[batch];
        Part loaded[batch];
        POLYCHROME_UNROLL
        for (int i = 0; i < batch; ++i) {
          const int term = k + i * team;
          within[i] = term < term_count
                          ? places[term >> (parts - 1)] * parts + (term & (parts - 1)) - first
                          : window;
          loaded[i] = within[i] < window ? terms[term] : 0;
        }
        POLYCHROME_UNROLL
        for (int i = 0; i < batch; ++i) {
          if (within[i] < window) team_fetch_add(sums + spread(within[i]), loaded[i]);
        }
      }
      team_meets();
      Part* const written = work.step.block_values + span.begin + first;
      for (int i = member; i < smaller(size - first, int{window}); i += team) {
        written[i] = sums[spread(i)];
        sums[spread(i)] = 0;
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Offset thread) const {
    POLYCHROME_TEAM_MEMORY std::uint16_t places[most_entries];
    POLYCHROME_TEAM_MEMORY union {
      Pattern pattern;
      Part sums[window];
    } memory;
    const int member = static_cast<int>(thread) & (team - 1);
    const auto block_row = static_cast<Index>(thread / team);
    const EntrySpan entries = work.csr.entries_of(block_row);
    const EntrySpan own = work.step.blocks[block_row];
    work.csr.check_offsets(block_row, {member, team});
    if (entries.size() <= most_entries && work.may_be_light(entries, own) &&
        find_places(member, block_row, entries, own, memory.pattern, places)) {
      fill_windows(member, entries, own, places, memory.sums);
    } else if (member == 0) {
      work.leave(block_row, entries, own);
    }
  }
};

/// Lists the heavy block rows, and does the step for the rest.
template <class Step>
void gather_by_subgroups(const Execution& exec, const LightWork<Step>& work) {
  const Index block_rows = work.csr.shape.block_rows;
  const int subgroup_size = subgroup_size_for(work.csr.rows.entries, block_rows);
  for_whole_teams<Step::fills ? 9 : 12>(exec, "polychrome::csr_to_bsr::subgroup_rows",
                                        Offset{block_rows} * subgroup_size,
                                        SubgroupRows<Step>{work, subgroup_size});
}

template <int team, class Part>
void gather_by_teams(const Execution& exec, const LightWork<Filling<Part>>& work) {
  for_whole_teams<tuning::on_gpu ? 1024 / team : 1, team>(exec, "polychrome::csr_to_bsr::team_rows",
                                                          Offset{work.csr.shape.block_rows} * team,
                                                          TeamRows<Part, team>{work});
}

}  // namespace polychrome::primitives::gathering
