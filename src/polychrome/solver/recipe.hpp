// What methods are made from.
#pragma once

#include <memory>
#include <vector>

#include <polychrome/krylov/method.hpp>
#include <polychrome/linalg/ordered_matrix.hpp>
#include <polychrome/linalg/sell_operator.hpp>
#include <polychrome/solver/methods.hpp>
#include <polychrome/solver/plan.hpp>
#include <polychrome/solver/system.hpp>

namespace polychrome {

/// A matrix as an operator. `product` is also one of the other two, unless it is the caller's.
template <class Scalar>
struct StoredMatrix {
  SharedOperator<Scalar> product = nullptr;
  std::shared_ptr<SellOperator<Scalar>> sell = nullptr;
  std::shared_ptr<OrderedMatrix<Scalar>> triangles = nullptr;

  bool serves(Storage storage) const {
    if (storage == Storage::sell) return sell != nullptr;
    return storage == Storage::triangles ? triangles != nullptr : product != nullptr;
  }
};

/// Collective. In a form that serves the preconditioner.
template <class Scalar>
StoredMatrix<Scalar> store_for(Preconditioning preconditioner, const Matrix<Scalar>& matrix,
                               const Options& options);

template <class Scalar>
struct Recipe {
  /// Null only for a preconditioner that needs no entries.
  const Matrix<Scalar>* matrix;
  /// Serves the preconditioner's Storage. Under Storage::any it may be empty.
  const StoredMatrix<Scalar>& stored;
  const VectorSpace<Scalar>& space;
  const Options& options;
  const Stage& stage;
  const Hints<Scalar>& hints;
  /// The rows that a factorisation must hold, for the matrix not to be singular. They outlive it.
  const std::vector<Index>& held_rows;
};

/// Collective. Null for Preconditioning::none.
template <class Scalar>
SharedOperator<Scalar> make_preconditioner(const Recipe<Scalar>& recipe);

/// Collective.
template <class Scalar>
std::unique_ptr<KrylovMethod<Scalar>> make_krylov_method(Method method,
                                                         const SharedOperator<Scalar>& matrix,
                                                         const Options& options);

}  // namespace polychrome
