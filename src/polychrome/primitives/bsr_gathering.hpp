// Finds the blocks that the entries of each block row fall in, and adds the entries to them.
//
// A crew collects the block columns of a light block row in a hash table. A heavy one is left to a
// team, which marks them in a bitmap, and its values are shared out among many teams. Neither needs
// sorted input. Where it can, whoever zeroes a block also fills it, while it is still in the cache.
#pragma once

#include <polychrome/primitives/bsr_shape.hpp>
#include <polychrome/primitives/work_list.hpp>

namespace polychrome::primitives {

namespace gathering {

/// What a light block row may have: blocks for each member of its crew, entries, and values.
inline constexpr int blocks_per_member = tuning::entries_per_member;
inline constexpr int light_blocks = blocks_per_member * tuning::warp_size;
inline constexpr Offset light_entries = tuning::on_gpu ? 4096 : 65536;
inline constexpr Offset light_values = tuning::on_gpu ? 32768 : 1 << 18;
/// The same for one piece of a heavy one.
inline constexpr Offset piece_entries = 32768;
inline constexpr Offset piece_values = 65536;

/// The entries that a thread loads before it uses the first.
inline constexpr int batch = tuning::on_gpu ? 4 : 1;

inline constexpr int light_team = tuning::on_gpu ? tuning::team_size : 1;
inline constexpr int heavy_team = tuning::on_gpu ? 512 : 1;
/// An odd number, so that the threads' stretches of the bitmap start in different banks.
inline constexpr int words_per_thread = tuning::on_gpu ? 21 : 8191;

using Team = Kokkos::TeamPolicy<Execution>::member_type;

/// One of `count` equal shares of a heavy block row.
struct Piece {
  Index block_row;
  Index number;
  Offset count;

  KOKKOS_FORCEINLINE_FUNCTION EntrySpan of(const EntrySpan& whole) const {
    const Offset share = divide_up(whole.size(), count);
    return {smaller(whole.begin + number * share, whole.end),
            smaller(whole.begin + (number + 1) * share, whole.end)};
  }
};

/// Threads that take turns at the elements of a span.
struct Turns {
  int member;
  int size;
};

/// The CSR matrix, seen in block rows.
struct Source {
  BlockShape shape;
  RowSpans rows;
  ConstIndices columns;

  KOKKOS_FORCEINLINE_FUNCTION EntrySpan entries_of(Index block_row) const {
    const Index first = block_row * shape.size;
    return rows.between(first, first + shape.height(block_row));
  }

  /// For entries k, k + stride, ...: no_index from `end` on, and for a column out of range.
  KOKKOS_FORCEINLINE_FUNCTION void load(Offset k, int stride, Offset end,
                                        Index (&loaded)[batch]) const {
    POLYCHROME_UNROLL
    for (int i = 0; i < batch; ++i) {
      const std::uint32_t given = k + i * stride < end ? low_bits(columns, k + i * stride) : ~0U;
      const std::uint32_t column = given - rows.base;
      loaded[i] = column < static_cast<std::uint32_t>(shape.columns) ? static_cast<Index>(column)
                                                                     : no_index;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION Index block_column(Index column) const {
    return static_cast<Index>(shape.by_size.quotient(column));
  }
};

/// The first step, which counts each block row's blocks, and checks what the pattern holds.
struct Counting {
  static constexpr bool fills = false;

  Index* counts;
  Offset* is_wrong;

  /// Notes it unless all is well with what load() gave.
  KOKKOS_FORCEINLINE_FUNCTION void check(const Source& csr, Offset k, int stride, Offset end,
                                         const Index (&loaded)[batch]) const {
    bool is_right = true;
    POLYCHROME_UNROLL
    for (int i = 0; i < batch; ++i) {
      if (k + i * stride >= end) continue;
      is_right &= loaded[i] != no_index;
      if (csr.columns.is_wide()) is_right &= csr.columns[k + i * stride] >> 32 == 0;
    }
    if (!is_right) *is_wrong = 1;
  }

  KOKKOS_FORCEINLINE_FUNCTION void check_offsets(const Source& csr, Index block_row,
                                                 const Crew& crew) const {
    const RowSpans& rows = csr.rows;
    for (Index i = crew.member(); i < csr.shape.height(block_row); i += crew.size()) {
      const Index row = block_row * csr.shape.size + i;
      const Offset begin = rows.offsets[row];
      const Offset end = rows.offsets[row + 1];
      if (end < begin || (row == 0 && begin != rows.base) ||
          (row == csr.shape.rows - 1 && end != rows.entries + rows.base)) {
        *is_wrong = 1;
      }
    }
  }
};

/// The second step. A value is `parts` numbers of type Part.
template <class Part>
struct Filling {
  static constexpr bool fills = true;

  RowSpans blocks;
  Indices block_columns;
  const Part* values;
  Part* block_values;
  int parts;

  KOKKOS_FORCEINLINE_FUNCTION EntrySpan parts_of(const Source& csr, const EntrySpan& own) const {
    return {own.begin * csr.shape.area * parts, own.end * csr.shape.area * parts};
  }

  KOKKOS_FORCEINLINE_FUNCTION void zero(const EntrySpan& span, Turns turns) const {
    for (Offset k = span.begin + turns.member; k < span.end; k += turns.size) block_values[k] = 0;
  }

  /// Adds `entries` to the blocks `own`, whose ascending columns are column_of(0), and so on.
  template <class ColumnOf>
  KOKKOS_FORCEINLINE_FUNCTION void add(const Source& csr, Index block_row, const EntrySpan& entries,
                                       const EntrySpan& own, const ColumnOf& column_of, Turns turns,
                                       bool has_company) const {
    if (entries.size() == 0 || own.size() == 0) return;
    const BlockShape& shape = csr.shape;
    const Index first_row = block_row * shape.size;
    const Index last_row = first_row + shape.height(block_row) - 1;
    const auto count = static_cast<Index>(smaller<Offset>(own.size(), shape.block_columns));
    Index row = first_row;
    Offset row_end = csr.rows.start(row + 1);
    for (Offset k = entries.begin + turns.member; k < entries.end; k += batch * turns.size) {
      Index columns[batch];
      Part firsts[batch];
      csr.load(k, turns.size, entries.end, columns);
      POLYCHROME_UNROLL
      for (int i = 0; i < batch; ++i)
        firsts[i] = k + i * turns.size < entries.end ? values[(k + i * turns.size) * parts] : 0;
      POLYCHROME_UNROLL
      for (int i = 0; i < batch; ++i) {
        if (columns[i] == no_index) continue;
        const Offset entry = k + i * turns.size;
        while (entry >= row_end && row < last_row) row_end = csr.rows.start(++row + 1);
        const Index wanted = csr.block_column(columns[i]);
        const Index block =
            partition_point(count - 1, [&](Index j) { return column_of(j) < wanted; });
        const Offset place =
            shape.place(own.begin + block, row - first_row, columns[i] - wanted * shape.size);
        for (int part = 0; part < parts; ++part) {
          const Part term = part == 0 ? firsts[i] : values[entry * parts + part];
          if (has_company) {
            Kokkos::atomic_add(block_values + place * parts + part, term);
          } else {
            block_values[place * parts + part] += term;
          }
        }
      }
    }
  }

  /// The same with block columns that have been written out.
  KOKKOS_FORCEINLINE_FUNCTION void add_piece(const Source& csr, const Piece& piece,
                                             Turns turns) const {
    const EntrySpan own = blocks[piece.block_row];
    const auto column_of = [&](Index j) {
      return static_cast<Index>(low_bits(block_columns, own.begin + j) - blocks.base);
    };
    add(csr, piece.block_row, piece.of(csr.entries_of(piece.block_row)), own, column_of, turns,
        tuning::on_gpu || piece.count > 1);
  }
};

template <class Step>
struct LightRows {
  /// For each thread: two slots of a hash table for each block, and a list of what it holds.
  static constexpr int table_size = 2 * blocks_per_member;
  static constexpr int scratch_bytes = light_team * (Step::fills ? 3 : 2) * blocks_per_member * 4;

  Source csr;
  Step step;
  WorkList<Piece> heavy;
  int crew_size;

  /// Whether this call put `key` in a table of 2^bits slots, which is never full.
  KOKKOS_FORCEINLINE_FUNCTION static bool insert(Index* table, int bits, Index key) {
    for (auto slot = static_cast<std::uint32_t>(key) * 0x9e3779b1U >> (32 - bits);;
         slot = (slot + 1) & ((1U << bits) - 1)) {
#ifdef POLYCHROME_DEVICE_PASS
      const Index seen = atomicCAS(table + slot, no_index, key);
#else
      const Index seen = table[slot];
      if (seen == no_index) table[slot] = key;
#endif
      if (seen == no_index || seen == key) return seen == no_index;
    }
  }

  /// How many block columns the entries have, or some number over light_blocks.
  KOKKOS_FORCEINLINE_FUNCTION int collect(const Crew& crew, const EntrySpan& entries, Index* table,
                                          [[maybe_unused]] Index* list) const {
    const Crew warp = Crew::warp();
    const int bits = lowest_bit(table_size * crew.size());
    crew.meet();
    for (int i = 0; i < table_size; ++i) table[i * crew.size() + crew.member()] = no_index;
    crew.meet();
    int found = 0;
    for (Offset first = entries.begin; warp.any(first < entries.end) && found <= light_blocks;
         first += batch * crew.size()) {
      Index columns[batch];
      csr.load(first + crew.member(), crew.size(), entries.end, columns);
      if constexpr (!Step::fills)
        step.check(csr, first + crew.member(), crew.size(), entries.end, columns);
      POLYCHROME_UNROLL
      for (int i = 0; i < batch; ++i) {
        const Index key = columns[i] != no_index ? csr.block_column(columns[i]) : no_index;
        const Index before = crew.value_of(key, larger(crew.member() - 1, 0));
        const bool is_new =
            key != no_index && (crew.leads() || key != before) && insert(table, bits, key);
        const std::uint64_t news = crew.votes(is_new);
        const int place = found + crew.count_before(news);
        if (Step::fills && is_new && place < light_blocks) list[place] = key;
        found += count_bits(news);
      }
    }
    crew.meet();
    return found;
  }

  /// The crews of a warp are in step, and those with no block row have no_index.
  KOKKOS_FORCEINLINE_FUNCTION void gather(Index block_row, const Crew& crew, Index* table,
                                          Index* list) const {
    const EntrySpan entries = block_row != no_index ? csr.entries_of(block_row) : EntrySpan();
    EntrySpan own;
    if constexpr (Step::fills) {
      if (block_row != no_index) own = step.blocks[block_row];
    }
    const Offset values = own.size() * csr.shape.area;
    bool is_light =
        entries.size() <= light_entries && own.size() <= light_blocks && values <= light_values;
    const int found = collect(crew, is_light ? entries : EntrySpan(), table, list);
    is_light &= found <= light_blocks;
    if (!is_light && crew.leads()) {
      const Offset pieces = !Step::fills ? 1
                                         : larger(divide_up(entries.size(), Offset{piece_entries}),
                                                  divide_up(values, Offset{piece_values}));
      heavy.add(pieces, [&](Offset i) { return Piece{block_row, static_cast<Index>(i), pieces}; });
    }
    if constexpr (Step::fills) {
      const int count = is_light ? found : 0;
      own.end = own.begin + smaller<Offset>(own.size(), count);
      const Turns turns{crew.member(), crew.size()};
      step.zero(step.parts_of(csr, own), turns);
      for (int i = crew.member(); i < count; i += crew.size()) {
        const Index key = list[i];
        int rank = 0;
        for (int j = 0; j < count; ++j) rank += list[j] < key ? 1 : 0;
        table[rank] = key;
        if (rank < own.size()) step.block_columns.set(own.begin + rank, key + step.blocks.base);
      }
      crew.meet();
      step.add(
          csr, block_row, entries, own, [&](Index j) { return table[j]; }, turns, tuning::on_gpu);
    } else if (block_row != no_index) {
      step.check_offsets(csr, block_row, crew);
      if (crew.leads()) step.counts[block_row] = found;
    }
  }

  KOKKOS_INLINE_FUNCTION void operator()(const Team& team) const {
    auto* const scratch = static_cast<Index*>(team.team_shmem().get_shmem(int{scratch_bytes}));
    const Offset thread = Offset{team.league_rank()} * light_team + team.team_rank();
    share_rows_in_step(
        row_of(thread, csr.shape.block_rows, crew_size), crew_size,
        [&](Index block_row) { return csr.entries_of(block_row).size(); },
        [&](Index block_row, const Crew& crew) {
          const int leader = team.team_rank() - crew.member();
          gather(
              block_row, crew, scratch + leader * table_size,
              scratch + (Step::fills ? light_team * table_size + leader * blocks_per_member : 0));
        });
  }
};

template <class Step>
struct HeavyRows {
  static constexpr int warps = heavy_team / tuning::warp_size;
  static constexpr int bitmap_words = heavy_team * words_per_thread;
  static constexpr int scratch_bytes = (bitmap_words + 2 * warps + 1) / 2 * 8;
  static constexpr Index beyond_all = std::numeric_limits<Index>::max();

  Source csr;
  Step step;
  WorkList<Piece> heavy;

  /// Marks the block columns in a window of `width` from `start`, and returns the lowest that this
  /// thread saw beyond it.
  KOKKOS_FORCEINLINE_FUNCTION Index mark(int member, const EntrySpan& entries, Index start,
                                         Index width, std::uint32_t* bitmap) const {
    Index next = beyond_all;
    for (Offset k = entries.begin + member; k < entries.end; k += batch * heavy_team) {
      Index columns[batch];
      csr.load(k, heavy_team, entries.end, columns);
      if constexpr (!Step::fills) step.check(csr, k, heavy_team, entries.end, columns);
      POLYCHROME_UNROLL
      for (int i = 0; i < batch; ++i) {
        const Index bit = columns[i] != no_index ? csr.block_column(columns[i]) - start : -1;
        if (bit >= width) next = smaller(next, start + bit);
        if (bit < 0 || bit >= width) continue;
#ifdef POLYCHROME_DEVICE_PASS
        atomicOr(bitmap + bit / 32, 1U << bit % 32);
#else
        bitmap[bit / 32] |= 1U << bit % 32;
#endif
      }
    }
    return next;
  }

  /// Counts or writes the block columns, one window of the bitmap's width at a time.
  KOKKOS_FORCEINLINE_FUNCTION void find_blocks(const Team& team, Index block_row,
                                               std::uint32_t* bitmap) const {
    auto* const totals = reinterpret_cast<Index*>(bitmap + bitmap_words);
    Index* const nexts = totals + warps;
    const Crew warp = Crew::warp();
    const int own_warp = team.team_rank() / tuning::warp_size;
    const EntrySpan entries = csr.entries_of(block_row);
    Index found = 0;
    for (Index start = 0; start != beyond_all;) {
      const int words = smaller(divide_up(csr.shape.block_columns - start, 32 * heavy_team) | 1,
                                int{words_per_thread});
      std::uint32_t* const own_words = bitmap + team.team_rank() * words;
      team.team_barrier();
      for (int i = 0; i < words; ++i) own_words[i] = 0;
      team.team_barrier();
      const Index next =
          -warp.max(-mark(team.team_rank(), entries, start, 32 * heavy_team * words, bitmap));
      team.team_barrier();

      Index own_count = 0;
      for (int i = 0; i < words; ++i) own_count += own_words[i] != 0 ? count_bits(own_words[i]) : 0;
      const Index so_far = warp.running_sum(own_count);
      if (warp.member() == warp.size() - 1) {
        totals[own_warp] = so_far;
        nexts[own_warp] = next;
      }
      team.team_barrier();
      const Index first_column = start + smaller(32 * words * team.team_rank(), beyond_all - start);
      Index rank = found + so_far - own_count;
      start = beyond_all;
      for (int other = 0; other < warps; ++other) {
        if (other < own_warp) rank += totals[other];
        found += totals[other];
        start = smaller(start, nexts[other]);
      }
      if constexpr (Step::fills) {
        const EntrySpan own = step.blocks[block_row];
        for (int i = 0; own_count > 0 && i < words; ++i) {
          for (std::uint32_t bits = own_words[i]; bits != 0 && rank < own.size();
               bits &= bits - 1) {
            const Index column = first_column + 32 * i + lowest_bit(bits);
            step.block_columns.set(own.begin + rank++, column + step.blocks.base);
          }
        }
      }
    }
    if constexpr (!Step::fills) {
      if (team.team_rank() == 0) step.counts[block_row] = found;
    }
  }

  KOKKOS_INLINE_FUNCTION void operator()(const Team& team) const {
    auto* const bitmap =
        static_cast<std::uint32_t*>(team.team_shmem().get_shmem(int{scratch_bytes}));
    const Offset pieces = heavy.size();
    for (Offset i = team.league_rank(); i < pieces; i += team.league_size()) {
      const Piece piece = heavy.items[i];
      if (piece.number == 0) find_blocks(team, piece.block_row, bitmap);
      if constexpr (Step::fills) {
        const Turns turns{team.team_rank(), heavy_team};
        step.zero(piece.of(step.parts_of(csr, step.blocks[piece.block_row])), turns);
        if (piece.count > 1) continue;
        team.team_barrier();
        step.add_piece(csr, piece, turns);
      }
    }
  }
};

template <int team_size, int resident, class Kernel>
void run_teams(const Execution& exec, const char* label, Offset teams, const Kernel& kernel) {
  using Policy = Kokkos::TeamPolicy<Execution, Kokkos::LaunchBounds<team_size, resident>>;
  if (teams == 0) return;
  Kokkos::parallel_for(label,
                       Policy(exec, static_cast<int>(teams), team_size)
                           .set_scratch_size(0, Kokkos::PerTeam(Kernel::scratch_bytes)),
                       kernel);
}

/// The most pieces that valid input can make. The first step knows of no values.
inline Offset most_pieces(const Source& csr, Offset values) {
  const Offset entries = csr.rows.entries;
  return smaller<Offset>(csr.shape.block_rows, entries / light_blocks + values / light_values) +
         entries / piece_entries + values / piece_values;
}

/// After this, only the values of block rows in several pieces are still to be added.
template <class Step>
void gather_blocks(const Execution& exec, const Source& csr, const Step& step,
                   const WorkList<Piece>& heavy) {
  const int crew_size = crew_size_for(csr.rows.entries, csr.shape.block_rows);
  run_teams<light_team, 8>(
      exec, "polychrome::csr_to_bsr::light_rows",
      divide_up<Offset>(threads_for(csr.shape.block_rows, crew_size), light_team),
      LightRows<Step>{csr, step, heavy, crew_size});
  run_teams<heavy_team, 2>(exec, "polychrome::csr_to_bsr::heavy_rows",
                           workers_for(exec, heavy.capacity, 1024),
                           HeavyRows<Step>{csr, step, heavy});
}

}  // namespace gathering

}  // namespace polychrome::primitives
