// The constants that fit the shared kernels to each back end. docs/architecture.md explains them.
#pragma once

#include <polychrome/backend/kokkos.hpp>
#include <polychrome/core/config.hpp>
#include <polychrome/core/index.hpp>

namespace polychrome::tuning {

inline constexpr bool on_gpu = POLYCHROME_GPU;

/// Rows that advance in step: a warp, a wavefront, or a cache line of doubles.
#if defined(KOKKOS_ENABLE_CUDA)
inline constexpr int lockstep_rows = 32;
#elif defined(KOKKOS_ENABLE_HIP)
inline constexpr int lockstep_rows = 64;
#else
inline constexpr int lockstep_rows = 8;
#endif

inline constexpr int slice_width =
    POLYCHROME_SLICE_WIDTH > 0 ? POLYCHROME_SLICE_WIDTH : lockstep_rows;
static_assert(slice_width % lockstep_rows == 0,
              "A row must never wait for a row that runs in step with it");
static_assert(slice_width <= 64, "A mask has a bit for each row of a slice");

/// Rows that one work item of a sliced-ELL kernel computes.
inline constexpr int rows_per_item = on_gpu ? 1 : lockstep_rows;

/// Entries of a row that are loaded before the first is used, to keep enough loads in flight.
template <class Scalar>
inline constexpr int entry_batch = !on_gpu ? 1 : (sizeof(Scalar) > sizeof(double) ? 4 : 9);

/// How many entries ahead a CPU prefetches a matrix, into its first cache and its outer ones.
inline constexpr int near_prefetch = 64;
inline constexpr int far_prefetch = 512;

/// Threads in a GPU team, and teams that must fit a multiprocessor: 80 registers a thread.
inline constexpr int team_size = 128;
inline constexpr int resident_teams = 6;

/// The same for the product of a SELL-C-σ matrix, whose rows are often short.
template <class Scalar>
inline constexpr int sell_batch = !on_gpu ? 1 : (sizeof(Scalar) > sizeof(double) ? 4 : 8);
/// A large team keeps the rows of a sorting window on one multiprocessor, whose cache they share.
inline constexpr int sell_team_size = 512;
inline constexpr int resident_sell_teams = 2;
/// The same for a product with several vectors, which needs 128 registers a thread.
template <class Scalar>
inline constexpr int block_batch = sizeof(Scalar) > sizeof(double) ? 1 : 4;
inline constexpr int block_team_size = 512;
inline constexpr int resident_block_teams = 1;

/// A sweep in natural order lets a team start when the front is this many levels away.
inline constexpr int gate_levels = 8;

/// Work items that add up their terms in registers. It divides every warp and wavefront.
inline constexpr int items_per_partial_sum = on_gpu ? 32 : 1;

/// The CPU runs a kernel of fewer work items than this without waking its threads.
inline constexpr Index min_threaded_items = 16;

/// The wavefront ordering: rows in a stage, and rows between one row and those that need it.
/// A GPU's lag is about the number of rows it has in flight.
inline constexpr Index wavefront_stage_rows = on_gpu ? 32768 : 16384;
inline constexpr Index wavefront_lag_rows = on_gpu ? 131072 : 16384;
/// Several CPU threads meet at a barrier after each group, so each needs this many times the rows.
inline constexpr Index wavefront_thread_factor = 4;

/// The rows that each of several CPU threads needs in a level, for natural order to beat colours.
inline constexpr Offset level_rows_per_thread = 512;

/// The most keys that one warp or CPU thread walks in a pass of the radix sort.
inline constexpr Index radix_chunk = on_gpu ? 2048 : 65536;

/// The most threads that can share a row, and the entries that each takes of a short one.
inline constexpr int warp_size = on_gpu ? lockstep_rows : 1;
inline constexpr int entries_per_member = on_gpu ? 8 : 256;

/// A sweep spreads a row over a whole slice if it is longer than this, and far above the average.
inline constexpr Offset wide_row = 128;

/// Rows are sorted by length within a window. A sweep takes a short one, which keeps a mesh's
/// gathers together, unless a few rows are far longer than the rest.
inline constexpr Index sell_window = (slice_width > 8 ? 32 : 16) * slice_width;
inline constexpr Index mesh_window = (on_gpu ? 8 : 16) * slice_width;
inline constexpr Index skewed_window = (on_gpu ? 32 : 64) * slice_width;

/// The rows from which a vector outgrows the inner caches, and all of them. A shuffled mesh is
/// reordered for products from the first. Sweeps, and matrices with hubs, gain only from the
/// second.
inline constexpr Index least_reordered_rows = 1 << 18;
inline constexpr Index uncached_rows = on_gpu ? 1 << 21 : 1 << 18;

/// A product spreads a row over more lanes once each would get more than a share of all the
/// entries, within these bounds. A GPU cannot end before its slowest thread.
inline constexpr Offset busy_lanes = on_gpu ? 65536 : 1;
inline constexpr Offset least_lane_limit = 16;
inline constexpr Offset most_lane_limit = on_gpu ? 64 : 128;

}  // namespace polychrome::tuning

namespace polychrome {

/// `rows`, rounded up to whole slices.
constexpr Index whole_slices(Index rows) {
  return (rows + tuning::slice_width - 1) / tuning::slice_width * tuning::slice_width;
}

}  // namespace polychrome
