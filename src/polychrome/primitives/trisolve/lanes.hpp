// A triangular solve on a GPU, as one record for each thread.
//
// The rows are sorted by level. Each gets a *lane* for every few entries, within one warp, so that
// no thread has a loop and rows of any length share a warp. A longer row takes whole warps, which
// hand their sums to the last. The values stay in the caller's CSR array.
//
// A result is handed over (backend/sync_free_flag.hpp) through a vector in the sorted order, where
// neighbours' polls share cache lines, and within a team through shared memory, which is much
// nearer.
#pragma once

#include <polychrome/backend/tuning.hpp>
#include <polychrome/primitives/trisolve/levels.hpp>

#if POLYCHROME_GPU

namespace polychrome::primitives {

/// Zeroed memory holds an idle one.
struct alignas(16) Lane {
  static constexpr int entries = 4;
  static constexpr int team_size = 256;
  static constexpr Index per_warp = entries * tuning::warp_size;

  enum Kind : std::uint8_t {
    idle,
    /// The row's diagonal lies at the origin.
    plain,
    /// It is missing, or the row is unsorted.
    no_diagonal,
    /// Not the last warp of a long row.
    piece
  };

  /// Entry i lies 1 + member + i * subgroup_size from here, towards the triangle.
  std::int64_t origin : 47;
  std::uint64_t kind : 2;
  std::uint64_t has_pieces : 1;
  std::uint64_t subgroup_size : 7;
  std::uint64_t member : 7;
  Index row;
  /// Where the subgroup's result goes in the handed vector.
  Index slot;
  /// Each entry's factor: at slot s of that vector as s + 1, at thread t of this team as -1 - t, or
  /// nowhere as 0.
  Index sources[entries];
};

struct LanePlan {
  /// Waits for the device.
  LanePlan(const TriangularPattern& pattern, Triangle triangle, const Levels& levels);

  /// Whole teams.
  Scratch<Lane> lanes;
  /// For each team, a source a few levels earlier. The team waits for that first, so that only rows
  /// near the front poll.
  Scratch<Index> gates;
  /// One for each row, and then one for each warp if any row has pieces.
  Offset slots = 0;
};

}  // namespace polychrome::primitives

#endif
