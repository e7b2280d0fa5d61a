// One row of the prolongation for a near-nullspace of constants.
#pragma once

#include <cstdint>

#include <polychrome/precond/amg/candidates.hpp>
#include <polychrome/sparse/spgemm/triple_product.hpp>

namespace polychrome::amg {

template <class Value>
struct ConstantWeights {
  static constexpr int width = EvenRun<Value>::size;
  /// The Jacobi step, times the largest eigenvalue.
  static constexpr float damping = 1.4F;
  /// Eigenvalues reach about this many times the 2-norm of the rest of a row beyond its diagonal.
  static constexpr float spread = 2.2F;

  /// Its columns are the strong ones.
  AggregatedEntries<Value> entries;
  const Index* all_columns;
  const std::uint8_t* kinds;

  /// How many of the row's places may be used.
  int reach;
  EvenRun<Index>* columns;
  EvenRun<Value>* values;

  KOKKOS_INLINE_FUNCTION void operator()(Index row) const {
    const Index own = entries.aggregates[row];
    EvenRun<Index> chosen;
    EvenRun<Value> weights;
    POLYCHROME_UNROLL
    for (int i = 0; i < width; ++i) {
      chosen.items[i] = own == no_index ? own : own + kind_of(row);
      weights.items[i] = Value{0};
    }
    if (own != no_index) weigh(row, own, chosen.items, weights.items);
    columns[row] = chosen;
    values[row] = weights;
  }

  KOKKOS_FORCEINLINE_FUNCTION void weigh(Index row, Index own, Index* chosen,
                                         Value* weights) const {
    // Weak entries move to the diagonal, which preserves constants.
    Value diagonal{0};
    Value aggregated{0};
    float sizes = 0;
    float squares = 0;
    Candidates<Value> candidates(own);
    entries.for_each(row, [&](Offset k, Index column, Value value, Index aggregate) {
      const bool is_weak = column == no_index;
      diagonal +=
          is_weak && (kinds == nullptr || kinds[all_columns[k]] == kinds[row]) ? value : Value{0};
      const float size = is_weak ? 0 : magnitude_bound(value);
      sizes += size;
      squares += size * size;
      if (aggregate == no_index) return;
      aggregated += value;
      candidates.add(aggregate, value);
    });
    // The largest eigenvalue near this row: Gershgorin's bound, or less if it has many entries.
    const float expected = spread * ::sqrtf(squares);
    const float top = magnitude_bound(diagonal) + (sizes < expected ? sizes : expected);
    const float step = sizes > 0 ? damping / top : 0;

    float kept = 0;
    candidates.for_largest(width, [&](int place, Index aggregate, Value sum) {
      if (place >= reach) return;
      chosen[place] = aggregate + kind_of(row);
      weights[place] = sum;
      kept += magnitude_bound(sum);
    });
    // The aggregates that are kept share what the rest would have had.
    const float others = magnitude_bound(aggregated - candidates.sums[0]);
    const float factor = kept > 0 && others > kept ? -step * others / kept : -step;
    weights[0] = rounded(Value{1} - step * (diagonal + aggregated));
    POLYCHROME_UNROLL
    for (int i = 1; i < width; ++i) {
      weights[i] = rounded(factor * weights[i]);
      weights[0] -= weights[i];
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION Index kind_of(Index row) const {
    return kinds != nullptr ? kinds[row] : 0;
  }

  /// To so few digits that weights add up exactly, and to 1 where the row adds up to nothing.
  KOKKOS_FORCEINLINE_FUNCTION static Value rounded(Value weight) {
    constexpr float steps = 1 << 16;
    return from_parts<Value>(::rintf(real_part(weight) * steps) / steps,
                             ::rintf(imaginary_part(weight) * steps) / steps);
  }
};

}  // namespace polychrome::amg
