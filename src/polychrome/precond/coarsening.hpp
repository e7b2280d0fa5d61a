// What algebraic multigrid decides from a matrix, whatever its scalar type: the scaling, the block
// size, the strong entries, and the pattern of the tentative prolongation.
#pragma once

#include <memory>

#include <polychrome/linalg/pattern.hpp>

namespace polychrome::amg {

inline constexpr int most_block_size = 8;

/// This rank's rows of a level's square matrix.
struct LevelRows {
  std::shared_ptr<const Pattern> pattern;
  /// The joined graph and values.
  Graph graph;
  ValueReader values;
  ValueReader diagonal;
};

enum class Scaling {
  none,
  /// Each row is divided by its diagonal.
  rows,
  /// Rows and columns are each divided by the root of the diagonal's magnitude.
  symmetric
};

/// Collective. `symmetric` if that brings the row sums much nearer to zero. Otherwise `rows` if
/// some entry far outweighs the diagonal of its column.
Scaling suggested_scaling(const LevelRows& rows);

/// Collective. The pattern of the joined rows, with no order of values of its own. Each own row and
/// column moves to its place among `positions`, if there are any.
std::shared_ptr<const Pattern> rearranged_pattern(const LevelRows& rows,
                                                  const ConstArray<Index>& positions);

/// Collective. How many consecutive rows share their columns, in a sample of them.
int find_block_size(const Pattern& pattern, const Graph& joined);

/// Which of a node's unknowns a column of the joined graph is.
struct Unknowns {
  Unknowns(const Pattern& pattern, int node_size)
      : global(pattern.partition, pattern.halo),
        count(node_size),
        first(static_cast<int>(global.first_own % count)) {}

  KOKKOS_FORCEINLINE_FUNCTION int operator()(Index column) const {
    if (count == 1) return 0;
    if (column >= global.own_count) return static_cast<int>(global(column) % count);
    return static_cast<int>((static_cast<unsigned>(column) + first) % count);
  }

  GlobalNumbers global;
  int count;
  int first;
};

struct CoarseningRule {
  double strength_threshold = 0;
  int block_size = 1;
  /// The number of near-nullspace vectors. With none, each unknown of a node has a constant.
  int vectors = 0;

  int coarse_block_size() const { return vectors > 0 ? vectors : block_size; }
  /// The kinds of unknown that the prolongation keeps apart.
  int separate_unknowns() const { return vectors > 0 ? 1 : block_size; }
};

struct Coarsening {
  /// The joined graph, with no_index for the entries that must not smooth the prolongation.
  Graph smoothing;
  /// A row that is in an aggregate has an entry for each vector, or one for its own constant. The
  /// columns of ranks that would have few belong to one of them.
  std::shared_ptr<const Pattern> tentative;
};

/// Collective. The coarse rows follow `visit_order`, or the natural order if that is empty.
Coarsening coarsen(const LevelRows& rows, const CoarseningRule& rule,
                   const ConstArray<Index>& visit_order);

}  // namespace polychrome::amg
