// The layout of the vectors that an operator takes and gives.
#pragma once

#include <polychrome/linalg/pattern.hpp>

namespace polychrome {

/// Ordered vectors hold each row's value at the row's position, and zeros elsewhere. They have
/// size() + 1 elements, and size() is a multiple of tuning::slice_width.
template <class Scalar>
class VectorSpace {
 public:
  /// The rows in natural order.
  VectorSpace(const Execution& exec, const RowPartition& partition);
  /// `positions` are distinct and below `size`. If there are none, the order is the natural one.
  VectorSpace(const Execution& exec, const RowPartition& partition,
              const ConstArray<Index>& positions, Index size);

  const Execution& exec() const { return exec_; }
  const Communicator& comm() const { return comm_; }
  Index rows() const { return rows_; }
  Index size() const { return size_; }
  GlobalIndex first_row() const { return first_row_; }
  /// Each row's position. Empty in natural order.
  const ConstArray<Index>& positions() const { return positions_; }

  /// Whether both have the same vectors on this rank. Two tables of positions count as different.
  bool has_layout_of(const VectorSpace& other) const;

  /// An ordered vector of zeros.
  Array<Scalar> make_vector() const;
  Array<Scalar> to_ordered(const ConstArray<Scalar>& natural) const;
  Array<Scalar> to_natural(const ConstArray<Scalar>& ordered) const;
  /// The same, into vectors that exist.
  void to_ordered(const ConstArray<Scalar>& natural, const Array<Scalar>& ordered) const;
  void to_natural(const ConstArray<Scalar>& ordered, const Array<Scalar>& natural) const;
  /// Queues a copy of an ordered vector into one of a space with the same rows.
  void copy_to(const VectorSpace& other, const ConstArray<Scalar>& ordered,
               const Array<Scalar>& of_other) const;

  /// Throws unless `vector` has the length of a natural vector, or of an ordered one.
  void check_natural(const ConstArray<Scalar>& vector) const;
  void check_ordered(const ConstArray<Scalar>& vector) const;
  /// Throws unless both are ordered vectors, apart in memory.
  void check_apart(const ConstArray<Scalar>& input, const ConstArray<Scalar>& output) const;

  /// The bytes that one pass over a vector must move.
  double vector_traffic() const { return static_cast<double>(rows()) * sizeof(Scalar); }

 private:
  Execution exec_;
  Communicator comm_;
  GlobalIndex first_row_;
  Index rows_;
  ConstArray<Index> positions_;
  Index size_;
};

}  // namespace polychrome
