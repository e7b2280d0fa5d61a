// An approximate inverse of S = C - B F^-1 G, from the blocks alone.
//
// Let D be the diagonal of F, L = B D^-1 G, and theta the least eigenvalue of D^-1 F. The inverse
// has a term for each part of F:
//
//   viscosity, which rules rough modes    (1 - theta) diag(C - kappa L)^-1, for a mass matrix
//   a time step, drag, or a long channel  X^-1, with X = C - L / theta
//   convection                            -X^-1 skew(B D^-1 F D^-1 G) X^-1 / theta^2
//
// The first two are the sum of Cahouet and Chabard (1988). The third is the least-squares
// commutator of Elman, Howle, Shadid, Shuttleworth and Tuminaro (2006), for the skew part of F
// alone.
//
// One pinned pressure leaves S nearly singular, so a last term, 1 1^H / (1^H S 1), corrects the
// mean.
#pragma once

#include <optional>

#include <polychrome/linalg/linear_operator.hpp>
#include <polychrome/linalg/matrix_product.hpp>
#include <polychrome/linalg/product.hpp>

namespace polychrome {

template <class Scalar>
struct SaddleBlocks {
  Matrix<Scalar> f;
  Matrix<Scalar> g;
  Matrix<Scalar> b;
  Matrix<Scalar> c;
};

/// Every call is collective. Vectors are ordered ones, in natural order.
template <class Scalar>
class SchurComplement {
 public:
  /// A multiple of `given`, if there is one, stands for all three terms. If `is_definite`, the
  /// inverse has the sign of F, and no convection. Call take_values() next.
  SchurComplement(const SaddleBlocks<Scalar>& blocks, const std::optional<Matrix<Scalar>>& given,
                  InverseMaker<Scalar> make_inverse, bool is_definite);

  /// `gradient` multiplies by G.
  void take_values(const SaddleBlocks<Scalar>& blocks, const LinearOperator<Scalar>& primal_inverse,
                   const Product<Scalar>& gradient);
  /// Queues z = S^-1 r.
  void invert(const ConstArray<Scalar>& r, const Array<Scalar>& z) const;
  bool is_capturable() const { return inverse_->is_capturable(); }

 private:
  Matrix<Scalar> find_smooth_part(const SaddleBlocks<Scalar>& blocks,
                                  const ConstArray<Scalar>& reciprocals, double theta);

  VectorSpace<Scalar> space_;
  std::optional<Matrix<Scalar>> given_;
  InverseMaker<Scalar> make_inverse_;
  bool is_definite_;

  /// Form B W, B F and B F W, where W has the pattern of G.
  std::optional<MatrixProduct> laplacian_;
  std::optional<MatrixProduct> left_commutator_;
  std::optional<MatrixProduct> commutator_;

  /// Of X, or of the caller's matrix.
  SharedOperator<Scalar> inverse_;
  Real<Scalar> factor_ = 1;
  /// The first term's diagonal.
  Array<Scalar> rough_;
  /// K and K^H, with K - K^H as the middle of the third term. Empty if that is negligible.
  std::vector<Product<Scalar>> convection_;
  /// 1 / (1^H S 1), or 0 if S is singular.
  double of_mean_ = 0;
  Array<Wide<Scalar>> total_;
  Array<Scalar> work_;
};

}  // namespace polychrome
