#include <polychrome/graph/graph.hpp>
#include <polychrome/linalg/row_sample.hpp>
#include <polychrome/precond/amg/suitability.hpp>

namespace polychrome::amg {
namespace {

struct SuitsRow {
  using Complex = Kokkos::complex<double>;

  RowSample rows;
  bool is_hermitian;

  KOKKOS_INLINE_FUNCTION bool operator()(Index row) const {
    // With a larger sum, an incomplete factorisation needs few iterations, or the matrix is
    // indefinite.
    constexpr double most_sum = 0.005;
    constexpr double most_asymmetry = 0.25;
    constexpr double most_dominance = 2.2;
    if (rows.is_hub(row)) return false;
    Complex diagonal;
    Complex sum;
    double sizes = 0;
    double asymmetry = 0;
    rows.for_each_entry(row, [&](GlobalIndex global_column, const Complex& value) {
      const Index column = rows.own(global_column);
      if (column == row) diagonal += value;
      sum += value;
      sizes += magnitude(value);
      if (!is_hermitian && column != no_index && !rows.is_hub(column))
        asymmetry += magnitude(entry(row, column) - conjugate(entry(column, row)));
    });
    const double size = magnitude(diagonal);
    return magnitude(sum) <= most_sum * size &&
           (is_hermitian ||
            (asymmetry <= most_asymmetry * sizes && sizes <= most_dominance * size));
  }

  KOKKOS_INLINE_FUNCTION Complex entry(Index row, Index column) const {
    Complex sum;
    rows.for_each_entry(row, [&](GlobalIndex other, const Complex& value) {
      if (rows.own(other) == column) sum += value;
    });
    return sum;
  }
};

}  // namespace

bool suits(const Pattern& pattern, const ValueReader& own_values,
           const ValueReader& external_values, bool is_hermitian) {
  constexpr Index samples = 512;
  constexpr double least_suited_share = 0.6;
  // A mesh may have a few, such as a circuit's ground. A network has long rows of every size.
  constexpr GlobalIndex most_lone_hubs = 8;
  const Communicator& comm = pattern.partition.comm();
  const Index rows = pattern.partition.own_rows();
  const RowSample sample(pattern, own_values, external_values);
  // The sampled rows that suit, the ranks that have hubs, and the long rows.
  GlobalIndex counts[] = {0, 0, 0};
  comm.all_or_none([&] {
    if (rows == 0) return;
    const Offset longest = longest_row(pattern.exec, pattern.own);
    const Offset long_row = sample.hub_length() / 4;
    const RowLengths lengths = pattern.own.lengths();
    counts[1] = longest > sample.hub_length() ? 1 : 0;
    if (longest > long_row) {
      counts[2] = sum_of<Index>(
          pattern.exec, "polychrome::amg::long_rows", rows,
          KOKKOS_LAMBDA(Index row) { return lengths(row) > long_row ? 1 : 0; });
    }
    const SuitsRow suits_row{sample, is_hermitian};
    counts[0] = sum_of<Index>(
        pattern.exec, "polychrome::amg::suits", samples, KOKKOS_LAMBDA(Index i) {
          const Index row = suits_row.rows.draw(i);
          return row != no_index && suits_row(row) ? 1 : 0;
        });
  });
  comm.reduce(Reduction::sum, counts, 3);
  return (counts[1] == 0 || counts[2] <= most_lone_hubs) &&
         static_cast<double>(counts[0]) >= least_suited_share * samples;
}

}  // namespace polychrome::amg
