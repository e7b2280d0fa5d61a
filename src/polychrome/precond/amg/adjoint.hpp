// The conjugate transpose of a rank's rows of the prolongation, without their zeros.
#pragma once

#include <polychrome/backend/device.hpp>
#include <polychrome/linalg/local_transpose.hpp>
#include <polychrome/sparse/spgemm/triple_product.hpp>

namespace polychrome::amg {

template <class Value>
static Csr<Value> adjoint_of(const Execution& exec, const EvenRows<Value>& even, Index rows,
                             Index column_count) {
  const char* const label = "polychrome::amg::adjoint";
  const int width = even.width;
  const Index* const columns = even.columns.data();
  const Value* const values = even.values.data();
#if POLYCHROME_GPU
  const auto offsets = tabulate<Offset>(
      exec, label, rows + 1, KOKKOS_LAMBDA(Index row) { return Offset{row} * width; });
  const auto used = tabulate<Index>(
      exec, label, rows * width,
      KOKKOS_LAMBDA(Index k) { return values[k] != Value{0} ? columns[k] : Index{no_index}; });
  const Transposed turned = transpose(exec, {offsets, used}, column_count);
  const auto sources = turned.sources;
  return {turned.graph.offsets, turned.graph.columns,
          tabulate<Value>(
              exec, label, length(sources),
              KOKKOS_LAMBDA(Index k) { return conjugate(values[sources(k)]); })};
#else
  // Each thread looks through all the rows for a range of columns, and so needs no atomics and no
  // sort, which take a CPU far longer.
  const Index threads = host_thread_count();
  const auto for_each_entry = [&](const auto& visit) {
    for_each(exec, label, threads, [=](Index thread) {
      const auto low = static_cast<Index>(Offset{column_count} * thread / threads);
      const auto high = static_cast<Index>(Offset{column_count} * (thread + 1) / threads);
      for (Index row = 0, k = 0; row < rows; ++row) {
        for (int i = 0; i < width; ++i, ++k) {
          if (columns[k] >= low && columns[k] < high && values[k] != Value{0}) visit(row, k);
        }
      }
    });
  };
  const auto counts = allocate_filled(exec, label, column_count, 0);
  Index* const next = counts.data();
  for_each_entry([=](Index /*row*/, Index k) { ++next[columns[k]]; });
  const auto offsets = offsets_of<Offset>(exec, label, column_count, counts);
  for_each(exec, label, column_count, [=](Index i) { next[i] = static_cast<Index>(offsets(i)); });
  const auto turned_columns = allocate<Index>(label, offsets(column_count));
  const auto turned_values = allocate<Value>(label, offsets(column_count));
  for_each_entry([=](Index row, Index k) {
    const Index place = next[columns[k]]++;
    turned_columns(place) = row;
    turned_values(place) = conjugate(values[k]);
  });
  return {offsets, turned_columns, turned_values};
#endif
}

}  // namespace polychrome::amg
