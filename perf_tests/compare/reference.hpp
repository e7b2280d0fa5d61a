// A plain product, and the errors by which answers are checked.
#pragma once

#include <polychrome/core/hash.hpp>

#include "common/system.hpp"

namespace polychrome::bench {

/// Values in [-1, 1) that depend on the global row.
inline Array<double> random_vector(const System& system, std::uint64_t seed) {
  const GlobalIndex first = system.partition.first_row();
  return tabulate<double>(
      system.exec, "compare::random", system.csr.rows(),
      KOKKOS_LAMBDA(Index row) { return 2 * uniform_random(seed, first + row) - 1; });
}

/// Every rank's part of a vector.
inline ConstArray<double> whole_vector(const System& system, const ConstArray<double>& own) {
  if (system.comm().size() == 1) return own;
  std::vector<double> whole(system.partition.global_rows());
  const auto mine = to_host(system.exec, own);
  std::copy(mine.begin(), mine.end(), whole.begin() + system.partition.first_row());
  system.comm().reduce(Reduction::sum, whole.data(), static_cast<int>(whole.size()));
  return to_device(system.exec, "compare::whole", whole);
}

/// A x, by no library's code. Threads take runs of entries, so that a hub holds none up.
inline Array<double> plain_product(const System& system, const ConstArray<double>& own_x) {
  constexpr Offset run = 32;
  const auto x = whole_vector(system, own_x);
  const Csr<double> csr = system.csr;
  const Offset entries = csr.entries();
  const auto y = allocate_filled(system.exec, "compare::product", csr.rows(), 0.0);
  for_each(
      system.exec, "compare::multiply", static_cast<Index>(divide_up(entries, run)),
      KOKKOS_LAMBDA(Index thread) {
        Offset k = thread * run;
        const Offset end = k + run < entries ? k + run : entries;
        for (Index row = count_below(csr.offsets, k + 1) - 1; k < end; ++row) {
          double sum = 0;
          for (; k < end && k < csr.offsets(row + 1); ++k) sum += csr.values(k) * x(csr.columns(k));
          Kokkos::atomic_add(&y(row), sum);
        }
      });
  return y;
}

/// |actual - expected| / |expected|, over all ranks.
inline double relative_error(const System& system, const ConstArray<double>& actual,
                             const ConstArray<double>& expected) {
  double squares[] = {
      sum_of<double>(
          system.exec, "compare::error", length(actual),
          KOKKOS_LAMBDA(Index i) { return squared_magnitude(actual(i) - expected(i)); }),
      sum_of<double>(
          system.exec, "compare::norm", length(actual),
          KOKKOS_LAMBDA(Index i) { return squared_magnitude(expected(i)); })};
  system.comm().reduce(Reduction::sum, squares, 2);
  return std::sqrt(squares[0] / squares[1]);
}

/// The least |actual - expected| / |expected| of any element, over all ranks.
inline double least_error(const System& system, const ConstArray<double>& actual,
                          const ConstArray<double>& expected) {
  const double closeness = max_of(
      system.exec, "compare::least_error", length(actual), 0.0,
      KOKKOS_LAMBDA(Index i) { return magnitude(expected(i) / (actual(i) - expected(i))); });
  return 1 / system.comm().reduce(Reduction::max, closeness);
}

}  // namespace polychrome::bench
