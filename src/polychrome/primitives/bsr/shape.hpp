// The sizes of a matrix in blocks, and the checks that all BSR calls share.
#pragma once

#include <limits>

#include <polychrome/primitives/bsr.hpp>
#include <polychrome/primitives/faults.hpp>
#include <polychrome/primitives/row_spans.hpp>

namespace polychrome::primitives {

/// Every position within two blocks then fits 31 bits.
inline constexpr Offset largest_block_size = 1 << 15;

/// A checked format, applied to a matrix of checked sizes.
struct BlockShape {
  BlockShape(Offset row_count, Offset column_count, const BlockFormat& format)
      : rows(static_cast<Index>(row_count)),
        columns(static_cast<Index>(column_count)),
        size(static_cast<Index>(format.size)),
        block_rows(divide_up(rows, size)),
        block_columns(divide_up(columns, size)),
        area(size * size),
        row_step(format.order == Order::row_major ? size : 1),
        column_step(format.order == Order::row_major ? 1 : size),
        by_size(size) {}

  /// The rows of a block row, less its padding.
  KOKKOS_FORCEINLINE_FUNCTION Index height(Index block_row) const {
    return smaller(size, rows - block_row * size);
  }

  /// Where an element of a block is among all the values.
  KOKKOS_FORCEINLINE_FUNCTION Offset place(Offset block, Index row, Index column) const {
    return block * area + (row * row_step + column * column_step);
  }

  Index rows;
  Index columns;
  Index size;
  Index block_rows;
  Index block_columns;
  Index area;
  Index row_step;
  Index column_step;
  Divisor by_size;
};

/// Checks everything but the block columns.
inline BlockShape checked_shape(Offset rows, Offset columns, const BlockFormat& format,
                                const ConstIndices& row_offsets) {
  check_dimension(rows, "rows");
  check_dimension(columns, "columns");
  if (format.size < 1 || format.size > largest_block_size) {
    throw ArgumentError(format.size < 0 ? Fault::negative_size : Fault::bad_block_size,
                        "The block size is ", format.size, ", but must be from 1 to ",
                        largest_block_size, ".");
  }
  if (format.order != Order::row_major && format.order != Order::column_major)
    throw ArgumentError(Fault::bad_value, "The block order is neither row_major nor column_major.");
  check_base(format.base);
  const BlockShape shape(rows, columns, format);
  if (rows == 0 && row_offsets.size() == 0) return shape;
  if (row_offsets.data() == nullptr)
    throw ArgumentError(Fault::null_pointer, "The block rows' offsets are null.");
  check_array(row_offsets, row_offsets.size(), "The block rows' offsets");
  if (row_offsets.size() != shape.block_rows + 1) {
    throw ArgumentError(Fault::bad_block_count, "There are offsets for ", row_offsets.size() - 1,
                        " block rows, but ", rows, " rows in blocks of ", format.size, " make ",
                        shape.block_rows, ".");
  }
  return shape;
}

inline BlockShape checked_shape(const BsrPattern& bsr) {
  const BlockShape shape = checked_shape(bsr.rows, bsr.columns, bsr.format, bsr.row_offsets);
  const bool has_room = bsr.rows > 0 && bsr.columns > 0;
  check_array(bsr.column_indices, has_room ? bsr.blocks() : 0, "The blocks' column_indices");
  if (bsr.blocks() > std::numeric_limits<Offset>::max() / 16 / shape.area) {
    throw ArgumentError(Fault::size_too_large, bsr.blocks(), " blocks of size ", shape.size,
                        " are more than memory can hold.");
  }
  return shape;
}

template <class View>
BlockShape checked_shape(const BsrPattern& bsr, const View& block_values) {
  const BlockShape shape = checked_shape(bsr);
  check_array(block_values, bsr.blocks() * shape.area, "block_values");
  return shape;
}

inline RowSpans block_spans(const BsrPattern& bsr) {
  return {bsr.row_offsets, bsr.blocks(), bsr.format.base};
}

}  // namespace polychrome::primitives
