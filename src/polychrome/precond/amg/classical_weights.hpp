// The rows of classical multigrid's interpolation, from coarse points up to two strong links away.
// It is the extended interpolation in matrix form of Li, Sjögreen and Yang (2021), in two passes.
#pragma once

#include <polychrome/precond/amg/constant_weights.hpp>

namespace polychrome::amg {

template <class Value>
struct ClassicalWeights {
  static constexpr int width = EvenRun<Value>::size;
  using Sums = Candidates<Value, 16>;
  /// Stands in the place that Candidates keeps for a row's own aggregate.
  static constexpr Index nobody = no_index - 1;

  /// Its columns are the strong ones, and its aggregates the coarse points.
  AggregatedEntries<Value> entries;
  const Index* all_columns;
  /// ScaledRows::weights.
  const double* row_weights;
  int reach;
  /// Null in the first pass, which shares each row out among its strong coarse neighbours. The
  /// second replaces each strong neighbour by those shares.
  const EvenRun<Index>* first_columns;
  const EvenRun<Value>* first_values;
  EvenRun<Index>* columns;
  EvenRun<Value>* values;

  KOKKOS_INLINE_FUNCTION void operator()(Index row) const {
    Sums sums(nobody);
    Value total{1};
    if (const Index own = entries.aggregates[row]; own != no_index) {
      sums.add(own, total);
    } else if (first_columns == nullptr) {
      entries.for_each(row, [&](Offset, Index, Value value, Index point) {
        if (point != no_index) sums.add(point, -value);
      });
    } else {
      total = add_neighbours(row, sums);
    }
    store_largest(row, sums, total);
  }

  /// Returns what the row's weights add up to.
  KOKKOS_FORCEINLINE_FUNCTION Value add_neighbours(Index row, Sums& sums) const {
    Value diagonal{0};
    Value lumped{0};
    Value used{0};
    entries.for_each(row, [&](Offset k, Index column, Value value, Index) {
      // The weights fall away towards a row that is left to the smoother.
      if (column != no_index && row_weights[column] <= 0) return;
      if (column == no_index || first_columns[column].items[0] == no_index) {
        (all_columns[k] == row ? diagonal : lumped) += value;
        return;
      }
      used -= value;
      const EvenRun<Index> points = first_columns[column];
      const EvenRun<Value> shares = first_values[column];
      POLYCHROME_UNROLL
      for (int i = 0; i < width; ++i) {
        if (shares.items[i] != Value{0}) sums.add(points.items[i], -value * shares.items[i]);
      }
    });
    constexpr float least_left = 0.1F;
    return used / (real_part(diagonal + lumped) > least_left * real_part(diagonal)
                       ? diagonal + lumped
                       : diagonal);
  }

  KOKKOS_FORCEINLINE_FUNCTION void store_largest(Index row, const Sums& sums, Value total) const {
    EvenRun<Index> chosen{};
    EvenRun<Value> weights;
    Value kept{0};
    sums.for_largest(width + 1, [&](int place, Index point, Value sum) {
      const bool stays = point != nobody && place <= reach;
      chosen.items[place - 1] = stays ? point : place == 1 ? Index{no_index} : chosen.items[0];
      kept += weights.items[place - 1] = stays ? sum : Value{0};
    });
    const bool is_empty = !is_finite(total / kept);
    const Value factor = is_empty ? Value{0} : total / kept;
    weights.items[0] = is_empty ? Value{0} : ConstantWeights<Value>::rounded(total);
    POLYCHROME_UNROLL
    for (int i = 1; i < width; ++i) {
      weights.items[i] = ConstantWeights<Value>::rounded(factor * weights.items[i]);
      weights.items[0] -= weights.items[i];
    }
    columns[row] = chosen;
    values[row] = weights;
  }
};

}  // namespace polychrome::amg
