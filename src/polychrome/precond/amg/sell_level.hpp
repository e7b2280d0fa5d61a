// A level's matrix as the cycle holds it: each row over its divisor, in SELL-C-σ.
#pragma once

#include <polychrome/graph/graph.hpp>
#include <polychrome/precond/amg/level_rows.hpp>
#include <polychrome/sparse/sell/sell_product.hpp>

namespace polychrome::amg {

/// The entries in a rank's own columns, and those in the halo's for the rows that have any.
template <class Value>
struct Blocks {
  Csr<Value> own;
  Csr<Value> external = {};
  ConstArray<Index> external_rows = {};
};

struct IsOwnColumn {
  Index rows;

  KOKKOS_FORCEINLINE_FUNCTION bool operator()(Index /*row*/, Index column) const {
    return column < rows;
  }
};

template <class Value>
static Blocks<Value> split_by_owner(const LevelRows<Value>& rows) {
  if (rows.extent() == rows.rows()) return {rows.csr()};
  const char* const label = "polychrome::amg::split";
  const Execution& exec = rows.exec;
  const Graph graph = rows.graph;
  const Index count = rows.rows();
  const auto offsets = kept_offsets(exec, graph, IsOwnColumn{count});
  const Offset own_entries = read_element(exec, offsets, count);
  const auto columns = allocate<Index>(label, graph.entries());
  const auto values = allocate<Value>(label, graph.entries());
  const Value* const given = rows.values.data();
  for_each_row(
      exec, label, graph, KOKKOS_LAMBDA(Index row, const Subgroup& subgroup) {
        Offset next_own = offsets(row);
        const Offset end = graph.offsets(row + 1);
        for (Offset first = graph.offsets(row); first < end; first += subgroup.size()) {
          const Offset k = first + subgroup.member();
          const Index column = k < end ? graph.columns(k) : count;
          const std::uint64_t owned = subgroup.votes(column < count);
          const Offset own_before = next_own + subgroup.count_before(owned);
          const Offset place = column < count ? own_before : own_entries + k - own_before;
          next_own += count_bits(owned);
          if (k >= end) continue;
          columns(place) = column < count ? column : column - count;
          values(place) = given[k];
        }
      });
  const auto external_rows = indices_where(
      exec, label, count, KOKKOS_LAMBDA(Index row) {
        return graph.offsets(row + 1) - offsets(row + 1) > graph.offsets(row) - offsets(row);
      });
  const auto external_offsets = tabulate<Offset>(
      exec, label, length(external_rows) + 1, KOKKOS_LAMBDA(Index i) {
        const Index row = i < length(external_rows) ? external_rows(i) : count;
        return graph.offsets(row) - offsets(row);
      });
  const Offset rest = graph.entries() - own_entries;
  return {{offsets, part(columns, 0, own_entries), part(values, 0, own_entries)},
          {external_offsets, part(columns, own_entries, rest), part(values, own_entries, rest)},
          external_rows};
}

/// Where a level's rows lie in its vectors.
struct LevelLayout {
  /// Empty in natural order.
  ConstArray<Index> positions = {};
  /// That of the own block, if another product has made it.
  const SellPattern* pattern = nullptr;
};

template <class Stored>
class SellLevel {
 public:
  /// Packs the rows, or gives them new values. Does not communicate.
  void fill(const LevelRows<Stored>& rows, const LevelLayout& layout) {
    const Execution& exec = rows.exec;
    const Blocks<Stored> blocks = split_by_owner(rows);
    if (std::exchange(is_packed_, true)) {
      refill(exec, blocks.own.values, own_);
      refill(exec, blocks.external.values, external_);
      return;
    }
    own_ = layout.pattern != nullptr
               ? pack_values<Stored>(exec, *layout.pattern, blocks.own.values)
               : to_sell(exec, blocks.own, {layout.positions, layout.positions},
                         ColumnStorage::automatic);
    ConstArray<Index> targets = blocks.external_rows;
    if (length(layout.positions) > 0 && length(targets) > 0)
      targets = gather(exec, "polychrome::amg::external_targets", layout.positions, targets);
    external_ = to_sell(exec, blocks.external, {targets});
  }

  /// Collective. The own block runs while the first column's halo travels.
  template <class Scalar>
  void apply(const Execution& exec, const HaloExchange<Scalar>& exchange,
             const ConstBlock<Scalar>& x, const Relaxation<Scalar>& step,
             const Block<Scalar>& y) const {
    exchange.start(exec, x[0]);
    relax(exec, own_, x, step, y);
    for (int j = 0; exchange.has_neighbours() && j < x.count; ++j) {
      if (j > 0) exchange.start(exec, x[j]);
      relax(exec, external_, exchange.finish(exec),
            Relaxation<Scalar>{y[j], step.scales, 0, {}, step.of_product}, Block<Scalar>(y[j]));
    }
  }

 private:
  SellMatrix<Stored> own_;
  SellMatrix<Stored> external_;
  bool is_packed_ = false;
};

}  // namespace polychrome::amg
