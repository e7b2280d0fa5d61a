#include <algorithm>
#include <vector>

#include <polychrome/graph/graph.hpp>
#include <polychrome/precond/amg/suitability.hpp>

namespace polychrome::amg {
namespace {

struct SuitsRow {
  using Complex = Kokkos::complex<double>;

  RowSample rows;
  bool is_hermitian;

  /// The real part counts a row that suits aggregation, and the other one that suits either kind.
  KOKKOS_INLINE_FUNCTION Complex operator()(Index draw) const {
    const Index row = rows.draw(draw);
    constexpr double rounding = 1e-6;
    // With a larger sum, an incomplete factorisation needs few iterations, or the matrix is
    // indefinite.
    constexpr double most_sum = 0.005;
    constexpr double most_asymmetry = 0.25;
    constexpr double most_dominance = 2.2;
    // Past this, central differences have lost the diagonal that a smoother needs.
    constexpr double most_classical_dominance = 4;
    if (row == no_index || rows.is_hub(row)) return {};
    Complex diagonal;
    Complex sum;
    double sizes = 0;
    double asymmetry = 0;
    rows.for_each_entry(row, [&](GlobalIndex global_column, const Complex& value) {
      const Index column = rows.own(global_column);
      if (column == row) diagonal += value;
      sum += value;
      sizes += magnitude(value);
      if (!is_hermitian) asymmetry += rows.asymmetry(row, column);
    });
    const double size = magnitude(diagonal);
    if (magnitude(sum) > most_sum * size) return {};
    // As where only the rows of a Dirichlet boundary keep the matrix from being so.
    if (asymmetry <= rounding * sizes) return {1.0, 1.0};
    return {asymmetry <= most_asymmetry * sizes && sizes <= most_dominance * size ? 1.0 : 0.0,
            sizes <= most_classical_dominance * size ? 1.0 : 0.0};
  }
};

constexpr Index asymmetry_samples = 128;
constexpr Index threads_a_sample = 16;

/// A thread's share of a sampled row's asymmetry.
struct AsymmetryShare {
  RowSample rows;

  KOKKOS_INLINE_FUNCTION double operator()(Index thread) const {
    const Index row = rows.draw(thread / threads_a_sample);
    if (row == no_index || rows.is_hub(row)) return 0;
    double sizes = 0;
    Index count = 0;
    rows.for_each_entry(row, [&](GlobalIndex, const Kokkos::complex<double>& value) {
      sizes += magnitude(value);
      ++count;
    });
    double sum = 0;
    for (Index turn = thread % threads_a_sample; turn < count; turn += threads_a_sample) {
      Index column = no_index;
      Index seen = 0;
      rows.for_each_column(
          row, [&](GlobalIndex other) { column = seen++ == turn ? rows.own(other) : column; });
      sum += rows.asymmetry(row, column);
    }
    return sizes > 0 ? sum / sizes : 0;
  }
};

}  // namespace

double typical_asymmetry(const Pattern& pattern, const RowSample& sample) {
  const Communicator& comm = pattern.partition.comm();
  std::vector<double> rows(asymmetry_samples);
  comm.all_or_none([&] {
    const auto shares =
        to_host(pattern.exec,
                tabulate<double>(pattern.exec, "polychrome::amg::asymmetry",
                                 asymmetry_samples * threads_a_sample, AsymmetryShare{sample}));
    for (std::size_t thread = 0; thread < shares.size(); ++thread)
      rows[thread / threads_a_sample] += shares[thread];
  });
  comm.reduce(Reduction::sum, rows.data(), asymmetry_samples);
  std::ranges::sort(rows);
  return rows[asymmetry_samples / 2];
}

bool is_like_mesh(const Pattern& pattern, const RowSample& sample) {
  // A mesh may have a few, such as a circuit's ground. A network has long rows of every size.
  constexpr GlobalIndex most_lone_hubs = 8;
  const Communicator& comm = pattern.partition.comm();
  const Index rows = pattern.partition.own_rows();
  const Offset longest = rows > 0 ? longest_row(pattern.exec, pattern.own) : 0;
  const Offset long_row = sample.hub_length() / 4;
  const RowLengths lengths = pattern.own.lengths();
  // The ranks that have hubs, and the long rows.
  GlobalIndex counts[] = {longest > sample.hub_length() ? 1 : 0, 0};
  if (longest > long_row) {
    counts[1] = sum_of<Index>(
        pattern.exec, "polychrome::amg::long_rows", rows,
        KOKKOS_LAMBDA(Index row) { return lengths(row) > long_row ? 1 : 0; });
  }
  comm.reduce(Reduction::sum, counts, 2);
  return counts[0] == 0 || counts[1] <= most_lone_hubs;
}

Suited suited_multigrid(const Pattern& pattern, const RowSample& sample, bool is_hermitian) {
  constexpr Index samples = 512;
  constexpr double least_suited = 0.6 * samples;
  const auto own = sum_of<SuitsRow::Complex>(pattern.exec, "polychrome::amg::suits", samples,
                                             SuitsRow{sample, is_hermitian});
  double counts[] = {own.real(), own.imag()};
  pattern.partition.comm().reduce(Reduction::sum, counts, 2);
  if (counts[0] >= least_suited) return Suited::aggregation;
  return counts[1] >= least_suited ? Suited::classical : Suited::neither;
}

}  // namespace polychrome::amg
