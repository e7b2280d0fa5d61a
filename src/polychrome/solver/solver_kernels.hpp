// The few kernels that a Solver runs itself, around those of the method.
#pragma once

#include <polychrome/core/hash.hpp>
#include <polychrome/linalg/linear_operator.hpp>
#include <polychrome/parallel/loops.hpp>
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
void order_weights(const VectorSpace<Scalar>& space, const ConstArray<Real<Scalar>>& natural,
                   const Array<Real<Scalar>>& ordered) {
  const IndexMap position(space.positions());
  for_each(
      space.exec(), "polychrome::solver::order_weights", space.rows(),
      KOKKOS_LAMBDA(Index row) { ordered(position(row)) = natural(row); });
}

/// Collective. Queues x = 0, and b = D^-1 u for a random u that does not depend on the partition.
/// The constant is the likeliest weak mode, so u has the usual share of it, and not one by chance.
template <class Scalar>
void make_probe(const Execution& exec, const RowPartition& partition,
                const ConstArray<Real<Scalar>>& weights, const Array<Scalar>& b,
                const Array<Scalar>& x) {
  const char* const label = "polychrome::solver::make_probe";
  constexpr std::uint64_t seed = 13;
  const GlobalIndex first_row = partition.first_row();
  const auto rows = static_cast<double>(partition.global_rows());
  const auto random = KOKKOS_LAMBDA(Index row) {
    return uniform_random(seed, first_row + row);
  };
  const double sum =
      partition.comm().reduce(Reduction::sum, sum_of<double>(exec, label, length(b), random));
  const double shift = 1 / std::sqrt(12 * rows) - sum / rows;
  for_each(
      exec, label, length(b), KOKKOS_LAMBDA(Index row) {
        b(row) =
            scalar_cast<Scalar>((uniform_random(seed, first_row + row) + shift) / weights(row));
        x(row) = Scalar{0};
      });
}

/// Queues terms = |A| |x|, over this rank's own columns.
template <class Scalar>
void add_up_terms(const Matrix<Scalar>& matrix, const ConstArray<Scalar>& x,
                  const Array<Scalar>& terms) {
  const Csr<Scalar>& own = matrix.own();
  sum_rows<double>(
      matrix.exec(), "polychrome::solver::add_up_terms", own.graph(),
      KOKKOS_LAMBDA(Index, Offset entry) {
        const Index column = own.columns(entry);
        return column != no_index ? magnitude(own.values(entry)) * magnitude(x(column)) : 0;
      },
      KOKKOS_LAMBDA(Index row, double sum) { terms(row) = scalar_cast<Scalar>(sum); });
}

}  // namespace polychrome
