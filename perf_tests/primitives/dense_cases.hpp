// The cases that start from a seeded dense matrix or vector.
#pragma once

#include "matrix_cases.hpp"

namespace polychrome::bench {

/// A matrix whose elements are each stored with one probability.
struct RandomMatrix {
  Index rows;
  Index columns;
  double density;
  bool is_float;

  /// The element at a place of the row-major or the column-major order.
  KOKKOS_INLINE_FUNCTION double at(Index place, bool is_row_major) const {
    const Index number = is_row_major ? place : place % rows * columns + place / rows;
    return uniform_random(4, number) < density ? 0.5 + uniform_random(5, number) : 0;
  }
};

static inline Values dense_of(const RandomMatrix& matrix, bool is_row_major) {
  require_countable(1.0 * matrix.rows * matrix.columns);
  return tabulate_values(
      matrix.rows * matrix.columns, matrix.is_float,
      KOKKOS_LAMBDA(Index place) { return matrix.at(place, is_row_major); });
}

static inline Sparse sparse_of(const RandomMatrix& matrix, bool is_by_columns) {
  const Execution exec;
  const Values dense = dense_of(matrix, !is_by_columns);
  const Index width = is_by_columns ? matrix.rows : matrix.columns;
  const auto indices = indices_where(
      exec, "bench::stored", dense.size(), KOKKOS_LAMBDA(Index i) { return dense(i) != 0; });
  const Values values = permuted(dense, indices);
  const auto offsets = tabulate<Index>(
      exec, "bench::offsets", dense.size() / width + 1,
      KOKKOS_LAMBDA(Index line) { return count_below(indices, line * width); });
  for_each(
      exec, "bench::indices", length(indices), KOKKOS_LAMBDA(Index k) { indices(k) %= width; });
  return {width, offsets, indices, values};
}

inline void play_dense(Checker& checker, const Settings& settings, const RandomMatrix& matrix) {
  for (const std::string& format : settings.formats) {
    const Sparse sparse = sparse_of(matrix, format == "csc");
    for (const std::string& order : settings.orders) {
      const Values dense = dense_of(matrix, order == "row");
      const std::string label =
          message(matrix.rows, 'x', matrix.columns, ':', matrix.density, '/', order, '/', format);
      const double bytes = dense.bytes() + sparse.bytes();
      const auto task_for = [&](Operation operation, const Sparse& compressed, const Values& full) {
        Task task{operation, settings.is_float, compressed.arrays()};
        task.dense = full.data();
        task.is_row_major = order == "row";
        task.is_by_columns = format == "csc";
        return task;
      };
      if (settings.runs("dense-to-sparse")) {
        const Sparse actual = sparse.blank();
        checker.play({"dense-to-sparse", label, task_for(Operation::dense_to_sparse, actual, dense),
                      bytes, [&] { actual.spoil(); }, [&] { require_same(actual, sparse); }});
      }
      if (settings.runs("sparse-to-dense")) {
        const Values actual = dense.blank();
        checker.play({"sparse-to-dense", label,
                      task_for(Operation::sparse_to_dense, sparse, actual), bytes,
                      [&] { actual.spoil(); }, [&] { require_same(actual, dense); }});
      }
    }
  }
}

/// `vector` has one row.
inline void play_vectors(Checker& checker, const Settings& settings, const RandomMatrix& vector) {
  const Values dense = dense_of(vector, /*is_row_major=*/true);
  const Values zeros = dense_of({1, vector.columns, 0, vector.is_float}, /*is_row_major=*/true);
  Sparse sparse = sparse_of(vector, /*is_by_columns=*/false);
  const double bytes = sparse.bytes() + sparse.values.bytes();
  for (const bool is_sorted : {true, false}) {
    if (!is_sorted) sparse = shuffled_rows(sparse);
    const std::string label =
        message(is_sorted ? "sorted:" : "random:", vector.columns, '/', vector.density);
    if (settings.runs("scatter")) {
      const Values actual = dense.blank();
      Task task{Operation::scatter, settings.is_float, sparse.arrays()};
      task.dense = actual.data();
      checker.play({"scatter", label, task, bytes, [&] { actual.copy(zeros); },
                    [&] { require_same(actual, dense); }});
    }
    if (settings.runs("gather")) {
      const Values actual = sparse.values.blank();
      Task task{Operation::gather, settings.is_float, sparse.arrays()};
      task.sparse.values = actual.data();
      task.dense = dense.data();
      checker.play({"gather", label, task, bytes, [&] { actual.spoil(); },
                    [&] { require_same(actual, sparse.values); }});
    }
  }
}

}  // namespace polychrome::bench
