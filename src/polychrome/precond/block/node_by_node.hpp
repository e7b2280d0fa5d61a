// Applies a preconditioner to a system renumbered node by node, with whole nodes on each rank.
#pragma once

#include <memory>

#include <polychrome/linalg/linear_operator.hpp>
#include <polychrome/precond/block/nodes.hpp>

namespace polychrome {

/// Collective. What `make` gives for such a matrix: for this very one, if it is such already.
template <class Scalar>
SharedOperator<Scalar> make_node_by_node(const Matrix<Scalar>& matrix,
                                         const VectorSpace<Scalar>& vectors, const Nodes& nodes,
                                         const InverseMaker<Scalar>& make);

}  // namespace polychrome
