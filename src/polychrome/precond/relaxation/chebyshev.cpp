#include <algorithm>
#include <utility>

#include <polychrome/precond/relaxation/chebyshev.hpp>
#include <polychrome/sparse/entry_loops.hpp>

namespace polychrome {
namespace {

/// Adds, to each row's element of `sums`, its magnitudes times the weights of their columns.
template <class Scalar>
void add_weighted_rows(const VectorSpace<Scalar>& space, const Csr<Scalar>& block,
                       const IndexMap& own_row, const IndexMap& slot, const Scalar* weights,
                       Scalar* sums) {
  const IndexMap position(space.positions());
  const Index* const columns = block.columns.data();
  const Scalar* const values = block.values.data();
  sum_rows<double>(
      space.exec(), "polychrome::chebyshev::row_sums", block.graph(),
      KOKKOS_LAMBDA(Index /*row*/, Offset k) {
        if (columns[k] == no_index) return 0.0;
        return magnitude(values[k]) * real_part(weights[slot(columns[k])]);
      },
      KOKKOS_LAMBDA(Index row, double sum) {
        sums[position(own_row(row))] += scalar_cast<Scalar>(sum);
      });
}

/// Gershgorin's bound for the scaled matrix, whose rows are divided by the diagonal. If `balanced`,
/// it is that of a similar matrix, whose rows and columns are each divided by its square root.
template <class Scalar>
double gershgorin_bound(const Matrix<Scalar>& matrix, const VectorSpace<Scalar>& space,
                        const HaloExchange<Scalar>& halo, const ConstArray<Scalar>& reciprocals,
                        bool balanced, const Array<Scalar>& weights, const Array<Scalar>& sums) {
  const Execution& exec = space.exec();
  const IndexMap position(space.positions());
  for_each(
      exec, "polychrome::chebyshev::weights", space.rows(), KOKKOS_LAMBDA(Index row) {
        const Index i = position(row);
        weights(i) = scalar_cast<Scalar>(balanced ? ::sqrt(magnitude(reciprocals(i))) : 1.0);
        sums(i) = Scalar{0};
      });
  halo.start(exec, weights);
  add_weighted_rows<Scalar>(space, matrix.own(), {}, position, weights.data(), sums.data());
  if (halo.has_neighbours()) {
    add_weighted_rows<Scalar>(space, matrix.external().entries, IndexMap(matrix.external().rows),
                              {}, halo.finish(exec).data(), sums.data());
  }
  const double own = max_of(
      exec, "polychrome::chebyshev::bound", space.rows(), 1.0, KOKKOS_LAMBDA(Index row) {
        const Index i = position(row);
        return magnitude(reciprocals(i)) * real_part(sums(i)) / real_part(weights(i));
      });
  return space.comm().reduce(Reduction::max, own);
}

}  // namespace

template <class Scalar>
Chebyshev<Scalar>::Chebyshev(const Matrix<Scalar>& matrix,
                             std::shared_ptr<const LinearOperator<Scalar>> product, int degree)
    : LinearOperator<Scalar>(product ? product->space()
                                     : throw Error("Chebyshev needs an operator.")),
      product_(std::move(product)),
      degree_(degree),
      jacobi_(matrix, *product_) {
  const GlobalIndex highest_degree = matrix.comm().reduce(Reduction::max, GlobalIndex{degree});
  matrix.comm().all_or_none([&] {
    if (degree < 1) throw Error(message("Chebyshev's degree must be 1 or more, not ", degree, "."));
    if (degree != highest_degree) throw Error("The ranks disagree on Chebyshev's degree.");
    halo_ =
        HaloExchange<Scalar>(product_->exec(), matrix.comm(), matrix.halo(), product_->positions());
    multiplied_ = product_->make_vector();
    other_ = product_->make_vector();
  });
  bound_eigenvalues(matrix);
}

template <class Scalar>
void Chebyshev<Scalar>::update_values(const Matrix<Scalar>& matrix) {
  jacobi_.update_values(matrix);
  bound_eigenvalues(matrix);
}

// An estimate from a few iterations may fall short, which would make the polynomial indefinite.
template <class Scalar>
void Chebyshev<Scalar>::bound_eigenvalues(const Matrix<Scalar>& matrix) {
  const auto bound = [&](bool balanced) {
    return gershgorin_bound<Scalar>(matrix, *product_, halo_, jacobi_.reciprocals(), balanced,
                                    other_, multiplied_);
  };
  const double plain = bound(false);
  highest_ = std::min(plain, bound(true));
}

// A polynomial of higher degree can cover a wider interval equally well. Gershgorin's discs are
// centred on 1, so for a dominant diagonal they bound the eigenvalues from below too.
template <class Scalar>
double Chebyshev<Scalar>::lowest() const {
  return std::max(2 - highest_, highest_ / std::max(30.0, 3.0 * degree_ * degree_));
}

// The three-term recurrence. Each iterate overwrites the last but one.
template <class Scalar>
void Chebyshev<Scalar>::apply(const ConstArray<Scalar>& r, const Array<Scalar>& z) const {
  product_->check_apart(r, z);
  const double centre = (highest_ + lowest()) / 2;
  const double spread = (highest_ - lowest()) / (2 * centre);
  const Scalar* const reciprocal = jacobi_.reciprocals().data();
  const Scalar* const rhs = r.data();
  const Scalar* const products = multiplied_.data();
  double omega = 1;
  for (int step = 1; step <= degree_; ++step) {
    const bool into_z = (degree_ - step) % 2 == 0;
    const Array<Scalar>& latest = into_z ? other_ : z;
    const Scalar* const present = latest.data();
    Scalar* const next = (into_z ? z : other_).data();
    if (step > 1) omega = 1 / (1 - spread * spread * (step == 2 ? 2 : omega) / 4);
    const auto of_present = static_cast<Real<Scalar>>(omega);
    const auto of_past = static_cast<Real<Scalar>>(1 - omega);
    const auto of_residual = static_cast<Real<Scalar>>(omega / centre);
    if (step == 1) {
      for_each(
          product_->exec(), "polychrome::chebyshev::first_step", product_->size(),
          KOKKOS_LAMBDA(Index i) { next[i] = of_residual * (reciprocal[i] * rhs[i]); });
      continue;
    }
    product_->apply(latest, multiplied_);
    const bool has_past = step > 2;
    for_each(
        product_->exec(), "polychrome::chebyshev::step", product_->size(), KOKKOS_LAMBDA(Index i) {
          const Scalar value =
              of_present * present[i] + of_residual * (reciprocal[i] * (rhs[i] - products[i]));
          next[i] = has_past ? value + of_past * next[i] : value;
        });
  }
}

#define POLYCHROME_INSTANTIATE(Scalar) template class Chebyshev<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
