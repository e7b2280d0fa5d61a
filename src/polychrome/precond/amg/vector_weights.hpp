// The rows of the prolongation for near-nullspace vectors of any kind.
#pragma once

#include <polychrome/comm/halo_return.hpp>
#include <polychrome/linalg/local_transpose.hpp>
#include <polychrome/precond/amg/candidates.hpp>
#include <polychrome/precond/amg/prolongation.hpp>
#include <polychrome/precond/near_nullspace.hpp>

namespace polychrome::amg {

/// `count` vectors, each `stride` elements on.
template <class T>
struct VectorSet {
  T* first;
  Offset stride;

  KOKKOS_FORCEINLINE_FUNCTION T& operator()(Index row, int vector) const {
    return first[vector * stride + row];
  }
};

/// For each square block G of `grams`, writes the upper triangle U with G = U^H U, and its inverse.
/// Both leave out the vectors that depend on earlier ones.
template <class T>
static void factor_blocks(const Execution& exec, Index blocks, int size, VectorSet<T> grams,
                          VectorSet<T> upper, VectorSet<T> inverse) {
  constexpr double negligible = 1e-11;
  for_each(
      exec, "polychrome::amg::factor_blocks", blocks, KOKKOS_LAMBDA(Index block) {
        const Index top = block * size;
        for (int i = 0; i < size; ++i) {
          double scale = 0;
          for (int j = 0; j < size; ++j) {
            T rest = grams(top + i, j);
            for (int k = 0; k < i; ++k) rest -= conjugate(upper(top + k, i)) * upper(top + k, j);
            if (j == i && real_part(rest) > negligible * real_part(grams(top + i, i)))
              scale = 1 / ::sqrt(real_part(rest));
            upper(top + i, j) = scale * rest;
          }
          for (int j = 0; j < size; ++j) {
            T rest{j == i ? 1.0 : 0.0};
            for (int k = j; k < i; ++k) rest -= inverse(top + j, k) * upper(top + k, i);
            inverse(top + j, i) = scale * rest;
          }
        }
      });
}

/// Collective. The QR factors of the vectors on each aggregate: U goes to `uppers`, and the result
/// holds its inverse, for the slots too. An aggregate may span ranks, so U comes from Cholesky.
template <class Value>
static Vectors<Value> factor_aggregates(const LevelGraph& fine, const Coarsening& coarsening,
                                        const Prolongation<Value>& plan, int count,
                                        VectorSet<Wide<Value>> vectors, Vectors<Value>& uppers) {
  using T = Wide<Value>;
  const char* const label = "polychrome::amg::gram";
  const Execution& exec = fine.exec;
  const Index own = plan.coarse.own_rows();
  const Index extent = own + length(plan.halo.slot_rows);
  Graph members;
  Vectors<Value> grams;
  Vectors<Value> inverses;
  HaloReturn<T> to_owners;
  HaloExchange<T> from_owners;
  fine.comm().all_or_none([&] {
    const auto offsets = tabulate<Offset>(exec, label, fine.rows() + 1, IndexMap());
    members = transpose(exec, {offsets, part(coarsening.aggregates, 0, fine.rows())}, extent).graph;
    grams = allocate<T>(label, Offset{own} * count);
    uppers = allocate<T>(label, Offset{own} * count);
    inverses = allocate<T>(label, Offset{extent} * count);
    to_owners = {fine.comm(), plan.halo, plan.arrivals};
    from_owners = {exec, fine.comm(), plan.halo, {}};
  });
  T* const slots = to_owners.slots();
  for (int vector = 0; vector < count; ++vector) {
    T* const column = grams.data() + Offset{own} * vector;
    for_each(
        exec, label, extent, KOKKOS_LAMBDA(Index i) {
          const int other = i % count;
          T sum{0};
          members.for_each_entry(i - other, Subgroup(1), [&](Offset k) {
            sum +=
                dot_term(vectors(members.columns(k), other), vectors(members.columns(k), vector));
          });
          (i < own ? column[i] : slots[i - own]) = sum;
        });
    to_owners.start(exec);
    to_owners.finish(exec, column);
  }
  factor_blocks<T>(exec, own / count, count, {grams.data(), own}, {uppers.data(), own},
                   {inverses.data(), extent});
  for (int vector = 0; vector < count; ++vector)
    from_owners.extend(exec, part(inverses, Offset{extent} * vector, extent));
  return inverses;
}

/// A neighbour whose aggregate the row does not keep is treated as part of the row's own.
template <class Value>
struct VectorWeights {
  using T = Wide<Value>;
  static constexpr int most_vectors = NearNullspace<T>::most_vectors;
  /// The Jacobi step. The divisors of a system leave its eigenvalues well below their bound.
  static constexpr float step = 1.1F;

  AggregatedEntries<Value> entries;
  const double* weights;
  int count;
  VectorSet<T> vectors;
  VectorSet<T> inverses;
  int reach;
  Index* columns;
  Value* values;

  /// Writes the columns.
  KOKKOS_INLINE_FUNCTION void choose(Index row) const {
    const Index own = entries.aggregates[row];
    Candidates<double> candidates(own);
    if (own != no_index) {
      entries.for_each(row, [&](Offset, Index column, Value value, Index aggregate) {
        if (aggregate != no_index)
          candidates.add(aggregate, magnitude_bound(value) * weights[column] / weights[row]);
      });
    }
    Index* const first = columns + Offset{row} * full_reach * count;
    for (int i = 0; i < count; ++i) first[i] = own != no_index ? own + i : own;
    candidates.for_largest(full_reach, [&](int place, Index aggregate, double /*sum*/) {
      for (int i = 0; i < count; ++i)
        first[place * count + i] = aggregate != own && place < reach ? aggregate + i : own;
    });
  }

  /// Writes the values for one aggregate of a row.
  KOKKOS_INLINE_FUNCTION void weigh(Index row, int place) const {
    const Offset first = Offset{row} * full_reach * count;
    const Index own = columns[first];
    const Index chosen = columns[first + place * count];
    Value* const result = values + first + place * count;
    if (own == no_index || (place > 0 && chosen == own)) {
      for (int vector = 0; vector < count; ++vector) result[vector] = Value{0};
      return;
    }
    T sums[most_vectors];
    for (int vector = 0; vector < count; ++vector)
      sums[vector] = place == 0 ? vectors(row, vector) : T{0};
    entries.for_each(row, [&](Offset, Index column, Value value, Index aggregate) {
      bool belongs = aggregate == chosen;
      if (place == 0 && !belongs) {
        belongs = aggregate != no_index;
        for (int i = 1; i < reach; ++i)
          belongs = belongs && columns[first + i * count] != aggregate;
      }
      if (!belongs) return;
      const auto factor = scalar_cast<T>(float{step} * value);
      for (int vector = 0; vector < count; ++vector)
        sums[vector] -= factor * vectors(column, vector);
    });
    for (int vector = 0; vector < count; ++vector) {
      T sum{0};
      for (int i = 0; i <= vector; ++i) sum += sums[i] * inverses(chosen + i, vector);
      result[vector] = scalar_cast<Value>(sum);
    }
  }
};

}  // namespace polychrome::amg
