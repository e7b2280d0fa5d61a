// A distributed matrix in the order and format that the solvers work in.
#pragma once

#include <polychrome/linalg/matrix.hpp>
#include <polychrome/sparse/spmv.hpp>

namespace polychrome {

/// Its operations take ordered vectors, which come from make_vector() or to_ordered(). They hold
/// each row's value at the row's position, and zeros elsewhere. Copies share storage.
template <class Scalar>
class OrderedMatrix {
 public:
  /// Collective. `ordering` was made from matrix.own().graph(). Keeps no reference to the entries.
  OrderedMatrix(const Matrix<Scalar>& matrix, const Ordering& ordering);

  const Execution& exec() const { return exec_; }
  const Communicator& comm() const { return comm_; }
  Index rows() const { return length(positions_); }
  GlobalIndex first_row() const { return first_row_; }
  const ConstArray<Index>& positions() const { return positions_; }

  /// An ordered vector of zeros.
  Array<Scalar> make_vector() const;
  Array<Scalar> to_ordered(const ConstArray<Scalar>& natural) const;
  Array<Scalar> to_natural(const ConstArray<Scalar>& ordered) const;
  /// Throws unless `vector` has the length of an ordered vector.
  void check_ordered(const ConstArray<Scalar>& vector) const;
  /// The same for two vectors, which must also be apart in memory.
  void check_apart(const ConstArray<Scalar>& input, const ConstArray<Scalar>& output) const;

  /// The diagonal, in natural order.
  Array<Scalar> copy_diagonal() const;
  /// Replaces it, here and in every preconditioner that was made from this matrix.
  void replace_diagonal(const ConstArray<Scalar>& natural) const;

  /// y = A x. Collective; the halo travels while the own columns are multiplied.
  void apply(const ConstArray<Scalar>& x, const Array<Scalar>& y) const;
  /// The same, and leaves this rank's share of x . y in dot(0).
  void apply_with_dot(const ConstArray<Scalar>& x, const Array<Scalar>& y,
                      const Array<Scalar>& dot) const;

  /// The parts, for operations that overlap their own work with the halo exchange.
  const SplitMatrix<Scalar>& own() const { return own_; }
  const SlicedEll<Scalar>& external() const { return external_; }
  /// The position of each padded row of external(), or no_index.
  const ConstArray<Index>& external_positions() const { return external_positions_; }
  const HaloExchange<Scalar>& halo() const { return halo_; }

  /// The memory held.
  std::size_t bytes() const;
  /// The bytes that one pass over a vector must move.
  double vector_traffic() const { return static_cast<double>(rows()) * sizeof(Scalar); }
  /// The bytes that apply() must move.
  double traffic() const;

 private:
  void multiply_both_blocks(const ConstArray<Scalar>& x, const Array<Scalar>& y,
                            const Scalar* dot_with) const;

  Execution exec_;
  Communicator comm_;
  GlobalIndex first_row_;
  ConstArray<Index> positions_;
  SplitMatrix<Scalar> own_;
  SlicedEll<Scalar> external_;
  ConstArray<Index> external_positions_;
  HaloExchange<Scalar> halo_;
  Array<Scalar> partial_sums_;
};

}  // namespace polychrome
