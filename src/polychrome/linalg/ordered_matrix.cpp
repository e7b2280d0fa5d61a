#include <polychrome/linalg/ordered_matrix.hpp>

namespace polychrome {
namespace {

template <class Scalar>
Ordering order_own_rows(const Matrix<Scalar>& matrix, RowOrder order) {
  Ordering ordering;
  matrix.comm().all_or_none([&] {
    if (!matrix.is_square()) throw Error("Only a square matrix can be ordered for sweeps.");
    ordering = order_rows(matrix.exec(), matrix.own().graph(), order,
                          matrix.partition().global_rows() - matrix.rows());
  });
  return ordering;
}

}  // namespace

template <class Scalar>
OrderedMatrix<Scalar>::OrderedMatrix(const Matrix<Scalar>& matrix, const Ordering& ordering,
                                     const SweepSettings& settings)
    : LinearOperator<Scalar>(
          {matrix.exec(), matrix.partition(), ordering.positions, length(ordering.rows)}),
      base_(matrix.base()) {
  matrix.comm().all_or_none([&] {
    if (length(ordering.positions) != matrix.rows()) {
      throw Error(message("The ordering has ", length(ordering.positions), " rows, the matrix ",
                          matrix.rows(), "."));
    }
    own_ = split_matrix(matrix.exec(), matrix.own(), ordering, settings);
    external_ = {matrix, ordering.positions, ordering.positions};
    partial_sums_ = allocate<Wide<Scalar>>(
        "polychrome::ordered_matrix::partial_sums",
        partial_sum_count(own_.positions()) + partial_sum_count(external().pattern));
  });
}

template <class Scalar>
OrderedMatrix<Scalar>::OrderedMatrix(const Matrix<Scalar>& matrix, RowOrder order,
                                     const SweepSettings& settings)
    : OrderedMatrix(matrix, order_own_rows(matrix, order), settings) {}

template <class Scalar>
void OrderedMatrix<Scalar>::update_values(const Matrix<Scalar>& matrix) {
  refill(this->exec(), matrix.own(), own_);
  external_.update_values(matrix);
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
void OrderedMatrix<Scalar>::check_diagonal(const char* needed_by) const {
  const auto positions = this->positions();
  const auto diagonal = own_.diagonal;
  const Index bad_row = find_first(
      this->exec(), "polychrome::ordered_matrix::check_diagonal", this->rows(),
      KOKKOS_LAMBDA(Index row) { return diagonal(positions(row)) == Scalar{0}; });
  if (bad_row == no_index) return;
  throw Error(message(needed_by, " divides by the diagonal, but that of global row ",
                      row_name(bad_row), " is zero or missing."));
}

template <class Scalar>
void OrderedMatrix<Scalar>::multiply_both_blocks(const ConstArray<Scalar>& x,
                                                 const Array<Scalar>& y,
                                                 const Scalar* dot_with) const {
  this->check_apart(x, y);
  Wide<Scalar>* const own_sums = partial_sums_.data();
  halo().start(this->exec(), x);
  multiply(this->exec(), own_, x, y, {dot_with, own_sums});
  external_.finish(this->exec(), Scalar{1}, y,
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
  add_partial_sums(this->exec(), partial_sums_, dot);
}

template <class Scalar>
std::size_t OrderedMatrix<Scalar>::bytes() const {
  return own_.bytes() + external().bytes() + bytes_of(partial_sums_);
}

template <class Scalar>
double OrderedMatrix<Scalar>::traffic_of(const Triangle& triangle, std::size_t value_bytes) const {
  const auto first_slice =
      static_cast<Index>(triangle.slice_offsets.data() - own_.lower.slice_offsets.data());
  return static_cast<double>(count_entries(this->exec(), triangle) * value_bytes +
                             column_bytes(this->exec(), triangle, first_slice, own_.narrow));
}

template <class Scalar>
double OrderedMatrix<Scalar>::traffic() const {
  // The vectors are the diagonal, x and y.
  return traffic_of(own_.lower) + traffic_of(own_.upper) + external().entry_bytes() +
         3 * this->vector_traffic();
}

#define POLYCHROME_INSTANTIATE(Scalar) template class OrderedMatrix<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
