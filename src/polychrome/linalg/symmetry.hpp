// Whether a distributed matrix is its own conjugate transpose, found without forming that.
#pragma once

#include <algorithm>
#include <limits>

#include <polychrome/core/hash.hpp>
#include <polychrome/linalg/pattern.hpp>
#include <polychrome/sparse/entry_loops.hpp>

namespace polychrome::symmetry {

/// Two sums that are taken in one pass.
using Pair = Kokkos::complex<double>;

/// Those of the rows that have nothing off the diagonal.
enum class FixedColumns { counted, left_out };

/// The own or the external entries.
struct Block {
  Graph graph;
  ValueReader values;
  IndexMap own_row;
  /// The global column of each halo slot. Null for the own block.
  const GlobalIndex* slot_columns;

  KOKKOS_INLINE_FUNCTION bool is_diagonal(Index row, Index column) const {
    return slot_columns == nullptr && row == column;
  }
};

/// Adds to each row's size: the sum of its magnitudes off the diagonal, and on it.
static inline void add_sizes(const Execution& exec, const Block& block, const Array<Pair>& sizes) {
  sum_rows<Pair>(
      exec, "polychrome::symmetry::sizes", block.graph,
      KOKKOS_LAMBDA(Index row, Offset k) {
        const Index column = block.graph.columns(k);
        const Pair value = block.values(k);
        const double size = column == no_index ? 0 : ::fabs(value.real()) + ::fabs(value.imag());
        return block.is_diagonal(row, column) ? Pair(0.0, size) : Pair(size, 0.0);
      },
      KOKKOS_LAMBDA(Index row, const Pair& sum) { sizes(block.own_row(row)) += sum; });
}

/// Sixteen of `bits` as a weight whose magnitude is from 1 to 2.
KOKKOS_INLINE_FUNCTION double weight(std::uint64_t bits, int field) {
  const auto number = static_cast<int>((bits >> (16 * field)) & 0xffffU) - 0x8000;
  return (number + (number < 0 ? -0x8000 : 0x8000)) * 0x1p-15;
}

/// Adds to each row two randomly weighted sums of its entries. An entry and its mirror image get
/// weights that cancel, and are divided by the size of the smaller of their rows, so that large
/// rows cannot hide small ones. The sums are linear in the values, so repeats add up.
static inline void add_probes(const Execution& exec, const Block& block, GlobalIndex first_row,
                              const ConstArray<Pair>& sizes, const ConstArray<Pair>& column_sizes,
                              FixedColumns fixed, const Array<Pair>& probes) {
  sum_rows<Pair>(
      exec, "polychrome::symmetry::probes", block.graph,
      KOKKOS_LAMBDA(Index row, Offset k) {
        const Index column = block.graph.columns(k);
        if (column == no_index) return Pair();
        const Index own_row = block.own_row(row);
        const GlobalIndex i = first_row + own_row;
        const GlobalIndex j =
            block.slot_columns != nullptr ? block.slot_columns[column] : first_row + column;
        const double here = i == j ? sizes(own_row).imag() : sizes(own_row).real();
        const double there = i == j ? here : column_sizes(column).real();
        if (here == 0 || (there == 0 && fixed == FixedColumns::left_out)) return Pair();
        // A size that overflowed gives a NaN, and so the answer no.
        const double size = (there > 0 && there < here ? there : here) + 0 * here;
        const Pair value = block.values(k);
        const int side = (i < j ? 1 : 0) - (j < i ? 1 : 0);
        const double real = side * value.real() / size;
        const double imaginary = value.imag() == 0 ? 0 : value.imag() / size;
        const std::uint64_t bits = scramble(
            static_cast<std::uint64_t>(i < j ? i : j) * 0xd1342543de82ef95U + (i < j ? j : i));
        return Pair(weight(bits, 0) * real + weight(bits, 1) * imaginary,
                    weight(bits, 2) * real + weight(bits, 3) * imaginary);
      },
      KOKKOS_LAMBDA(Index row, const Pair& sum) { probes(block.own_row(row)) += sum; });
}

/// Collective. The pattern is square. About the root mean square, over the rows, of the share that
/// differs from the column.
static inline double asymmetry(const Pattern& pattern, const ValueReader& own_values,
                               const ValueReader& external_values, FixedColumns fixed) {
  const Execution& exec = pattern.exec;
  const RowPartition& partition = pattern.partition;
  const Block own{pattern.own, own_values, {}, nullptr};
  const Block external{pattern.external, external_values, IndexMap(pattern.external_rows),
                       pattern.halo.slot_rows.data()};
  Array<Pair> sizes;
  Array<Pair> probes;
  HaloExchange<Pair> halo;
  partition.comm().all_or_none([&] {
    const Offset rows = partition.own_rows();
    const auto both = allocate_filled(exec, "polychrome::symmetry::sums", 2 * rows, Pair());
    sizes = part(both, 0, rows);
    probes = part(both, rows, rows);
    halo = {exec, partition.comm(), pattern.halo, {}};
  });
  add_sizes(exec, own, sizes);
  add_sizes(exec, external, sizes);
  halo.start(exec, sizes);
  add_probes(exec, own, partition.first_row(), sizes, sizes, fixed, probes);
  add_probes(exec, external, partition.first_row(), sizes, halo.finish(exec), fixed, probes);
  const auto total = sum_of<Pair>(
      exec, "polychrome::symmetry::total", length(probes),
      KOKKOS_LAMBDA(Index row) { return probes(row); });
  double sums[] = {total.real(), total.imag()};
  partition.comm().reduce(Reduction::sum, sums, 2);
  const auto rows = static_cast<double>(std::max<GlobalIndex>(partition.global_rows(), 1));
  return std::hypot(sums[0], sums[1]) / std::sqrt(rows);
}

/// Collective. The pattern is square.
static inline bool is_hermitian(const Pattern& pattern, const ValueReader& own_values,
                                const ValueReader& external_values) {
  // Each row brings an error of a few roundings at most, with a random sign.
  const double row_error =
      own_values.is_double() ? 1e-13 : 8.0 * std::numeric_limits<float>::epsilon();
  return asymmetry(pattern, own_values, external_values, FixedColumns::counted) <= row_error;
}

}  // namespace polychrome::symmetry
