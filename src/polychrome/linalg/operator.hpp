// What a Krylov method needs of a matrix: vectors of the right shape, and products with them.
#pragma once

#include <polychrome/linalg/matrix.hpp>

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

  /// An ordered vector of zeros.
  Array<Scalar> make_vector() const;
  Array<Scalar> to_ordered(const ConstArray<Scalar>& natural) const;
  Array<Scalar> to_natural(const ConstArray<Scalar>& ordered) const;
  /// The same, into vectors that exist.
  void to_ordered(const ConstArray<Scalar>& natural, const Array<Scalar>& ordered) const;
  void to_natural(const ConstArray<Scalar>& ordered, const Array<Scalar>& natural) const;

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

/// A square matrix, or anything that acts as one, on the ordered vectors of its space.
template <class Scalar>
class Operator : public VectorSpace<Scalar> {
 public:
  using VectorSpace<Scalar>::VectorSpace;
  Operator(const Operator&) = default;
  Operator& operator=(const Operator&) = default;
  virtual ~Operator() = default;

  /// Queues y = A x. Collective. Never reads y.
  virtual void apply(const ConstArray<Scalar>& x, const Array<Scalar>& y) const = 0;

  /// The same, and leaves this rank's share of with . y in dot(0). `with` is the conjugated one.
  virtual void apply_with_dot(const ConstArray<Scalar>& x, const Array<Scalar>& y,
                              const ConstArray<Scalar>& with, const Array<Wide<Scalar>>& dot) const;

  /// Collective. `matrix` has the pattern that this was made from. The arrays stay where they are.
  virtual void update_values(const Matrix<Scalar>& /*matrix*/) {}

  /// Whether apply() only queues kernels, the same ones each time, so that a GraphCapture may
  /// record it.
  virtual bool is_capturable() const { return false; }
};

}  // namespace polychrome
