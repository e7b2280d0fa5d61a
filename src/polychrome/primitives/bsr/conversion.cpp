#include <polychrome/primitives/bsr/heavy_rows.hpp>
#include <polychrome/primitives/bsr/light_rows.hpp>
#include <polychrome/primitives/contents.hpp>
#include <polychrome/primitives/expansion.hpp>
#include <polychrome/primitives/value_words.hpp>
#include <polychrome/primitives/write_offsets.hpp>

namespace polychrome::primitives {
namespace {

using namespace gathering;

/// What the average block row may have for a subgroup to fill it, and for a team of one warp.
constexpr Offset most_subgroup_bytes = 4096;
constexpr Offset most_warp_bytes = 32768;
constexpr Offset most_warp_entries = 700;

Source source_of(const CsrPattern& csr, const BlockShape& shape, const Flaws& flaws = {}) {
  return {shape, {csr.row_offsets, csr.entries(), csr.base}, csr.column_indices, flaws};
}

template <class Part>
void fill_blocks(const Execution& exec, const Source& csr, const Filling<Part>& filling) {
  const WorkListMemory<Piece> memory(exec,
                                     most_pieces(csr, filling.blocks.entries * csr.shape.area));
  const WorkList<Piece> heavy = memory.list();
  const Offset bytes =
      filling.blocks.entries * csr.shape.area * filling.parts * Offset{sizeof(Part)};
  const LightWork<Filling<Part>> work{csr, filling, heavy};
  const Offset block_rows = csr.shape.block_rows;
  if (bytes <= most_subgroup_bytes * block_rows) {
    gather_by_subgroups(exec, work);
  } else if (bytes <= most_warp_bytes * block_rows &&
             csr.rows.entries <= most_warp_entries * block_rows) {
    gather_by_teams<tuning::warp_size>(exec, work);
  } else {
    gather_by_teams<small_team>(exec, work);
  }
  gather_heavy(exec, csr, filling, heavy);
  const Offset groups = workers_for(exec, heavy.capacity, 64);
  constexpr int group_size = tuning::on_gpu ? 2048 : 1;
  for_whole_teams(
      exec, "polychrome::csr_to_bsr::pieces", groups * group_size, KOKKOS_LAMBDA(Offset thread) {
        const Offset pieces = heavy.size();
        for (Offset i = thread / group_size; i < pieces; i += groups) {
          const Piece piece = heavy.items[i];
          if (piece.count > 1)
            filling.add_piece(csr, piece, {static_cast<int>(thread % group_size), group_size});
        }
      });
}

/// The columns of each block, less its padding.
struct BlockWidths {
  BlockShape shape;
  ConstIndices block_columns;
  int base;

  KOKKOS_FORCEINLINE_FUNCTION Index operator()(Offset block) const {
    const bool is_last = block_columns[block] == shape.block_columns - 1 + base;
    return is_last ? shape.columns - (shape.block_columns - 1) * shape.size : shape.size;
  }
};

Offset entries_within(const Execution& exec, const BsrPattern& bsr, const BlockShape& shape) {
  if (bsr.blocks() == 0 || (shape.rows % shape.size == 0 && shape.columns % shape.size == 0))
    return bsr.blocks() * shape.area;
  const RowSpans spans = block_spans(bsr);
  const BlockWidths width{shape, bsr.column_indices, bsr.format.base};
  return sum_of<Offset, Offset>(
      exec, "polychrome::bsr_to_csr::count", bsr.blocks(), KOKKOS_LAMBDA(Offset block) {
        const Index last = shape.block_rows - 1;
        return width(block) * (block < spans.start(last) ? shape.size : shape.height(last));
      });
}

/// Where the CSR form has the elements of the blocks.
struct Unblocking {
  BlockShape shape;
  RowSpans spans;
  /// The running totals of the blocks' widths, or null if all are whole.
  const Offset* widths_before;

  KOKKOS_FORCEINLINE_FUNCTION Offset before(Offset block) const {
    return widths_before != nullptr ? widths_before[block] : block * shape.size;
  }

  KOKKOS_FORCEINLINE_FUNCTION Offset row_start(const EntrySpan& own, Index row_in_block) const {
    return before(own.begin) * shape.size + row_in_block * (before(own.end) - before(own.begin));
  }

  KOKKOS_FORCEINLINE_FUNCTION Offset row_start(Index row) const {
    return row_start(spans[row / shape.size], row % shape.size);
  }

  KOKKOS_FORCEINLINE_FUNCTION Index block_row_of(Offset block) const {
    return partition_point(shape.block_rows - 1,
                           [&](Index i) { return spans.start(i + 1) <= block; });
  }
};

void unblock(const Execution& exec, const BsrPattern& bsr, const BlockShape& shape,
             const ValueWords<const void>& block_values, const Indices& row_offsets,
             const Indices& column_indices, const ValueWords<void>& values, int base,
             const Flaws& flaws) {
  const Offset blocks = bsr.blocks();
  const BlockWidths width{shape, bsr.column_indices, bsr.format.base};
  const bool is_cut = shape.columns % shape.size != 0;
  const Scratch<Offset> widths_before(exec, is_cut ? blocks + 1 : 0);
  if (is_cut)
    write_offsets(exec, "polychrome::bsr_to_csr::widths", blocks, width, widths_before.view(), 0);
  const Unblocking places{shape, block_spans(bsr), is_cut ? widths_before.data() : nullptr};
  const Offset entries = column_indices.size();
  // A few blocks find their rows in less time than a launch would take.
  const bool searches = tuning::on_gpu && blocks < 1 << 14;
  const Scratch<Index> row_memory(exec, searches ? 0 : blocks);
  if (!searches)
    queue_expansion(exec, shape.block_rows, bsr.row_offsets, row_memory.view(), bsr.format.base,
                    {});
  const Index* const block_rows = row_memory.data();
  int subgroup_bits = 0;
  while (1 << subgroup_bits < tuning::warp_size && 2 << subgroup_bits <= shape.area)
    ++subgroup_bits;
  const Offset threads = larger(blocks << subgroup_bits, row_offsets.size());
  for_whole_teams(
      exec, "polychrome::bsr_to_csr::entries", threads, KOKKOS_LAMBDA(Offset thread) {
        if (thread < row_offsets.size())
          row_offsets.set(thread,
                          base + (thread < shape.rows ? places.row_start(static_cast<Index>(thread))
                                                      : entries));
        if (thread < shape.block_rows) flaws.check_row(places.spans, shape.block_rows, thread);
        const Offset block = thread >> subgroup_bits;
        if (block >= blocks) return;
        if (thread == block << subgroup_bits)
          flaws.check_index(width.block_columns[block], width.base, shape.block_columns, block);
        const Index block_row =
            searches ? places.block_row_of(block) : block_rows[block] - width.base;
        const EntrySpan own = places.spans[block_row];
        const Offset first = places.row_start(own, 0);
        const Offset row_length = places.row_start(own, 1) - first;
        const Offset start = first + places.before(block) - places.before(own.begin);
        const Offset first_column =
            (Offset{low_bits(width.block_columns, block)} - width.base) * shape.size + base;
        const Index columns = width(block);
        const Index elements = shape.height(block_row) * shape.size;
        for (auto i = static_cast<Index>(thread - (block << subgroup_bits)); i < elements;
             i += 1 << subgroup_bits) {
          const auto row = static_cast<Index>(shape.by_size.quotient(i));
          const Index column = i - row * shape.size;
          const Offset k = start + row * row_length + column;
          if (column >= columns || k < 0 || k >= entries) continue;
          column_indices.set(k, first_column + column);
          values.copy(k, block_values, shape.place(block, row, column));
        }
      });
}

template <class Scalar>
void pad_diagonal(const Execution& exec, const BsrPattern& bsr, const BlockShape& shape,
                  Scalar* block_values, Scalar value, const Flaws& flaws) {
  if (shape.rows % shape.size == 0 || bsr.blocks() == 0) return;
  const RowSpans spans = block_spans(bsr);
  const ConstIndices block_columns = bsr.column_indices;
  const Offset threads = tuning::on_gpu ? 1024 : 1;
  for_whole_teams(
      exec, "polychrome::bsr_pad_diagonal", threads, KOKKOS_LAMBDA(Offset thread) {
        const Index last = shape.block_rows - 1;
        const EntrySpan own = spans[last];
        if (thread == 0) flaws.check_row(spans, shape.block_rows, last);
        for (Offset block = own.begin + thread; block < own.end; block += threads) {
          flaws.check_index(block_columns[block], spans.base, shape.block_columns, block);
          if (block_columns[block] != last + spans.base) continue;
          for (Index i = shape.height(last); i < shape.size; ++i)
            block_values[shape.place(block, i, i)] = value;
        }
      });
}

}  // namespace

Offset count_blocks(const Execution& exec, const CsrPattern& csr, const BlockFormat& format,
                    const Indices& block_row_offsets) {
  check_shape(csr);
  const BlockShape shape = checked_shape(csr.rows, csr.columns, format, block_row_offsets);
  if (block_row_offsets.size() == 0) return 0;
  check_queued(exec);
  // Whether anything is wrong, and the number of blocks. The list's size follows them.
  const WorkListMemory<Piece> memory(exec, most_pieces(source_of(csr, shape), 0), 2);
  const Source source = source_of(csr, shape, {memory.counters()});
  const Scratch<Index> count_memory(exec, shape.block_rows);
  const Counting counting{count_memory.data()};
  const auto add_up = [&] {
    write_offsets(exec, "polychrome::csr_to_bsr::offsets", shape.block_rows, Sizes{counting.counts},
                  block_row_offsets, format.base, memory.counters() + 1);
    return to_host(exec, Array<Offset>(memory.counters(), 3));
  };
  gather_by_subgroups<Counting>(exec, {source, counting, memory.list()});
  std::vector<Offset> found = add_up();
  if (found[2] > 0) {
    gather_heavy(exec, source, counting, memory.list());
    found = add_up();
  }
  if (found[0] != 0) check_contents(exec, csr);
  if (!block_row_offsets.is_wide() && found[1] + format.base > std::numeric_limits<Index>::max())
    throw Error(message("The matrix has ", found[1], " blocks, so their offsets need 64 bits."));
  return found[1];
}

template <class Scalar>
void csr_to_bsr(const Execution& exec, const CsrPattern& csr, const ConstArray<Scalar>& values,
                const BlockFormat& format, const ConstIndices& block_row_offsets,
                const Indices& block_column_indices, const Array<Scalar>& block_values) {
  check_shape(csr);
  check_array(values, csr.entries(), "values");
  const BsrPattern bsr{csr.rows, csr.columns, block_row_offsets, block_column_indices, format};
  const BlockShape shape = checked_shape(bsr, block_values);
  check_apart(values, block_values, "values and block_values");
  if (shape.block_rows == 0) return;
  using Part = Real<Scalar>;
  constexpr int parts = is_complex<Scalar> ? 2 : 1;
  with_flaws(exec, Primitive::csr_to_bsr, [&](const Flaws& flaws) {
    fill_blocks<Part>(
        exec, source_of(csr, shape, flaws),
        {block_spans(bsr), block_column_indices, reinterpret_cast<const Part*>(values.data()),
         reinterpret_cast<Part*>(block_values.data()), parts});
  });
}

Offset count_entries(const Execution& exec, const BsrPattern& bsr) {
  const BlockShape shape = checked_shape(bsr);
  if (shape.rows % shape.size != 0 || shape.columns % shape.size != 0) {
    check_queued(exec);
    check_contents(exec, {shape.block_rows, shape.block_columns, bsr.row_offsets,
                          bsr.column_indices, bsr.format.base});
  }
  return entries_within(exec, bsr, shape);
}

template <class Scalar>
void bsr_to_csr(const Execution& exec, const BsrPattern& bsr,
                const ConstArray<Scalar>& block_values, const Indices& row_offsets,
                const Indices& column_indices, const Array<Scalar>& values, int base) {
  const BlockShape shape = checked_shape(bsr, block_values);
  check_shape({bsr.rows, bsr.columns, row_offsets, column_indices, base});
  check_array(values, column_indices.size(), "values");
  check_apart(values, block_values, "values and block_values");
  check_array(column_indices, count_entries(exec, bsr), "column_indices");
  check_fits(column_indices.size() + base, row_offsets, "row_offsets");
  with_flaws(exec, Primitive::bsr_to_csr, [&](const Flaws& flaws) {
    unblock(exec, bsr, shape, words_of(block_values), row_offsets, column_indices, words_of(values),
            base, flaws);
  });
}

template <class Scalar>
void bsr_pad_diagonal(const Execution& exec, const BsrPattern& bsr,
                      const Array<Scalar>& block_values, std::remove_const_t<Scalar> value) {
  const BlockShape shape = checked_shape(bsr, block_values);
  with_flaws(exec, Primitive::bsr_pad_diagonal, [&](const Flaws& flaws) {
    pad_diagonal(exec, bsr, shape, block_values.data(), value, flaws);
  });
}

#define POLYCHROME_INSTANTIATE(Scalar)                                                             \
  template void csr_to_bsr<Scalar>(const Execution&, const CsrPattern&, const ConstArray<Scalar>&, \
                                   const BlockFormat&, const ConstIndices&, const Indices&,        \
                                   const Array<Scalar>&);                                          \
  template void bsr_to_csr<Scalar>(const Execution&, const BsrPattern&, const ConstArray<Scalar>&, \
                                   const Indices&, const Indices&, const Array<Scalar>&, int);     \
  template void bsr_pad_diagonal<Scalar>(const Execution&, const BsrPattern&,                      \
                                         const Array<Scalar>&, Scalar);
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome::primitives
