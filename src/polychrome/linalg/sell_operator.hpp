// A square matrix in SELL-C-σ, the fastest form for one that is only multiplied, never swept.
#pragma once

#include <polychrome/linalg/linear_operator.hpp>
#include <polychrome/linalg/product.hpp>

namespace polychrome {

template <class Scalar>
class SellOperator final : public LinearOperator<Scalar> {
 public:
  /// Collective. The rows are stored in `visit_order`, if there is one.
  SellOperator(const Matrix<Scalar>& matrix, const VectorSpace<Scalar>& vectors,
               const ConstArray<Index>& visit_order = {})
      : LinearOperator<Scalar>(vectors), product_(matrix, vectors, vectors, visit_order) {}

  void apply(const ConstArray<Scalar>& x, const Array<Scalar>& y) const override {
    product_.apply(x, y);
  }
  void apply_with_dot(const ConstArray<Scalar>& x, const Array<Scalar>& y,
                      const ConstArray<Scalar>& with,
                      const Array<Wide<Scalar>>& dot) const override {
    apply_to_block(x, y, with, dot);
  }
  bool takes_blocks() const override { return true; }
  void reserve_columns(int count) const override { product_.reserve_columns(count); }
  void apply_to_block(const ConstBlock<Scalar>& x, const Block<Scalar>& y,
                      const ConstBlock<Scalar>& with,
                      const Block<Wide<Scalar>>& dots) const override {
    product_.apply_to_block(x, y, with, dots);
  }
  void update_values(const Matrix<Scalar>& matrix) override { product_.update_values(matrix); }
  bool is_capturable() const override { return this->comm().size() == 1; }

  const SellPattern& own_pattern() const { return product_.own_pattern(); }

 private:
  Product<Scalar> product_;
};

/// Collective. On vectors in the order that suits its products.
template <class Scalar>
std::shared_ptr<SellOperator<Scalar>> make_product_operator(const Matrix<Scalar>& matrix);

}  // namespace polychrome
