// What is known of a singular matrix's null space, and of the range that goes with it.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include <polychrome/linalg/subspace.hpp>

namespace polychrome {

/// Every call but the getters is collective. Vectors are in natural order.
template <class Scalar>
class NullSpace {
 public:
  using Vectors = std::vector<ConstArray<Scalar>>;
  /// Adds to w a y with A^H y = -A^H w, and says whether it found one. `size` is |D^-1 w|.
  using AdjointSolve = std::function<bool(const Array<Scalar>& w, double size)>;

  NullSpace(const Execution& exec, const RowPartition& partition);

  /// Checks and copies the caller's vectors, in place of any earlier ones. Call find() next.
  void declare(const Vectors& right, const Vectors& left);
  /// For new values: the floating components, a constant on the multipliers of a saddle point, and
  /// the declared vectors.
  void find(const Matrix<Scalar>& matrix, const RowSurvey<Scalar>& survey,
            const std::function<bool()>& is_hermitian);
  /// For an operator with no entries, whose two null spaces are the same unless both are declared.
  void find();
  /// Finds the left null vectors, which only an inconsistent b needs, from the right ones.
  void find_left(const ConstArray<Real<Scalar>>& row_weights, const AdjointSolve& solve);

  /// Of A, or null if there is none.
  const Subspace<Scalar>* right() const { return right_ ? &*right_ : nullptr; }
  /// Of A^H: all that is orthogonal to the range. Null if there is none, or it is not known.
  const Subspace<Scalar>* left() const {
    return is_left_same_ ? right() : left_ ? &*left_ : nullptr;
  }
  bool may_find_left() const { return right_ && left() == nullptr && !has_sought_left_; }
  /// One row of each floating component.
  std::vector<Index> held_rows() const {
    return right_ ? right_->components().first_rows : std::vector<Index>();
  }
  const Vectors& declared() const { return declared_right_; }

 private:
  void span(FloatingComponents components, bool is_hermitian, const Vectors& found = {});
  Array<Scalar> copy_of(const ConstArray<Scalar>& vector) const;

  VectorOps<Scalar> ops_;
  Index rows_;
  Vectors declared_right_;
  Vectors declared_left_;
  std::optional<Subspace<Scalar>> right_;
  std::optional<Subspace<Scalar>> left_;
  bool is_left_same_ = false;
  bool has_sought_left_ = false;
};

}  // namespace polychrome
