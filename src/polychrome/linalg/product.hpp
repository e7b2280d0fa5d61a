// Products of a distributed matrix, square or not, with vectors (SpMV).
#pragma once

#include <memory>

#include <polychrome/linalg/matrix.hpp>

namespace polychrome {

struct SellPattern;
template <class T>
struct Block;

/// Holds its own copy of the entries, laid out for products alone. Copies share storage.
template <class Scalar>
class Product {
 public:
  /// Collective. For vectors in the caller's order.
  explicit Product(const Matrix<Scalar>& matrix);
  /// Collective. For ordered vectors: x belongs to `from`, and y to `to`. The rows are stored in
  /// `visit_order`, if there is one.
  Product(const Matrix<Scalar>& matrix, const VectorSpace<Scalar>& from,
          const VectorSpace<Scalar>& to, const ConstArray<Index>& visit_order = {});

  /// Queues y = alpha A x + beta y. Collective. With a zero beta, y is never read.
  void apply(const ConstArray<Scalar>& x, const Array<Scalar>& y, Scalar alpha = 1,
             Scalar beta = 0) const;

  /// As LinearOperator's, and only for ordered vectors.
  void reserve_columns(int count) const;
  void apply_to_block(const Block<const Scalar>& x, const Block<Scalar>& y,
                      const Block<const Scalar>& with, const Block<Wide<Scalar>>& dots) const;

  /// Collective. `matrix` has the pattern that this was made from.
  void update_values(const Matrix<Scalar>& matrix);

  /// The memory held.
  std::size_t bytes() const;
  /// The layout of the entries in this rank's own columns.
  const SellPattern& own_pattern() const;

 private:
  struct Parts;
  std::shared_ptr<Parts> parts_;
};

}  // namespace polychrome
