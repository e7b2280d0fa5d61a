// The inverse of the diagonal blocks of a matrix that is numbered node by node.
#pragma once

#include <polychrome/linalg/pattern.hpp>
#include <polychrome/parallel/loops.hpp>
#include <polychrome/precond/block/nodes.hpp>

namespace polychrome {

/// Gauss-Jordan elimination for one node. Each pivot is the largest beside the rest of its row.
template <class Scalar>
struct InvertBlock {
  Csr<Scalar> own;
  int size;
  /// Whether each row of the inverse is scaled to a largest entry of 1.
  bool keeps_scale;
  Scalar* inverses;

  /// Whether it failed.
  KOKKOS_INLINE_FUNCTION bool operator()(Index node) const {
    const Index first = node * size;
    Scalar* const inverse = inverses + Offset{first} * size;
    Scalar block[most_node_size * most_node_size];
    for (int i = 0; i < size; ++i) load_row(first, i, block + i * size, inverse + i * size);
    for (int k = 0; k < size; ++k) {
      int best = k;
      for (int i = k + 1; i < size; ++i) {
        if (magnitude_bound(block[i * size + k]) > magnitude_bound(block[best * size + k]))
          best = i;
      }
      const Scalar factor = Scalar{1} / block[best * size + k];
      if (!is_finite(factor)) return true;
      take_pivot_row(block, best, k, factor);
      take_pivot_row(inverse, best, k, factor);
      for (int i = 0; i < size; ++i) {
        const Scalar multiple = block[i * size + k];
        for (int j = 0; i != k && j < size; ++j) {
          block[i * size + j] -= multiple * block[k * size + j];
          inverse[i * size + j] -= multiple * inverse[k * size + j];
        }
      }
    }
    for (int i = 0; keeps_scale && i < size; ++i) normalise(inverse + i * size);
    return false;
  }

  KOKKOS_INLINE_FUNCTION void load_row(Index first, int i, Scalar* row, Scalar* of_inverse) const {
    for (int j = 0; j < size; ++j) row[j] = of_inverse[j] = Scalar{0};
    for (Offset k = own.offsets(first + i); k < own.offsets(first + i + 1); ++k) {
      const Index j = own.columns(k) - first;
      if (j >= 0 && j < size) row[j] += own.values(k);
    }
    of_inverse[i] = normalise(row);
  }

  /// Returns the factor.
  KOKKOS_INLINE_FUNCTION Real<Scalar> normalise(Scalar* row) const {
    Real<Scalar> largest = 0;
    for (int j = 0; j < size; ++j)
      largest = magnitude_bound(row[j]) > largest ? magnitude_bound(row[j]) : largest;
    const Real<Scalar> scale = largest > 0 ? 1 / largest : 1;
    for (int j = 0; j < size; ++j) row[j] *= scale;
    return scale;
  }

  KOKKOS_INLINE_FUNCTION void take_pivot_row(Scalar* square, int from, int to,
                                             Scalar factor) const {
    for (int j = 0; j < size; ++j) {
      const Scalar moved = square[from * size + j];
      square[from * size + j] = square[to * size + j];
      square[to * size + j] = factor * moved;
    }
  }
};

/// Collective. That of the inverse, for nodes of `size` rows.
static inline std::shared_ptr<const Pattern> block_diagonal_pattern(const Pattern& pattern,
                                                                    int size) {
  const char* const label = "polychrome::block_jacobi::pattern";
  const RowPartition& partition = pattern.partition;
  const GlobalIndex first = partition.first_row();
  Array<Offset> offsets;
  Array<GlobalIndex> columns;
  partition.comm().all_or_none([&] {
    offsets = allocate<Offset>(label, partition.own_rows() + 1);
    columns = allocate<GlobalIndex>(label, Offset{partition.own_rows()} * size);
  });
  for_each(
      pattern.exec, label, length(offsets), KOKKOS_LAMBDA(Index row) {
        offsets(row) = Offset{row} * size;
        for (int j = 0; row + 1 < length(offsets) && j < size; ++j)
          columns(offsets(row) + j) = first + row - row % size + j;
      });
  return std::make_shared<Pattern>(pattern.exec, partition.comm(), offsets, columns, std::nullopt,
                                   MatrixForm{});
}

/// Collective. Throws if a block is singular.
template <class Scalar>
Matrix<Scalar> invert_blocks(const Matrix<Scalar>& matrix, int size, bool keeps_scale,
                             const std::shared_ptr<const Pattern>& pattern) {
  const char* const label = "polychrome::block_jacobi::invert";
  Array<Scalar> values;
  matrix.comm().all_or_none([&] {
    values = allocate<Scalar>(label, pattern->entries());
    const Index bad =
        find_first(matrix.exec(), label, matrix.rows() / size,
                   InvertBlock<Scalar>{matrix.own(), size, keeps_scale, values.data()});
    if (bad == no_index) return;
    throw Error(message("The diagonal block of node ",
                        matrix.partition().first_row() / size + bad + matrix.base(), ", with ",
                        size, " unknowns a node, is singular."));
  });
  return {pattern, values};
}

}  // namespace polychrome
