#include <cmath>
#include <limits>

#include <polychrome/comm/sum_across_ranks.hpp>
#include <polychrome/linalg/subspace.hpp>
#include <polychrome/sparse/entry_loops.hpp>

namespace polychrome {
namespace {

const char* const label = "polychrome::subspace";

/// Reads a vector, or ones in place of a null one.
template <class Scalar>
struct OrOnes {
  const Scalar* values;

  KOKKOS_FORCEINLINE_FUNCTION Scalar operator()(Index row) const {
    return values != nullptr ? values[row] : Scalar{1};
  }
};

template <class Scalar>
void dot_by_component(const Execution& exec, const FloatingComponents& components, OrOnes<Scalar> x,
                      OrOnes<Scalar> y, const Array<Wide<Scalar>>& of_pieces,
                      const Array<Wide<Scalar>>& dots) {
  using Sum = Wide<Scalar>;
  const auto rows = components.pieces.columns;
  sum_rows<Sum>(
      exec, label, components.pieces,
      KOKKOS_LAMBDA(Index, Offset k) { return dot_term(x(rows(k)), y(rows(k))); },
      KOKKOS_LAMBDA(Index piece, const Sum& sum) { of_pieces(piece) = sum; });
  sum_rows<Sum>(
      exec, label, components.pieces_of_components,
      KOKKOS_LAMBDA(Index, Offset piece) { return of_pieces(piece); },
      KOKKOS_LAMBDA(Index component, const Sum& sum) { dots(component) = sum; });
}

template <class Sum>
void add_across_ranks(const Execution& exec, const Communicator& comm,
                      const FloatingComponents& components, const Array<Sum>& sums) {
  std::vector<Sum> own = to_host(exec, sums);
  std::vector<Sum> common(components.spanning_count);
  for (const auto& [here, everywhere] : components.spanning) common[everywhere] = own[here];
  sum_across_ranks(comm, common.data(), common.size());
  for (const auto& [here, everywhere] : components.spanning) own[here] = common[everywhere];
  Kokkos::deep_copy(exec, sums, HostSpan<const Sum>(own.data(), own.size()));
  exec.fence();
}

template <class Scalar>
void subtract_shapes(const Execution& exec, const Array<Index>& of_row, OrOnes<Scalar> shape,
                     const Array<Wide<Scalar>>& dots, const Array<Wide<Scalar>>& squares,
                     const Array<Scalar>& vector) {
  for_each(
      exec, label, length(of_row), KOKKOS_LAMBDA(Index row) {
        const Index component = of_row(row);
        if (component == no_index || real_part(squares(component)) == 0) return;
        const Wide<Scalar> share = dots(component) / real_part(squares(component));
        vector(row) -= scalar_cast<Scalar>(share * scalar_cast<Wide<Scalar>>(shape(row)));
      });
}

}  // namespace

template <class Scalar>
Subspace<Scalar>::Subspace(const VectorOps<Scalar>& ops, FloatingComponents components,
                           const ConstArray<Scalar>& shape)
    : ops_(ops), components_(std::move(components)), shape_(shape) {
  if (!components_.exist) return;
  ops.comm.all_or_none([&] {
    squares_ = allocate<Wide<Scalar>>(label, components_.pieces_of_components.rows());
    dots_ = allocate<Wide<Scalar>>(label, length(squares_));
    dots_of_pieces_ = allocate<Wide<Scalar>>(label, components_.pieces.rows());
  });
  find_dots(shape_.data(), squares_);
}

template <class Scalar>
void Subspace<Scalar>::find_dots(const Scalar* vector, const Array<Wide<Scalar>>& dots) const {
  dot_by_component<Scalar>(ops_.exec, components_, {shape_.data()}, {vector}, dots_of_pieces_,
                           dots);
  if (components_.spanning_count > 0) add_across_ranks(ops_.exec, ops_.comm, components_, dots);
}

template <class Scalar>
void Subspace<Scalar>::remove_from(const Array<Scalar>& vector) const {
  if (components_.exist) {
    find_dots(vector.data(), dots_);
    subtract_shapes<Scalar>(ops_.exec, components_.of_row, {shape_.data()}, dots_, squares_,
                            vector);
  }
  for (const Array<Scalar>& other : others_) {
    ops_.waxpby(1, vector, scalar_cast<Scalar>(-ops_.dot(other, vector)), other, vector);
  }
}

// Gram-Schmidt, twice, since once loses orthogonality where much cancels.
template <class Scalar>
void Subspace<Scalar>::add(const ConstArray<Scalar>& vector) {
  const double least_share = std::sqrt(std::numeric_limits<Real<Scalar>>::epsilon());
  Array<Scalar> rest;
  ops_.comm.all_or_none([&] { rest = allocate<Scalar>(label, length(vector)); });
  const double given = ops_.norms(vector).plain;
  if (given == 0) return;
  ops_.waxpby(scalar_cast<Scalar>(1 / given), vector, 0, vector, rest);
  remove_from(rest);
  remove_from(rest);
  const double left = ops_.norms(rest).plain;
  if (left < least_share) return;
  ops_.waxpby(scalar_cast<Scalar>(1 / left), rest, 0, rest, rest);
  others_.push_back(rest);
}

#define POLYCHROME_INSTANTIATE(Scalar) template class Subspace<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
