#include <algorithm>

#include <polychrome/core/hash.hpp>
#include <polychrome/precond/amg/suitability.hpp>

namespace polychrome::amg {
namespace {

struct SuitsRow {
  using Complex = Kokkos::complex<double>;

  Graph own;
  ValueReader own_values;
  ConstArray<Index> external_rows;
  Graph external;
  ValueReader external_values;
  bool is_hermitian;
  Offset hub_length;

  /// One thread would take long over such a row.
  KOKKOS_INLINE_FUNCTION bool is_hub(Index row) const {
    return own.offsets(row + 1) - own.offsets(row) > hub_length;
  }

  KOKKOS_INLINE_FUNCTION bool operator()(Index row) const {
    // With a larger sum, an incomplete factorisation needs few iterations, or the matrix is
    // indefinite.
    constexpr double most_sum = 0.005;
    constexpr double most_asymmetry = 0.25;
    constexpr double most_dominance = 2.2;
    if (is_hub(row)) return false;
    Complex diagonal;
    Complex sum;
    double sizes = 0;
    double asymmetry = 0;
    own.for_each_entry(row, Crew(1), [&](Offset k) {
      const Index column = own.columns(k);
      if (column == no_index) return;
      if (column == row) diagonal += own_values(k);
      sum += own_values(k);
      sizes += magnitude(own_values(k));
      if (!is_hermitian && !is_hub(column))
        asymmetry += magnitude(entry(row, column) - conjugate(entry(column, row)));
    });
    if (const Index i = count_below(external_rows, row);
        i < length(external_rows) && external_rows(i) == row) {
      external.for_each_entry(i, Crew(1), [&](Offset k) {
        sum += external_values(k);
        sizes += magnitude(external_values(k));
      });
    }
    const double size = magnitude(diagonal);
    return magnitude(sum) <= most_sum * size &&
           (is_hermitian ||
            (asymmetry <= most_asymmetry * sizes && sizes <= most_dominance * size));
  }

  KOKKOS_INLINE_FUNCTION Complex entry(Index row, Index column) const {
    Complex sum;
    own.for_each_entry(row, Crew(1), [&](Offset k) {
      if (own.columns(k) == column) sum += own_values(k);
    });
    return sum;
  }
};

}  // namespace

bool suits(const Pattern& pattern, const ValueReader& own_values,
           const ValueReader& external_values, bool is_hermitian) {
  constexpr Index most_samples = 512;
  constexpr double least_suited_share = 0.6;
  constexpr Offset hub_factor = 16;
  constexpr Offset longest_mesh_row = 1024;
  // A mesh may have a few, such as a circuit's ground. A network has long rows of every size.
  constexpr double most_lone_hubs = 8;
  const RowPartition& partition = pattern.partition;
  const auto all_rows = static_cast<double>(partition.global_rows());

  const Communicator& comm = partition.comm();
  const Index rows = partition.own_rows();
  const GlobalIndex usual_length = divide_up(
      comm.reduce(Reduction::sum, GlobalIndex{pattern.entries()}), partition.global_rows());
  const Offset hub_length = std::min(hub_factor * usual_length, longest_mesh_row);
  // The rows that suit, as far as the sample tells, the ranks that have hubs, and the long rows.
  double counts[] = {0, 0, 0};
  comm.all_or_none([&] {
    if (rows == 0) return;
    const Offset longest = longest_row(pattern.exec, pattern.own);
    const Offset long_row = hub_length / 4;
    const RowLengths lengths = pattern.own.lengths();
    counts[1] = longest > hub_length ? 1 : 0;
    if (longest > long_row) {
      counts[2] = sum_of<Index>(
          pattern.exec, "polychrome::amg::long_rows", rows,
          KOKKOS_LAMBDA(Index row) { return lengths(row) > long_row ? 1 : 0; });
    }
    const SuitsRow suits_row{pattern.own,      own_values,      pattern.external_rows,
                             pattern.external, external_values, is_hermitian,
                             hub_length};
    const auto suited = sum_of<Index>(
        pattern.exec, "polychrome::amg::suits", most_samples, KOKKOS_LAMBDA(Index i) {
          return suits_row(static_cast<Index>(scramble(i) % rows)) ? 1 : 0;
        });
    counts[0] = static_cast<double>(rows) * suited / most_samples;
  });
  comm.reduce(Reduction::sum, counts, 3);
  return (counts[1] == 0 || counts[2] <= most_lone_hubs) &&
         counts[0] >= least_suited_share * all_rows;
}

}  // namespace polychrome::amg
