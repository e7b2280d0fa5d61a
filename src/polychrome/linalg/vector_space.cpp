#include <polychrome/backend/tuning.hpp>
#include <polychrome/linalg/vector_space.hpp>
#include <polychrome/parallel/loops.hpp>

namespace polychrome {

template <class Scalar>
VectorSpace<Scalar>::VectorSpace(const Execution& exec, const RowPartition& partition)
    : VectorSpace(exec, partition, {}, whole_slices(partition.own_rows())) {}

template <class Scalar>
VectorSpace<Scalar>::VectorSpace(const Execution& exec, const RowPartition& partition,
                                 const ConstArray<Index>& positions, Index size)
    : exec_(exec),
      comm_(partition.comm()),
      first_row_(partition.first_row()),
      rows_(partition.own_rows()),
      positions_(positions),
      size_(size) {}

template <class Scalar>
bool VectorSpace<Scalar>::has_layout_of(const VectorSpace& other) const {
  return rows_ == other.rows_ && size_ == other.size_ &&
         length(positions_) == length(other.positions_) &&
         (length(positions_) == 0 || positions_.data() == other.positions_.data());
}

template <class Scalar>
Array<Scalar> VectorSpace<Scalar>::make_vector() const {
  return allocate_filled(exec_, "polychrome::space::vector", size_ + 1, Scalar{0});
}

template <class Scalar>
Array<Scalar> VectorSpace<Scalar>::to_ordered(const ConstArray<Scalar>& natural) const {
  auto ordered = make_vector();
  to_ordered(natural, ordered);
  return ordered;
}

template <class Scalar>
Array<Scalar> VectorSpace<Scalar>::to_natural(const ConstArray<Scalar>& ordered) const {
  auto natural = allocate<Scalar>("polychrome::space::natural", rows_);
  to_natural(ordered, natural);
  return natural;
}

template <class Scalar>
void VectorSpace<Scalar>::to_ordered(const ConstArray<Scalar>& natural,
                                     const Array<Scalar>& ordered) const {
  check_natural(natural);
  check_ordered(ordered);
  const IndexMap position(positions_);
  for_each(
      exec_, "polychrome::space::to_ordered", rows_,
      KOKKOS_LAMBDA(Index row) { ordered(position(row)) = natural(row); });
}

template <class Scalar>
void VectorSpace<Scalar>::to_natural(const ConstArray<Scalar>& ordered,
                                     const Array<Scalar>& natural) const {
  check_natural(natural);
  check_ordered(ordered);
  const IndexMap position(positions_);
  for_each(
      exec_, "polychrome::space::to_natural", rows_,
      KOKKOS_LAMBDA(Index row) { natural(row) = ordered(position(row)); });
}

template <class Scalar>
void VectorSpace<Scalar>::copy_to(const VectorSpace& other, const ConstArray<Scalar>& ordered,
                                  const Array<Scalar>& of_other) const {
  check_ordered(ordered);
  other.check_ordered(of_other);
  const IndexMap from(positions_);
  const IndexMap to(other.positions_);
  for_each(
      exec_, "polychrome::space::copy_to", rows_,
      KOKKOS_LAMBDA(Index row) { of_other(to(row)) = ordered(from(row)); });
}

template <class Scalar>
void VectorSpace<Scalar>::check_natural(const ConstArray<Scalar>& vector) const {
  if (vector.extent(0) == static_cast<std::size_t>(rows_)) return;
  throw Error(message("The vector has ", vector.extent(0), " elements, but this rank has ", rows_,
                      " rows."));
}

template <class Scalar>
void VectorSpace<Scalar>::check_ordered(const ConstArray<Scalar>& vector) const {
  if (length(vector) == size_ + 1) return;
  throw Error(message("The vector has ", length(vector), " elements, but this matrix's ordered ",
                      "vectors have ", size_ + 1, ". Use to_ordered()."));
}

template <class Scalar>
void VectorSpace<Scalar>::check_apart(const ConstArray<Scalar>& input,
                                      const ConstArray<Scalar>& output) const {
  check_ordered(input);
  check_ordered(output);
  if (input.data() == output.data()) throw Error("The output vector is also an input.");
}

#define POLYCHROME_INSTANTIATE(Scalar) template class VectorSpace<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
