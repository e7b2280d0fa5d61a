// Block compressed rows (BSR): conversion from and to CSR, the product with a vector, and padding.
#pragma once

#include <polychrome/primitives/arrays.hpp>

namespace polychrome::primitives {

/// Square blocks of `size` rows, each stored whole.
struct BlockFormat {
  Offset size = 1;
  Order order = Order::row_major;
  /// What the offsets and indices of the blocks count from.
  int base = 0;
};

/// Where the blocks of a BSR matrix are. `rows` and `columns` are the matrix's own, and need not be
/// multiples of the block size: what the last blocks hold beyond them is padding.
struct BsrPattern {
  Offset rows = 0;
  Offset columns = 0;
  /// One more than rows / format.size, rounded up; any other number is Fault::bad_block_count. A
  /// matrix with no rows may have none.
  ConstIndices row_offsets;
  /// One for each block.
  ConstIndices column_indices;
  BlockFormat format;

  Offset blocks() const { return column_indices.size(); }
};

/// The first step from CSR to BSR: writes the offsets of the block rows, and returns the number of
/// blocks. Waits for the device, and throws if the pattern's contents are wrong, or if the
/// offsets need more bits.
Offset count_blocks(const Execution& exec, const CsrPattern& csr, const BlockFormat& format,
                    const Indices& block_row_offsets);

/// Queues the second step, with the offsets from the first: the block columns, ascending, and
/// format.size^2 values a block. Entries may come in any order, and repeated ones add up.
template <class Scalar>
void csr_to_bsr(const Execution& exec, const CsrPattern& csr, const ConstArray<Scalar>& values,
                const BlockFormat& format, const ConstIndices& block_row_offsets,
                const Indices& block_column_indices, const Array<Scalar>& block_values);

/// How many entries bsr_to_csr() gives. Unless both sizes of the matrix are multiples of the block
/// size, this waits for the device, and throws if the pattern's contents are wrong.
Offset count_entries(const Execution& exec, const BsrPattern& bsr);

/// Queues the CSR form of every element of the blocks, zeros included, but for the padding. It
/// checks the arrays' lengths with count_entries(), and waits when that does.
template <class Scalar>
void bsr_to_csr(const Execution& exec, const BsrPattern& bsr,
                const ConstArray<Scalar>& block_values, const Indices& row_offsets,
                const Indices& column_indices, const Array<Scalar>& values, int base = 0);

/// Queues y = alpha A x + beta y. `x` has bsr.columns elements and `y` bsr.rows; the padding takes
/// no part. With a beta of zero, y is not read.
template <class Scalar>
void bsr_multiply(const Execution& exec, const BsrPattern& bsr,
                  const ConstArray<Scalar>& block_values, const ConstArray<Scalar>& x,
                  const Array<Scalar>& y, std::remove_const_t<Scalar> alpha = 1,
                  std::remove_const_t<Scalar> beta = 0);

/// Queues the setting to `value` of the diagonal in the rows of padding. Nothing changes if there
/// are none, or if the last block row does not store its diagonal block.
template <class Scalar>
void bsr_pad_diagonal(const Execution& exec, const BsrPattern& bsr,
                      const Array<Scalar>& block_values, std::remove_const_t<Scalar> value);

}  // namespace polychrome::primitives
