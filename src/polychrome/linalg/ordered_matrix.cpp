#include <polychrome/core/parallel.hpp>
#include <polychrome/graph/colouring.hpp>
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
Ordering order_rows(const Matrix<Scalar>& matrix, RowOrder order) {
  const Execution& exec = matrix.exec();
  const Graph graph = matrix.own().graph();
  Ordering ordering;
  matrix.comm().all_or_none([&] {
    ordering = order == RowOrder::natural ? order_by_level(exec, graph)
                                          : order_by_colour(exec, graph, colour_graph(exec, graph));
  });
  return ordering;
}

}  // namespace

template <class Scalar>
OrderedMatrix<Scalar>::OrderedMatrix(const Matrix<Scalar>& matrix, const Ordering& ordering)
    : Operator<Scalar>(matrix.exec(), matrix.partition(), ordering.positions,
                       length(ordering.rows)),
      ordering_(ordering) {
  this->comm().all_or_none([&] {
    if (length(this->positions()) != matrix.rows()) {
      throw Error(message("The ordering has ", length(this->positions()), " rows, the matrix ",
                          matrix.rows(), "."));
    }
    own_ = split_matrix(this->exec(), matrix.own(), ordering);
    if (length(matrix.external().rows) > 0) {
      external_ =
          to_sliced_ell(this->exec(), matrix.external().entries, length(matrix.halo().slot_rows));
      external_positions_ = padded_positions(this->exec(), this->positions(),
                                             matrix.external().rows, external_.padded_rows());
    }
    halo_ = HaloExchange<Scalar>(this->exec(), this->comm(), matrix.halo(), this->positions());
    partial_sums_ = allocate<Wide<Scalar>>(
        "polychrome::ordered_matrix::partial_sums",
        partial_sum_count(own_.positions()) + partial_sum_count(length(external_positions_)));
  });
}

template <class Scalar>
OrderedMatrix<Scalar>::OrderedMatrix(const Matrix<Scalar>& matrix, RowOrder order)
    : OrderedMatrix(matrix, order_rows(matrix, order)) {}

template <class Scalar>
void OrderedMatrix<Scalar>::update_values(const Matrix<Scalar>& matrix) {
  const OrderedMatrix fresh(matrix, ordering_);
  Kokkos::deep_copy(this->exec(), own_.lower.values, fresh.own_.lower.values);
  Kokkos::deep_copy(this->exec(), own_.upper.values, fresh.own_.upper.values);
  Kokkos::deep_copy(this->exec(), own_.diagonal, fresh.own_.diagonal);
  Kokkos::deep_copy(this->exec(), external_.values, fresh.external_.values);
}

template <class Scalar>
Array<Scalar> OrderedMatrix<Scalar>::copy_diagonal() const {
  return gather(this->exec(), "polychrome::ordered_matrix::diagonal", own_.diagonal,
                this->positions());
}

template <class Scalar>
void OrderedMatrix<Scalar>::replace_diagonal(const ConstArray<Scalar>& natural) const {
  this->check_natural(natural);
  const auto positions = this->positions();
  const auto diagonal = own_.diagonal;
  for_each(
      this->exec(), "polychrome::ordered_matrix::replace_diagonal", length(natural),
      KOKKOS_LAMBDA(Index row) { diagonal(positions(row)) = natural(row); });
}

template <class Scalar>
void OrderedMatrix<Scalar>::multiply_both_blocks(const ConstArray<Scalar>& x,
                                                 const Array<Scalar>& y,
                                                 const Scalar* dot_with) const {
  this->check_apart(x, y);
  Wide<Scalar>* const own_sums = partial_sums_.data();
  halo_.start(this->exec(), x);
  multiply(this->exec(), own_, x, y, {dot_with, own_sums});
  if (!halo_.has_neighbours()) return;
  multiply_add_to(this->exec(), Scalar{1}, external_, halo_.finish(this->exec()),
                  external_positions_, y,
                  {dot_with, own_sums + partial_sum_count(own_.positions())});
}

template <class Scalar>
void OrderedMatrix<Scalar>::apply(const ConstArray<Scalar>& x, const Array<Scalar>& y) const {
  multiply_both_blocks(x, y, nullptr);
}

template <class Scalar>
void OrderedMatrix<Scalar>::apply_with_dot(const ConstArray<Scalar>& x, const Array<Scalar>& y,
                                           const ConstArray<Scalar>& with,
                                           const Array<Wide<Scalar>>& dot) const {
  multiply_both_blocks(x, y, with.data());
  const Wide<Scalar>* const partial_sums = partial_sums_.data();
  sum_into(
      this->exec(), "polychrome::ordered_matrix::add_partial_sums", length(partial_sums_),
      KOKKOS_LAMBDA(Index i) { return partial_sums[i]; }, dot);
}

template <class Scalar>
std::size_t OrderedMatrix<Scalar>::bytes() const {
  return own_.bytes() + external_.bytes() +
         bytes_of(this->positions(), external_positions_, partial_sums_);
}

template <class Scalar>
double OrderedMatrix<Scalar>::traffic() const {
  // The vectors are the diagonal, x and y.
  return own_.lower.entry_bytes() + own_.upper.entry_bytes() + external_.entry_bytes() +
         3 * this->vector_traffic();
}

#define POLYCHROME_INSTANTIATE(Scalar) template class OrderedMatrix<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
