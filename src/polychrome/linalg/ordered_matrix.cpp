#include <polychrome/core/parallel.hpp>
#include <polychrome/linalg/ordered_matrix.hpp>

namespace polychrome {
namespace {

Array<Index> padded_positions(const Execution& exec, const ConstArray<Index>& positions,
                              const ConstArray<Index>& rows, Index padded_rows) {
  return tabulate<Index>(
      exec, "polychrome::ordered_matrix::external_positions", padded_rows,
      KOKKOS_LAMBDA(Index i) { return i < length(rows) ? positions(rows(i)) : no_index; });
}

template <class Scalar>
void scatter(const Execution& exec, const ConstArray<Scalar>& natural,
             const ConstArray<Index>& positions, const Array<Scalar>& ordered) {
  if (natural.extent(0) != positions.extent(0)) {
    throw Error(message("The vector has ", natural.extent(0), " elements, but this rank has ",
                        length(positions), " rows."));
  }
  for_each(
      exec, "polychrome::ordered_matrix::scatter", length(positions),
      KOKKOS_LAMBDA(Index row) { ordered(positions(row)) = natural(row); });
}

}  // namespace

template <class Scalar>
OrderedMatrix<Scalar>::OrderedMatrix(const Matrix<Scalar>& matrix, const Ordering& ordering)
    : exec_(matrix.exec()),
      comm_(matrix.comm()),
      first_row_(matrix.partition().first_row()),
      positions_(ordering.positions) {
  comm_.all_or_none([&] {
    if (rows() != matrix.rows()) {
      throw Error(message("The ordering has ", rows(), " rows, the matrix ", matrix.rows(), "."));
    }
    own_ = split_matrix(exec_, matrix.own(), ordering);
    if (length(matrix.external().rows) > 0) {
      external_ = to_sliced_ell(exec_, matrix.external().entries, length(matrix.halo().slot_rows));
      external_positions_ =
          padded_positions(exec_, positions_, matrix.external().rows, external_.padded_rows());
    }
    halo_ = HaloExchange<Scalar>(exec_, comm_, matrix.halo(), positions_);
    partial_sums_ = allocate<Scalar>(
        "polychrome::ordered_matrix::partial_sums",
        partial_sum_count(own_.positions()) + partial_sum_count(length(external_positions_)));
  });
}

template <class Scalar>
Array<Scalar> OrderedMatrix<Scalar>::make_vector() const {
  return allocate_filled(exec_, "polychrome::ordered_matrix::vector", own_.positions() + 1,
                         Scalar{0});
}

template <class Scalar>
Array<Scalar> OrderedMatrix<Scalar>::to_ordered(const ConstArray<Scalar>& natural) const {
  auto ordered = make_vector();
  scatter(exec_, natural, positions_, ordered);
  return ordered;
}

template <class Scalar>
Array<Scalar> OrderedMatrix<Scalar>::to_natural(const ConstArray<Scalar>& ordered) const {
  check_ordered(ordered);
  return gather(exec_, "polychrome::ordered_matrix::natural", ordered, positions_);
}

template <class Scalar>
void OrderedMatrix<Scalar>::check_ordered(const ConstArray<Scalar>& vector) const {
  if (length(vector) == own_.positions() + 1) return;
  throw Error(message("The vector has ", length(vector), " elements, but this matrix's ordered ",
                      "vectors have ", own_.positions() + 1, ". Use to_ordered()."));
}

template <class Scalar>
void OrderedMatrix<Scalar>::check_apart(const ConstArray<Scalar>& input,
                                        const ConstArray<Scalar>& output) const {
  check_ordered(input);
  check_ordered(output);
  if (input.data() == output.data()) throw Error("The output vector is also an input.");
}

template <class Scalar>
Array<Scalar> OrderedMatrix<Scalar>::copy_diagonal() const {
  return gather(exec_, "polychrome::ordered_matrix::diagonal", own_.diagonal, positions_);
}

template <class Scalar>
void OrderedMatrix<Scalar>::replace_diagonal(const ConstArray<Scalar>& natural) const {
  scatter(exec_, natural, positions_, own_.diagonal);
}

template <class Scalar>
void OrderedMatrix<Scalar>::multiply_both_blocks(const ConstArray<Scalar>& x,
                                                 const Array<Scalar>& y,
                                                 const Scalar* dot_with) const {
  check_apart(x, y);
  Scalar* const own_sums = partial_sums_.data();
  halo_.start(exec_, x);
  multiply(exec_, own_, x, y, {dot_with, own_sums});
  if (!halo_.has_neighbours()) return;
  multiply_add_to(exec_, Scalar{1}, external_, halo_.finish(exec_), external_positions_, y,
                  {dot_with, own_sums + partial_sum_count(own_.positions())});
}

template <class Scalar>
void OrderedMatrix<Scalar>::apply(const ConstArray<Scalar>& x, const Array<Scalar>& y) const {
  multiply_both_blocks(x, y, nullptr);
}

template <class Scalar>
void OrderedMatrix<Scalar>::apply_with_dot(const ConstArray<Scalar>& x, const Array<Scalar>& y,
                                           const Array<Scalar>& dot) const {
  multiply_both_blocks(x, y, x.data());
  const Scalar* const partial_sums = partial_sums_.data();
  sum_into(
      exec_, "polychrome::ordered_matrix::add_partial_sums", length(partial_sums_),
      KOKKOS_LAMBDA(Index i) { return partial_sums[i]; }, dot);
}

template <class Scalar>
std::size_t OrderedMatrix<Scalar>::bytes() const {
  return own_.bytes() + external_.bytes() +
         bytes_of(positions_, external_positions_, partial_sums_);
}

template <class Scalar>
double OrderedMatrix<Scalar>::traffic() const {
  // The vectors are the diagonal, x and y.
  return own_.lower.entry_bytes() + own_.upper.entry_bytes() + external_.entry_bytes() +
         3 * vector_traffic();
}

#define POLYCHROME_INSTANTIATE(Scalar) template class OrderedMatrix<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
