// What the two steps from CSR to BSR read and write. Neither needs sorted input.
#pragma once

#include <cfloat>

#include <polychrome/backend/subgroup.hpp>
#include <polychrome/parallel/thread_loop.hpp>
#include <polychrome/primitives/bsr/shape.hpp>
#include <polychrome/primitives/flaws.hpp>
#include <polychrome/primitives/work_list.hpp>

namespace polychrome::primitives::gathering {

/// What a light block row may have: blocks for each member of its subgroup, entries, and values.
inline constexpr int blocks_per_member = tuning::entries_per_member;
inline constexpr int light_blocks = blocks_per_member * tuning::warp_size;
inline constexpr int light_entries = 4096;
inline constexpr int light_values = 65536;
/// The same for one piece of a heavy one.
inline constexpr int piece_entries = 32768;
inline constexpr int piece_values = 65536;

/// The entries that a thread loads before it uses the first.
inline constexpr int batch = tuning::on_gpu ? 4 : 1;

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
  Flaws flaws;

  KOKKOS_FORCEINLINE_FUNCTION EntrySpan entries_of(Index block_row) const {
    const Index first = block_row * shape.size;
    return rows.between(first, first + shape.height(block_row));
  }

  /// For entries k, k + stride, ...: no_index from `end` on, and for a column out of range. Returns
  /// how many entries are left from k, up to a batch's reach.
  KOKKOS_FORCEINLINE_FUNCTION int load(Offset k, int stride, Offset end,
                                       Index (&loaded)[batch]) const {
    const auto left = static_cast<int>(smaller<Offset>(larger<Offset>(end - k, 0), batch * stride));
    const LowBits given(columns, k);
    POLYCHROME_UNROLL
    for (int i = 0; i < batch; ++i) {
      const std::uint32_t column = (i * stride < left ? given[i * stride] : ~0U) - rows.base;
      loaded[i] = column < static_cast<std::uint32_t>(shape.columns) ? static_cast<Index>(column)
                                                                     : no_index;
    }
    return left;
  }

  /// Notes it unless all is well with what load() gave.
  KOKKOS_FORCEINLINE_FUNCTION void check(Offset k, int stride, int left,
                                         const Index (&loaded)[batch]) const {
    POLYCHROME_UNROLL
    for (int i = 0; i < batch; ++i) {
      if (i * stride >= left) break;
      const Offset entry = k + i * stride;
      if (loaded[i] == no_index || (columns.is_wide() && columns[entry] >> 32 != 0))
        flaws.note(Flaw::index, entry);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void check_offsets(Index block_row, Turns turns) const {
    for (Index i = turns.member; i < shape.height(block_row); i += turns.size)
      flaws.check_row(rows, shape.rows, block_row * shape.size + i);
  }

  /// Calls visit(entry, place, prepare(entry)) for this thread's turns at `entries`, a light block
  /// row or a piece of a heavy one, which begin in its row `row`. `entry` counts from the first of
  /// them, and `place` from the block row's first value. block_of(block column) counts from its
  /// first block.
  template <class BlockOf, class Prepare, class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void place(Index block_row, Index row, const EntrySpan& entries,
                                         Turns turns, const BlockOf& block_of,
                                         const Prepare& prepare, const Visit& visit) const {
    const auto count = static_cast<int>(entries.size());
    if (count == 0) return;
    const Index last_row = shape.height(block_row) - 1;
    // These offsets are less than 2^31 apart, so their low 32 bits give their differences.
    const LowBits row_ends(rows.offsets, block_row * shape.size + 1);
    const auto origin = static_cast<std::uint32_t>(entries.begin + rows.base);
    const auto end_of = [&](Index i) { return static_cast<Index>(row_ends[i] - origin); };
    Index row_end = end_of(row);
    for (int k = turns.member; k < count; k += batch * turns.size) {
      Index loaded[batch];
      decltype(prepare(0)) prepared[batch];
      load(entries.begin + k, turns.size, entries.end, loaded);
      POLYCHROME_UNROLL
      for (int i = 0; i < batch; ++i) prepared[i] = prepare(smaller(k + i * turns.size, count - 1));
      POLYCHROME_UNROLL
      for (int i = 0; i < batch; ++i) {
        if (loaded[i] == no_index) continue;
        const int entry = k + i * turns.size;
        while (entry >= row_end && row < last_row) row_end = end_of(++row);
        const Index wanted = block_column(loaded[i]);
        visit(entry, shape.place(block_of(wanted), row, loaded[i] - wanted * shape.size),
              prepared[i]);
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION Index block_column(Index column) const {
    return static_cast<Index>(shape.by_size.quotient(column));
  }
};

/// The first step, which counts each block row's blocks.
struct Counting {
  static constexpr bool fills = false;

  Index* counts;
};

/// Adds to a number that other threads may add to.
template <class Part>
KOKKOS_FORCEINLINE_FUNCTION void add_shared(Part* sum, Part term) {
  if constexpr (std::is_same_v<Part, float>) {
    // A GPU's own atomic addition flushes the tiniest floats to zero.
    for (float seen = 0; -FLT_MIN < term && term < FLT_MIN;) {
      const float before = seen;
      seen = Kokkos::atomic_compare_exchange(sum, before, before + term);
      if (seen == before || !is_finite(seen)) return;
    }
  }
  Kokkos::atomic_add(sum, term);
}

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

  /// Notes it unless the caller's offsets give a block row the blocks that were found in it.
  KOKKOS_FORCEINLINE_FUNCTION void check_count(const Source& csr, Index block_row,
                                               Index found) const {
    const Offset begin = blocks.offsets[block_row];
    const Offset end = blocks.offsets[block_row + 1];
    if (end - begin != found || (block_row == 0 && begin != blocks.base) ||
        (block_row == csr.shape.block_rows - 1 && end != blocks.entries + blocks.base)) {
      csr.flaws.note(Flaw::block_count, block_row);
    }
  }

  /// For a light block row, or a piece of a heavy one.
  KOKKOS_FORCEINLINE_FUNCTION void zero(const EntrySpan& span, Turns turns) const {
    Part* const first = block_values + span.begin;
    const auto count = static_cast<int>(span.size());
    for (int i = turns.member; i < count; i += turns.size) first[i] = 0;
  }

  /// Adds entries, given as to Source::place(), to the blocks `own`.
  template <class BlockOf>
  KOKKOS_FORCEINLINE_FUNCTION void add(const Source& csr, Index block_row, Index row,
                                       const EntrySpan& entries, const EntrySpan& own,
                                       const BlockOf& block_of, Turns turns,
                                       bool has_company) const {
    if (own.size() == 0) return;
    const Part* const terms = values + entries.begin * parts;
    Part* const sums = block_values + parts_of(csr, own).begin;
    const auto accumulate = [&](Part* sum, Part term) {
      if (has_company) return add_shared(sum, term);
      *sum += term;
    };
    csr.place(
        block_row, row, entries, turns, block_of, [&](int entry) { return terms[entry * parts]; },
        [&](int entry, Offset place, Part first_part) {
          accumulate(sums + place * parts, first_part);
          if (parts == 2) accumulate(sums + 2 * place + 1, terms[2 * entry + 1]);
        });
  }

  /// The same with block columns that have been written out.
  KOKKOS_FORCEINLINE_FUNCTION void add_piece(const Source& csr, const Piece& piece,
                                             Turns turns) const {
    const EntrySpan own = blocks[piece.block_row];
    const EntrySpan entries = piece.of(csr.entries_of(piece.block_row));
    const Index first_row = piece.block_row * csr.shape.size;
    const Index row = partition_point(csr.shape.height(piece.block_row) - 1, [&](Index i) {
      return csr.rows.start(first_row + i + 1) <= entries.begin;
    });
    const LowBits columns(block_columns, own.begin);
    const auto count = static_cast<Index>(smaller<Offset>(own.size(), csr.shape.block_columns));
    const auto block_of = [&](std::uint32_t wanted) {
      return partition_point(count - 1, [&](Index j) { return columns[j] < wanted + blocks.base; });
    };
    add(csr, piece.block_row, row, entries, own, block_of, turns,
        tuning::on_gpu || piece.count > 1);
  }
};

/// The most pieces that valid input can make. The first step knows of no values.
inline Offset most_pieces(const Source& csr, Offset values) {
  const Offset entries = csr.rows.entries;
  return smaller<Offset>(csr.shape.block_rows, entries / light_blocks + values / light_values) +
         entries / piece_entries + values / piece_values;
}

}  // namespace polychrome::primitives::gathering
