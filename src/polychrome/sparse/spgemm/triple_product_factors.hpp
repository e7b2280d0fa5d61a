// The factors of a TripleProduct, as its kernel holds them.
#pragma once

#include <polychrome/sparse/spgemm/triple_product.hpp>

namespace polychrome::triple {

template <class Value>
struct CsrPointers {
  explicit CsrPointers(const Csr<Value>& rows)
      : offsets(rows.offsets.data()),
        columns(rows.columns.data()),
        values(rows.values.data()),
        entries(rows.entries()) {}

  const Offset* offsets;
  const Index* columns;
  const Value* values;
  Offset entries;
};

template <class Scalar>
struct Factors {
  CsrPointers<Single<Scalar>> left;
  CsrPointers<Scalar> middle;
  const Index* right_columns;
  const Single<Scalar>* right_values;
  int width;
  /// On a GPU, for each row of the middle factor, a bound on what it adds to any sum.
  const double* bounds;
};

}  // namespace polychrome::triple
