// How kernels note bad offsets and indices for wait(). Good input causes no store.
#pragma once

#include <polychrome/primitives/row_spans.hpp>
#include <polychrome/primitives/wait.hpp>

namespace polychrome::primitives {

/// The calls that report, in the order of their names in wait.cpp.
enum class Primitive {
  compress_rows = 1,
  expand_rows,
  coo_to_csr,
  sort_csr,
  sort_coo,
  csr_to_csc,
  scatter,
  gather,
  sparse_to_dense,
  csr_to_bsr,
  bsr_to_csr,
  bsr_multiply,
  bsr_pad_diagonal
};

/// In the order of their texts in wait.cpp.
enum class Flaw { index, offset, order, block_row_index, block_count };

/// A kernel's way to one word that the host can read. Of several flaws, any one is kept.
struct Flaws {
  /// Zero until a flaw is noted. If it is null, nothing is noted.
  Offset* word = nullptr;
  Primitive primitive = Primitive::compress_rows;

  KOKKOS_FORCEINLINE_FUNCTION void note(Flaw flaw, Offset position) const {
    if (word != nullptr)
      *word = position << 16 | static_cast<int>(flaw) << 8 | static_cast<int>(primitive);
  }

  /// Whether `index`, that of entry k, is one of `count` from `base`.
  KOKKOS_FORCEINLINE_FUNCTION bool check_index(Offset index, int base, Offset count,
                                               Offset k) const {
    // Unsigned, so that an index below the base is past the end.
    const bool is_inside =
        static_cast<std::uint64_t>(index) - base < static_cast<std::uint64_t>(count);
    if (!is_inside) note(Flaw::index, k);
    return is_inside;
  }

  /// Checks the two offsets of one of `count` rows.
  KOKKOS_FORCEINLINE_FUNCTION void check_row(const RowSpans& rows, Offset count, Offset row) const {
    const Offset begin = rows.offsets[row];
    const Offset end = rows.offsets[row + 1];
    if (row == 0 && begin != rows.base) {
      note(Flaw::offset, 0);
    } else if (end < begin || (row == count - 1 && end != rows.entries + rows.base)) {
      note(Flaw::offset, row + 1);
    }
  }

  /// Checks a thread's share of all the rows. That takes threads_sharing(count, rows_per_thread).
  KOKKOS_FORCEINLINE_FUNCTION void check_rows(const RowSpans& rows, Offset count,
                                              Offset thread) const {
    if (word == nullptr) return;
    constexpr Offset per_warp = rows_per_thread * tuning::warp_size;
    const Offset first = thread / tuning::warp_size * per_warp;
    const Offset end = smaller(first + per_warp, count);
    for (Offset row = first + thread % tuning::warp_size; row < end; row += tuning::warp_size)
      check_row(rows, count, row);
  }

  static constexpr Offset rows_per_thread = tuning::on_gpu ? 4 : 512;
};

/// The word of the stream of `exec`, which starts at zero and lasts until check_queued().
Offset* flaw_word(const Execution& exec);

/// Throws the Error for a word that is not zero.
[[noreturn]] void throw_flaw(Offset word);

/// Calls queue(flaws), which queues the kernels of a primitive.
template <class Queue>
void with_flaws(const Execution& exec, Primitive primitive, const Queue& queue) {
  Offset word = 0;
  queue(Flaws{tuning::on_gpu ? flaw_word(exec) : &word, primitive});
  if (word != 0) throw_flaw(word);
}

}  // namespace polychrome::primitives
