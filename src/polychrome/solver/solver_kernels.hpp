// The few kernels that a Solver runs itself, around those of the method.
#pragma once

#include <polychrome/core/parallel.hpp>
#include <polychrome/core/scratch.hpp>
#include <polychrome/linalg/operator.hpp>
#include <polychrome/sparse/entry_loops.hpp>

namespace polychrome {

/// Copies b and x to ordered vectors. Returns the first row where one is not finite, or no_index.
template <class Scalar>
Index load_vectors(const VectorSpace<Scalar>& space, const ConstArray<Scalar>& b,
                   const ConstArray<Scalar>& x, const Array<Scalar>& ordered_b,
                   const Array<Scalar>& ordered_x) {
  const IndexMap position(space.positions());
  return find_first(
      space.exec(), "polychrome::solver::load_vectors", space.rows(), KOKKOS_LAMBDA(Index row) {
        const Scalar b_value = b(row);
        const Scalar x_value = x(row);
        ordered_b(position(row)) = b_value;
        ordered_x(position(row)) = x_value;
        return !is_finite(b_value) || !is_finite(x_value);
      });
}

template <class Scalar>
void swap_vectors(const VectorSpace<Scalar>& space, const Array<Scalar>& natural,
                  const Array<Scalar>& ordered) {
  const IndexMap position(space.positions());
  for_each(
      space.exec(), "polychrome::solver::swap_vectors", space.rows(), KOKKOS_LAMBDA(Index row) {
        const Scalar value = natural(row);
        natural(row) = ordered(position(row));
        ordered(position(row)) = value;
      });
}

struct SignCounts {
  Offset zeros;
  Offset negatives;
};

template <class Scalar>
SignCounts count_signs(const Execution& exec, const Array<Scalar>& values) {
  // Both counts are below 2^31, so one sum carries them, and the host waits once.
  constexpr Offset zero_weight = Offset{1} << 31;
  const auto both = sum_of<Offset>(
      exec, "polychrome::solver::count_signs", length(values), KOKKOS_LAMBDA(Index i)->Offset {
        if (values(i) == Scalar{0}) return +zero_weight;
        return real_part(values(i)) < 0 ? 1 : 0;
      });
  return {both / zero_weight, both % zero_weight};
}

/// The squared norm of |A| |x|, over this rank's own columns.
template <class Scalar>
double squared_norm_of_terms(const Matrix<Scalar>& matrix, const ConstArray<Scalar>& x) {
  const Csr<Scalar>& own = matrix.own();
  const char* const label = "polychrome::solver::norm_of_terms";
  const Scratch<double> memory(matrix.exec(), matrix.rows());
  const auto squares = memory.view();
  sum_rows<double>(
      matrix.exec(), label, own.graph(),
      KOKKOS_LAMBDA(Index, Offset entry) {
        const Index column = own.columns(entry);
        return column != no_index ? magnitude(own.values(entry)) * magnitude(x(column)) : 0;
      },
      KOKKOS_LAMBDA(Index row, double sum) { squares(row) = sum * sum; });
  return sum_of<double>(matrix.exec(), label, matrix.rows(), squares);
}

}  // namespace polychrome
