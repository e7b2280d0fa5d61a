// Whether a matrix's values make natural order worth the parallelism that it gives up.
#pragma once

#include <polychrome/graph/row_order.hpp>
#include <polychrome/linalg/pattern.hpp>

namespace polychrome {

/// Collective. For ILU0 and IC0 if `is_factored`, and otherwise for Gauss-Seidel. The answer rests
/// on a sample of the whole matrix, and not on the ranks' shares of it.
bool natural_order_pays(const Pattern& pattern, const ValueReader& own_values,
                        const ValueReader& external_values, bool is_factored);

/// Collective. `asked`, unless that is automatic and natural order pays.
template <class Scalar>
RowOrder choose_order(const Matrix<Scalar>& matrix, RowOrder asked, bool is_factored) {
  const bool pays = asked == RowOrder::automatic &&
                    natural_order_pays(*matrix.pattern(), ValueReader(matrix.own().values),
                                       ValueReader(matrix.external().entries.values), is_factored);
  return pays ? RowOrder::natural : asked;
}

}  // namespace polychrome
