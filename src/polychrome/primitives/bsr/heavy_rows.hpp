// From CSR to BSR for block rows with many blocks, entries or values. A team marks the block
// columns of each in a bitmap, and the values are shared out among many teams.
#pragma once

#include <polychrome/backend/atomics.hpp>
#include <polychrome/primitives/bsr/steps.hpp>

namespace polychrome::primitives::gathering {

inline constexpr int heavy_team = tuning::on_gpu ? 512 : 1;
/// An odd number, so that the threads' stretches of the bitmap start in different banks.
inline constexpr int words_per_thread = tuning::on_gpu ? 21 : 8191;

using HeavyTeams = Kokkos::TeamPolicy<Execution, ResidentBounds<heavy_team, 2>>;

template <class Step>
struct HeavyRows {
  static constexpr int warps = heavy_team / tuning::warp_size;
  static constexpr int bitmap_words = heavy_team * words_per_thread;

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
      const int left = csr.load(k, heavy_team, entries.end, columns);
      csr.check(k, heavy_team, left, columns);
      POLYCHROME_UNROLL
      for (const Index column : columns) {
        const Index bit = column != no_index ? csr.block_column(column) - start : -1;
        if (bit >= width) next = smaller(next, start + bit);
        if (bit < 0 || bit >= width) continue;
        team_set_bits(bitmap + bit / 32, 1U << bit % 32);
      }
    }
    return next;
  }

  /// Counts or writes the block columns, one window of the bitmap's width at a time.
  KOKKOS_FORCEINLINE_FUNCTION void find_blocks(int member, Index block_row) const {
    POLYCHROME_TEAM_MEMORY std::uint32_t bitmap[bitmap_words];
    POLYCHROME_TEAM_MEMORY Index totals[warps];
    POLYCHROME_TEAM_MEMORY Index nexts[warps];
    const Subgroup warp = Subgroup::warp();
    const int own_warp = member / tuning::warp_size;
    const EntrySpan entries = csr.entries_of(block_row);
    Index found = 0;
    for (Index start = 0; start != beyond_all;) {
      const int words = smaller(divide_up(csr.shape.block_columns - start, 32 * heavy_team) | 1,
                                int{words_per_thread});
      std::uint32_t* const own_words = bitmap + member * words;
      team_meets();
      for (int i = 0; i < words; ++i) own_words[i] = 0;
      team_meets();
      const Index next = -warp.max(-mark(member, entries, start, 32 * heavy_team * words, bitmap));
      team_meets();

      Index own_count = 0;
      for (int i = 0; i < words; ++i) own_count += own_words[i] != 0 ? count_bits(own_words[i]) : 0;
      const Index so_far = warp.running_sum(own_count);
      if (warp.member() == warp.size() - 1) {
        totals[own_warp] = so_far;
        nexts[own_warp] = next;
      }
      team_meets();
      const Index first_column = start + smaller(32 * words * member, beyond_all - start);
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
    if (member != 0) return;
    if constexpr (Step::fills) {
      step.check_count(csr, block_row, found);
    } else {
      step.counts[block_row] = found;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const HeavyTeams::member_type& team) const {
    const int member = team.team_rank();
    const Offset pieces = heavy.size();
    for (Offset i = team.league_rank(); i < pieces; i += team.league_size()) {
      const Piece piece = heavy.items[i];
      if (piece.number == 0) find_blocks(member, piece.block_row);
      if constexpr (Step::fills) {
        const Turns turns{member, heavy_team};
        step.zero(piece.of(step.parts_of(csr, step.blocks[piece.block_row])), turns);
        if (piece.count > 1) continue;
        team_meets();
        step.add_piece(csr, piece, turns);
      }
    }
  }
};

/// After this, only the values of block rows in several pieces are still to be added.
template <class Step>
void gather_heavy(const Execution& exec, const Source& csr, const Step& step,
                  const WorkList<Piece>& heavy) {
  const auto teams = static_cast<int>(workers_for(exec, heavy.capacity, 512));
  if (teams == 0) return;
  Kokkos::parallel_for("polychrome::csr_to_bsr::heavy_rows", HeavyTeams(exec, teams, heavy_team),
                       HeavyRows<Step>{csr, step, heavy});
}

}  // namespace polychrome::primitives::gathering
