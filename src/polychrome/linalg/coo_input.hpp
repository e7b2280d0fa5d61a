// Matrices from entries in any order, in device memory.
#pragma once

#include <polychrome/linalg/matrix.hpp>

namespace polychrome {

/// Collective. From the entries of this rank's `rows` rows, with global rows and columns. Repeated
/// entries add up. The matrix may share `columns` and `values`. Unless the rows come in ascending
/// order, a rank can give at most 2^31 - 2 entries.
template <class Scalar>
Matrix<Scalar> matrix_from_coo(const Communicator& comm, Index rows, const IndexArray& row_indices,
                               const IndexArray& columns, const ConstArray<Scalar>& values,
                               const Execution& exec = {}, const MatrixForm& form = {});

/// Throws on this rank for a negative count or a bad base.
void check_counts(Index rows, Offset entries, int base);
/// Collective. The number of this rank's first row, counted from 0, once the arguments are checked.
GlobalIndex checked_first_row(const Communicator& comm, Index rows, int base);

}  // namespace polychrome
