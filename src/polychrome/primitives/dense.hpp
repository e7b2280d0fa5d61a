// Dense matrices to CSR and CSC, and back. An element is zero if it equals 0: -0.0 is, NaN is not.
#pragma once

#include <memory>

#include <polychrome/primitives/arrays.hpp>

namespace polychrome::primitives {

struct DenseLayout {
  Offset rows = 0;
  Offset columns = 0;
  Order order = Order::row_major;
  /// The distance between rows if row-major, or else between columns. Gaps are never touched.
  Offset leading_dimension = 0;
};

/// How many elements lie from the first to the last, gaps included. Throws for a bad layout.
Offset span_of(const DenseLayout& layout);

/// `Value` is const for an input.
template <class Value>
struct DenseMatrix {
  DenseLayout layout;
  /// At least span_of(layout) of them.
  Array<Value> values;
};

/// A "line" is a row of a CSR matrix, or a column of a CSC one.
enum class Format { csr, csc };

/// A sparse matrix of the same size as a dense one. `Value` is const for an input.
template <class Value>
struct CompressedMatrix {
  using Span = std::conditional_t<std::is_const_v<Value>, ConstIndices, Indices>;

  Format format = Format::csr;
  /// One more than there are lines. A matrix with no lines may have none.
  Span offsets;
  /// As many as there are values.
  Span indices;
  Array<Value> values;
  int base = 0;
};

/// The counting step, which notes in about a bit an element where a dense matrix's nonzeros are.
class NonzeroMap {
 public:
  /// Writes the offsets of the sparse matrix. Waits for the device, and throws if their type cannot
  /// hold the count.
  template <class Scalar>
  NonzeroMap(const Execution& exec, const DenseMatrix<const Scalar>& dense, Format format,
             const Indices& offsets, int base = 0);

  Offset entries() const;

  /// Queues the filling step, on the same `exec`, into arrays of entries() elements. It reads only
  /// the places that were counted, of any matrix with that layout. Each line's indices ascend.
  template <class Scalar>
  void fill(const DenseMatrix<const Scalar>& dense, const Indices& indices,
            const Array<Scalar>& values) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

/// Both steps at once. Returns the number of nonzeros; if `sparse` has room for fewer, it gets the
/// first ones, and all the offsets. Waits for the device, and throws if their type cannot hold the
/// count.
template <class Scalar>
Offset dense_to_sparse(const Execution& exec, const DenseMatrix<const Scalar>& dense,
                       const CompressedMatrix<Scalar>& sparse);

/// Queues the same, with the count going to one element of device memory. It is -1 if it does not
/// fit that element's type, or that of the offsets.
template <class Scalar>
void dense_to_sparse(const Execution& exec, const DenseMatrix<const Scalar>& dense,
                     const CompressedMatrix<Scalar>& sparse, const Indices& count);

/// Queues the writing of every element of `dense`. A line's entries may come in any order, but
/// must not repeat. Bad offsets or indices are an error (see wait.hpp).
template <class Scalar>
void sparse_to_dense(const Execution& exec, const CompressedMatrix<const Scalar>& sparse,
                     const DenseMatrix<Scalar>& dense);

}  // namespace polychrome::primitives
