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

#define POLYCHROME_INSTANTIATE(Scalar) template class LinearOperator<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
