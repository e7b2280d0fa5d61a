#include <polychrome/linalg/linear_operator.hpp>
#include <polychrome/linalg/vector_ops.hpp>

namespace polychrome {

template <class Scalar>
void LinearOperator<Scalar>::apply_with_dot(const ConstArray<Scalar>& x, const Array<Scalar>& y,
                                            const ConstArray<Scalar>& with,
                                            const Array<Wide<Scalar>>& dot) const {
  apply(x, y);
  VectorOps<Scalar>{this->exec(), this->comm()}.dot_share(with, y, dot);
}

template <class Scalar>
void LinearOperator<Scalar>::apply_to_block(const ConstBlock<Scalar>& x, const Block<Scalar>& y,
                                            const ConstBlock<Scalar>& with,
                                            const Block<Wide<Scalar>>& dots) const {
  for (int j = 0; j < x.count; ++j) {
    if (with.count > 0) {
      apply_with_dot(x[j], y[j], with[j], dots[j]);
    } else {
      apply(x[j], y[j]);
    }
  }
}

#define POLYCHROME_INSTANTIATE(Scalar) template class LinearOperator<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
