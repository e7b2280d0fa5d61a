// How many consecutive rows make a node.
#pragma once

#include <algorithm>

#include <polychrome/core/hash.hpp>
#include <polychrome/graph/graph.hpp>
#include <polychrome/precond/amg/level_rows.hpp>
#include <polychrome/precond/block/nodes.hpp>

namespace polychrome::amg {

inline constexpr int most_block_size = most_node_size;

/// Collective. How many consecutive rows share their columns, in a sample of them.
static inline int find_block_size(const LevelGraph& level) {
  constexpr Index most_samples = 1024;
  constexpr Offset longest = 512;
  const RowPartition& partition = level.partition;
  const Graph joined = level.graph;
  const Index rows = level.rows();
  // For each sampled row: itself if it differs from the one before, 0 if not, or no_index.
  std::vector<Index> breaks;
  partition.comm().all_or_none([&] {
    const Index samples = std::clamp(rows - 1, 0, most_samples);
    const auto found = allocate<Index>("polychrome::amg::block_breaks", samples);
    for_each_row(
        level.exec, "polychrome::amg::find_blocks", samples, tuning::warp_size,
        KOKKOS_LAMBDA(Index) { return Offset{1}; },
        KOKKOS_LAMBDA(Index i, const Subgroup& subgroup) {
          const Index row =
              1 + (samples < rows - 1 ? static_cast<Index>(scramble(i) % (rows - 1)) : i);
          const Offset above = joined.offsets(row) - joined.offsets(row - 1);
          const Offset here = joined.offsets(row + 1) - joined.offsets(row);
          // The row of a fixed unknown may have lost its other entries.
          const bool tells = above > 1 && here > 1 && above <= longest && here <= longest;
          std::uint64_t difference = 0;
          if (tells) {
            joined.for_each_entry(row - 1, subgroup,
                                  [&](Offset k) { difference += scramble(joined.columns(k)); });
            joined.for_each_entry(row, subgroup,
                                  [&](Offset k) { difference -= scramble(joined.columns(k)); });
          }
          difference = subgroup.sum(difference);
          if (subgroup.leads()) found(i) = !tells ? Index{no_index} : (difference != 0 ? row : 0);
        });
    breaks = to_host(level.exec, found);
  });
  // Element 0 counts the rows that are alike, 1 those that differ, and b those that rule b out.
  GlobalIndex counts[most_block_size + 1] = {};
  for (const Index row : breaks) {
    if (row != no_index) ++counts[row > 0 ? 1 : 0];
    for (int size = 2; row > 0 && size <= most_block_size; ++size)
      counts[size] += (partition.first_row() + row) % size != 0 ? 1 : 0;
  }
  partition.comm().reduce(Reduction::sum, counts, most_block_size + 1);
  for (int size = most_block_size; size > 1 && counts[0] > 0 && counts[1] > 0; --size) {
    if (counts[size] == 0 && partition.global_rows() % size == 0) return size;
  }
  return 1;
}

/// Collective. `given`, once it has been checked, or the size that the pattern shows if it is 0.
static inline int settle_block_size(const LevelGraph& level, int given) {
  const GlobalIndex rows = level.partition.global_rows();
  const GlobalIndex most = level.comm().reduce(Reduction::max, GlobalIndex{given});
  level.comm().all_or_none([&] {
    if (given != most) throw Error("The ranks disagree on the block size.");
    if (given < 0 || given > most_block_size)
      throw Error(message("The block size must be 0 to ", most_block_size, ", not ", given, "."));
    if (given > 0 && rows % given != 0)
      throw Error(message("The block size ", given, " does not divide the ", rows, " rows."));
  });
  return given > 0 ? given : find_block_size(level);
}

}  // namespace polychrome::amg
