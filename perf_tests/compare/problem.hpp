// A System in the forms that the libraries are given.
#pragma once

#include <tuple>

#include "common/system.hpp"
#include "library_under_test.hpp"

namespace polychrome::bench {

inline SparseArrays make_slices(const System& system, int height) {
  const Csr<double> csr = system.csr;
  const Index rows = csr.rows();
  const Index slices = divide_up(rows, height);
  const auto starts = offsets_of<Offset>(
      system.exec, "compare::slice_starts", slices, KOKKOS_LAMBDA(Index slice) {
        Offset width = 0;
        for (Index row = slice * height; row < rows && row < (slice + 1) * height; ++row) {
          const Offset count = csr.offsets(row + 1) - csr.offsets(row);
          if (count > width) width = count;
        }
        return width * height;
      });
  const Offset padded = read_element(system.exec, starts, slices);
  if (padded > std::min(most_entries, 8 * csr.entries())) {
    throw Error(message("padding makes ", padded, " entries"));
  }
  const auto offsets = narrowed<Offset>(system.exec, starts);
  const auto columns = allocate_filled<Index>(system.exec, "compare::slice_columns", padded, -1);
  const auto values = allocate_filled(system.exec, "compare::slice_values", padded, 0.0);
  for_each(
      system.exec, "compare::fill_slices", rows, KOKKOS_LAMBDA(Index row) {
        Offset place = starts(row / height) + row % height;
        for (Offset k = csr.offsets(row); k < csr.offsets(row + 1); ++k, place += height) {
          columns(place) = csr.columns(k);
          values(place) = csr.values(k);
        }
      });
  system.exec.fence();
  using Owner = std::tuple<Array<Index>, Array<Index>, Array<double>>;
  return {static_cast<int>(padded), offsets.data(), columns.data(), values.data(),
          std::make_shared<Owner>(offsets, columns, values)};
}

inline RowList list_rows(const System& system) {
  const auto first = static_cast<Index>(system.partition.first_row());
  const auto offsets = system.narrow_offsets;
  const auto numbers = tabulate<Index>(
      system.exec, "compare::row_numbers", system.csr.rows(),
      KOKKOS_LAMBDA(Index row) { return first + row; });
  const auto lengths = tabulate<Index>(
      system.exec, "compare::row_lengths", system.csr.rows(),
      KOKKOS_LAMBDA(Index row) { return offsets(row + 1) - offsets(row); });
  system.exec.fence();
  using Owner = std::tuple<Array<Index>, Array<Index>>;
  return {numbers.data(), lengths.data(), std::make_shared<Owner>(numbers, lengths)};
}

inline Problem make_problem(const System& system, const ConstArray<double>& input,
                            const Array<double>& output) {
  const auto offsets = system.narrow_offsets;
  return {system.csr.rows(),
          static_cast<int>(system.partition.global_rows()),
          static_cast<int>(system.partition.first_row()),
          max_of(
              system.exec, "compare::longest_row", system.csr.rows(), 0,
              KOKKOS_LAMBDA(Index row) { return offsets(row + 1) - offsets(row); }),
          system.block_size,
          system.is_symmetric,
          system.has_symmetric_pattern,
          {static_cast<int>(system.csr.entries()), offsets.data(), system.csr.columns.data(),
           system.csr.values.data()},
          input.data(),
          output.data(),
          [&system](int height) { return make_slices(system, height); },
          [&system] { return list_rows(system); }};
}

}  // namespace polychrome::bench
