// Matrices from arrays in host memory, which are copied to the device.
#pragma once

#include <optional>

#include <polychrome/linalg/matrix.hpp>

namespace polychrome {

/// This rank's rows. Columns are global, in any order, and repeated entries add up.
/// Integer is std::int32_t or std::int64_t.
template <class Scalar, class Integer>
struct HostCsrArrays {
  Index rows = 0;
  const Integer* row_offsets = nullptr;
  const Integer* columns = nullptr;
  const Scalar* values = nullptr;
  /// 0 or 1: the first offset, row and column.
  int base = 0;
  /// This rank's share of the columns, if it is not that of the rows.
  std::optional<Index> own_columns = std::nullopt;
};

/// Entries of this rank's rows, in any order. Rows and columns are global.
template <class Scalar, class Integer>
struct HostCooArrays {
  Index rows = 0;
  Offset entries = 0;
  const Integer* row_indices = nullptr;
  const Integer* columns = nullptr;
  const Scalar* values = nullptr;
  int base = 0;
  std::optional<Index> own_columns = std::nullopt;
};

/// Collective.
template <class Scalar, class Integer>
Matrix<Scalar> matrix_from_host(const Communicator& comm,
                                const HostCsrArrays<Scalar, Integer>& arrays,
                                const Execution& exec = {});
template <class Scalar, class Integer>
Matrix<Scalar> matrix_from_host(const Communicator& comm,
                                const HostCooArrays<Scalar, Integer>& arrays,
                                const Execution& exec = {});

}  // namespace polychrome
