// A matrix's entries in host memory and double precision, as the files and the factors hold them.
#pragma once

#include <complex>
#include <type_traits>

#include <polychrome/io/host_matrix.hpp>
#include <polychrome/linalg/pattern.hpp>

namespace polychrome {

template <class Scalar>
using HostValue = std::conditional_t<is_complex<Scalar>, io::Complex, double>;

template <class Scalar>
HostValue<Scalar> to_host_value(const Scalar& value) {
  if constexpr (is_complex<Scalar>) {
    return {value.real(), value.imag()};
  } else {
    return value;
  }
}

enum class HostRows {
  /// The entries in this rank's own columns, numbered from its first row.
  diagonal_block,
  /// All of this rank's entries, with global numbers, which must fit an Index.
  whole
};

/// Of a square matrix. Does not communicate.
template <class Scalar>
io::HostCoo<HostValue<Scalar>> host_entries(const Matrix<Scalar>& matrix, HostRows kind) {
  const Execution& exec = matrix.exec();
  const auto first =
      static_cast<Index>(kind == HostRows::whole ? matrix.partition().first_row() : 0);
  io::HostCoo<HostValue<Scalar>> entries;
  const auto add = [&](const Csr<Scalar>& block, const auto& row_of, const auto& column_of) {
    const auto offsets = to_host(exec, block.offsets);
    const auto columns = to_host(exec, block.columns);
    const auto values = to_host(exec, block.values);
    for (Index row = 0; row < block.rows(); ++row) {
      for (Offset entry = offsets[row]; entry < offsets[row + 1]; ++entry) {
        if (columns[entry] == no_index) continue;
        entries.add(first + row_of(row), column_of(columns[entry]), to_host_value(values[entry]));
      }
    }
  };
  add(matrix.own(), [](Index row) { return row; }, [&](Index column) { return first + column; });
  if (kind == HostRows::diagonal_block) return entries;
  const auto rows = to_host(exec, matrix.external().rows);
  const auto slot_rows = to_host(exec, matrix.halo().slot_rows);
  add(
      matrix.external().entries, [&](Index row) { return rows[row]; },
      [&](Index slot) { return static_cast<Index>(slot_rows[slot]); });
  return entries;
}

/// Collective. Every rank's entries on rank 0, and none on the others.
template <class Value>
io::HostCoo<Value> gather_on_first(const Communicator& comm, io::HostCoo<Value> entries) {
  if (comm.size() == 1) return entries;
  return {comm.gather(entries.rows), comm.gather(entries.columns), comm.gather(entries.values)};
}

}  // namespace polychrome
