#include <polychrome/graph/graph.hpp>
#include <polychrome/parallel/row_loops.hpp>
#include <polychrome/parallel/sort.hpp>
#include <polychrome/primitives/trisolve/lanes.hpp>

#if POLYCHROME_GPU

namespace polychrome::primitives {
namespace {

constexpr int warp_size = tuning::warp_size;
/// The rows that one warp packs. They begin a new warp of lanes.
constexpr Index chunk_rows = 256;

/// The rows by slot, and their lanes.
struct Packing {
  PatternRows rows;
  Triangle triangle;
  bool is_sorted;
  const Index* steps;
  const Index* levels;
  /// By step.
  Index* slots;
  /// By slot, within its chunk.
  Offset* first_lanes;
  /// By chunk: its lanes, and then its first.
  Offset* chunk_lanes;

  KOKKOS_FORCEINLINE_FUNCTION CsrRun run_at(Index slot) const {
    return rows.run_of(rows.row_at(steps[slot], triangle), triangle, is_sorted);
  }

  /// The lanes of the row in `slot`.
  KOKKOS_FORCEINLINE_FUNCTION Index lanes_at(Index slot) const {
    const Index size = run_at(slot).size;
    if (size > Lane::per_warp) return divide_up(size, +Lane::per_warp) * warp_size;
    return size > 0 ? divide_up(size, +Lane::entries) : 1;
  }

  KOKKOS_FORCEINLINE_FUNCTION Offset first_lane(Index slot) const {
    return chunk_lanes[slot / chunk_rows] + first_lanes[slot];
  }

  /// Gives a chunk's rows their lanes, in order. One that would straddle two warps moves on.
  KOKKOS_INLINE_FUNCTION void pack(Index chunk) const {
    const Subgroup warp = Subgroup::warp();
    Offset taken = 0;
    for (Index first = chunk * chunk_rows; first < (chunk + 1) * chunk_rows; first += warp_size) {
      const Index slot = first + warp.member();
      const Offset size = slot < rows.rows ? lanes_at(slot) : 0;
      Offset start = taken + warp.running_sum(size) - size;
      while (true) {
        const auto within = static_cast<int>(start & (warp_size - 1));
        const int moved = lowest_bit(warp.votes(within > 0 && within + size > warp_size));
        if (moved >= warp_size) break;
        const int shift = warp_size - warp.value_of(within, moved);
        if (warp.member() >= moved) start += shift;
      }
      taken = warp.value_of(start + size, warp_size - 1);
      if (slot >= rows.rows) continue;
      slots[steps[slot]] = slot;
      first_lanes[slot] = start;
    }
    if (warp.leads()) chunk_lanes[chunk] = divide_up<Offset>(taken, warp_size) * warp_size;
  }

  /// Lane::sources, for a lane of `team` in the row of `slot`.
  KOKKOS_FORCEINLINE_FUNCTION Index source_of(Index needed, Index slot, Offset team) const {
    const Index other = slots[needed];
    if (slot - other < Lane::team_size) {
      const Index size = lanes_at(other);
      const Offset leader = first_lane(other) + (size > warp_size ? size - warp_size : 0);
      if (leader / Lane::team_size == team)
        return -1 - static_cast<Index>(leader % Lane::team_size);
    }
    return other + 1;
  }

  /// Lane k of the `size` in the row of `slot`. Its last warp has the nearest entries.
  KOKKOS_INLINE_FUNCTION Lane lane_of(Index slot, Index k, Index size) const {
    const Index step = steps[slot];
    const Index row = rows.row_at(step, triangle);
    const NeededSteps needs = rows.needs_of(step, triangle, is_sorted);
    const CsrRun run = run_at(slot);
    const Offset place = first_lane(slot) + k;
    const Index subgroup_size = size < warp_size ? size : warp_size;
    const Index member = k % warp_size;
    const Index skipped = (size - 1 - k) / warp_size * Lane::per_warp;
    const bool has_diagonal = is_sorted && rows.spans[row].has_diagonal();

    Lane lane{};
    lane.origin = needs.sign > 0 ? run.entry(run.size - skipped) : run.entry(skipped - 1);
    lane.kind = skipped > 0 ? Lane::piece : has_diagonal ? Lane::plain : Lane::no_diagonal;
    lane.has_pieces = skipped == 0 && size > warp_size;
    lane.subgroup_size = subgroup_size;
    lane.member = member;
    lane.row = row;
    lane.slot = skipped > 0 ? rows.rows + static_cast<Index>(place / warp_size) : slot;
    POLYCHROME_UNROLL
    for (int i = 0; i < Lane::entries; ++i) {
      const Index distance = skipped + member + i * subgroup_size;
      const Index needed = distance < needs.size ? needs.at(distance) : step;
      lane.sources[i] = needed < step ? source_of(needed, slot, place / Lane::team_size) : 0;
    }
    return lane;
  }

  /// The first row of a level shortly before that of `slot`, and not too few rows before it: narrow
  /// levels pass more quickly than a team can start.
  KOKKOS_INLINE_FUNCTION Index gate_of(Index slot) const {
    constexpr Index lead = 2;
    constexpr Index least = 64;
    const Index level = levels[steps[slot]] - lead;
    if (level < 1 || slot < least) return 0;
    return 1 + partition_point(slot - least, [&](Index i) { return levels[steps[i]] < level; });
  }
};

struct SellLengths {
  Packing packing;

  KOKKOS_FORCEINLINE_FUNCTION Offset operator()(Index slot) const { return packing.lanes_at(slot); }
};

/// Returns the lanes in all.
Offset to_sell(const Execution& exec, const Packing& packing, Index chunks) {
  for_each(
      exec, "polychrome::triangular::to_sell", chunks * warp_size,
      KOKKOS_LAMBDA(Index thread) { packing.pack(thread / warp_size); });
  Offset total = 0;
  Offset* const lanes = packing.chunk_lanes;
  exclusive_scan<Offset>(
      exec, "polychrome::triangular::place_chunks", chunks,
      KOKKOS_LAMBDA(Index chunk) { return lanes[chunk]; }, StoreSums<Offset>{lanes}, total);
  return total;
}

void write_lanes(const Execution& exec, const Packing& packing, const LanePlan& plan) {
  Lane* const lanes = plan.lanes.data();
  Index* const gates = plan.gates.data();
  const Index rows = packing.rows.rows;
  for_each_row(
      exec, "polychrome::triangular::write_lanes", rows,
      subgroup_size_for(plan.lanes.size() * 2, rows), SellLengths{packing},
      KOKKOS_LAMBDA(Index slot, const Subgroup& subgroup) {
        const Index size = packing.lanes_at(slot);
        const Offset first = packing.first_lane(slot);
        for (Index k = subgroup.member(); k < size; k += subgroup.size()) {
          lanes[first + k] = packing.lane_of(slot, k, size);
          if ((first + k) % Lane::team_size == 0)
            gates[(first + k) / Lane::team_size] = packing.gate_of(slot);
        }
      });
}

}  // namespace

LanePlan::LanePlan(const TriangularPattern& pattern, Triangle triangle, const Levels& levels) {
  const Execution& exec = pattern.exec();
  const Index rows = pattern.rows().rows;
  if (rows == 0) return;
  const Index chunks = divide_up(rows, chunk_rows);
  const auto steps = sorted_order<Index>(exec, levels.of_steps(), levels.count());
  const Scratch<Index> slots_of_steps(exec, rows);
  const Scratch<Offset> first_lanes(exec, Offset{rows} + chunks);
  const Packing packing{pattern.rows(),           triangle,
                        pattern.is_sorted(),      steps.data(),
                        levels.of_steps().data(), slots_of_steps.data(),
                        first_lanes.data(),       first_lanes.data() + rows};
  const Offset teams = divide_up<Offset>(to_sell(exec, packing, chunks), Lane::team_size);
  lanes = {exec, teams * Lane::team_size};
  gates = {exec, teams};
  const bool may_have_pieces = pattern.findings().longest_row >= Lane::per_warp;
  slots = rows + (may_have_pieces ? lanes.size() / warp_size : 0);
  zero_bytes(exec, lanes.data(), bytes_of(lanes.view()));
  write_lanes(exec, packing, *this);
}

}  // namespace polychrome::primitives

#endif
