// A subspace to project out of vectors, such as a null space. Vectors are in natural order.
#pragma once

#include <vector>

#include <polychrome/linalg/floating_components.hpp>
#include <polychrome/linalg/vector_ops.hpp>

namespace polychrome {

/// Spanned by one vector for each floating component, and by any others. Every call but the
/// getters is collective.
template <class Scalar>
class Subspace {
 public:
  /// A component's vector is `shape` on its rows, or 1 if there is no shape, and zero elsewhere.
  Subspace(const VectorOps<Scalar>& ops, FloatingComponents components,
           const ConstArray<Scalar>& shape = {});

  /// Adds the part of `vector` that lies outside, unless that is only rounding.
  void add(const ConstArray<Scalar>& vector);
  /// Subtracts the orthogonal projection onto this. Allocates nothing.
  void remove_from(const Array<Scalar>& vector) const;

  bool is_empty() const { return !components_.exist && others_.empty(); }
  const FloatingComponents& components() const { return components_; }
  /// Orthonormal, and orthogonal to the components' vectors.
  const std::vector<Array<Scalar>>& others() const { return others_; }

 private:
  /// Finds the dot product of each component's vector with `vector`, or with itself.
  void find_dots(const Scalar* vector, const Array<Wide<Scalar>>& dots) const;

  VectorOps<Scalar> ops_;
  FloatingComponents components_;
  ConstArray<Scalar> shape_;
  Array<Wide<Scalar>> squares_;
  Array<Wide<Scalar>> dots_;
  Array<Wide<Scalar>> dots_of_pieces_;
  std::vector<Array<Scalar>> others_;
};

}  // namespace polychrome
