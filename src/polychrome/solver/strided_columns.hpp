// The columns of the caller's rank-2 View as vectors: in place if they are contiguous, or copies.
#pragma once

#include <type_traits>
#include <vector>

#include <polychrome/parallel/loops.hpp>
#include <polychrome/solver/solver.hpp>

namespace polychrome {

/// Queues a copy of each element of `from` to `to`, which have the same shape.
template <class From, class To>
static void copy_columns(const Execution& exec, const Columns<From>& from, const Columns<To>& to) {
  for_each(
      exec, "polychrome::solver::copy_columns", static_cast<Index>(from.rows),
      KOKKOS_LAMBDA(Index i) {
        for (Offset j = 0; j < from.count; ++j) {
          to.data[i * to.row_stride + j * to.column_stride] =
              from.data[i * from.row_stride + j * from.column_stride];
        }
      });
}

template <class T>
using LeftView = Kokkos::View<T**, Kokkos::LayoutLeft, MemorySpace>;

template <class T>
bool is_contiguous(const Columns<T>& columns) {
  return columns.row_stride == 1 || columns.rows == 0 || columns.count == 0;
}

template <class T>
std::vector<Array<T>> as_vectors(const Execution& exec, const Columns<T>& given) {
  using Value = std::remove_const_t<T>;
  std::vector<Array<T>> vectors;
  if (is_contiguous(given)) {
    for (Offset j = 0; j < given.count; ++j)
      vectors.emplace_back(given.data + j * given.column_stride, given.rows);
    return vectors;
  }
  const auto copy = allocate<Value>("polychrome::solver::columns", given.rows * given.count);
  copy_columns(exec, given, Columns<Value>(LeftView<Value>(copy.data(), given.rows, given.count)));
  for (Offset j = 0; j < given.count; ++j)
    vectors.push_back(part(copy, j * given.rows, given.rows));
  return vectors;
}

/// `vectors` are as_vectors() of `given`. Waits.
template <class T>
void write_back(const Execution& exec, const std::vector<Array<T>>& vectors,
                const Columns<T>& given) {
  if (is_contiguous(given)) return;
  copy_columns(exec, Columns<T>(LeftView<T>(vectors.front().data(), given.rows, given.count)),
               given);
  exec.fence();
}

}  // namespace polychrome
