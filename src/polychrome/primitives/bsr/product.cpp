#include <polychrome/parallel/row_loops.hpp>
#include <polychrome/parallel/thread_loop.hpp>
#include <polychrome/primitives/bsr/shape.hpp>
#include <polychrome/primitives/flaws.hpp>

namespace polychrome::primitives {
namespace {

using Count = std::uint32_t;

/// The block rows that each thread of a scout looks at.
constexpr int looks = 4;
/// With fewer threads than this, latency counts for more than bandwidth.
constexpr Offset busy_threads = 32768;

template <class Scalar>
struct Operands {
  BlockShape shape;
  RowSpans spans;
  ConstIndices block_columns;
  const Scalar* values;
  const Scalar* x;
  Scalar* y;
  Scalar alpha;
  Scalar beta;
  Flaws flaws;
};

/// A subgroup walks one row of the matrix through all its blocks. A row that is far longer than the
/// average is left to a scout: a warp at the start of the same kernel, which looks for such rows.
struct Subgroups {
  int size_bits = 0;
  /// Rows with more blocks are the scouts'.
  Offset most_blocks = std::numeric_limits<Offset>::max();
  /// There is a scout for each row of this many block rows.
  Index scout_stride = 0;
  Index scout_threads = 0;
};

Subgroups subgroups_for(const BlockShape& shape, Offset blocks, Offset scalar_bytes, int bunch) {
  const Offset length = blocks * shape.size / shape.block_rows;
  const auto gains_from_more = [&](Offset subgroup) {
    if (subgroup == tuning::warp_size || subgroup * shape.rows >= 1 << 29) return false;
    if (subgroup * shape.rows < busy_threads) return length > 2 * bunch * subgroup;
    const bool has_plenty = length > (subgroup < 8 ? 32 : 48) * subgroup;
    // A warp must read whole sectors: along the rows of its subgroups, or else across them.
    if (shape.column_step == 1)
      return has_plenty || (subgroup * scalar_bytes < 32 && subgroup * bunch < shape.size);
    return has_plenty && (shape.size <= 4 || subgroup < 4);
  };
  Subgroups subgroups;
  while (gains_from_more(1 << subgroups.size_bits)) ++subgroups.size_bits;
  if (1 << subgroups.size_bits < tuning::warp_size && shape.rows < 1 << 30) {
    subgroups.most_blocks = larger<Offset>(4 * length, 32 << subgroups.size_bits) / shape.size;
    subgroups.scout_stride = divide_up(shape.block_rows, looks * tuning::warp_size);
    subgroups.scout_threads = subgroups.scout_stride * shape.size * tuning::warp_size;
  }
  return subgroups;
}

/// A thread takes `bunch` elements of a block's row at a time, which share the work of finding
/// them. They are `spacing` columns apart, so that neighbouring threads read neighbouring ones.
template <class Scalar, int bunch>
struct BlockProduct : Operands<Scalar>, Subgroups {
  /// The bunches that are loaded before the first is used.
  static constexpr int batch = (sizeof(Scalar) > 8 ? 4 : 9) / bunch;

  Count spacing;
  Divisor by_spacing;
  /// The block columns that have no padding.
  Count whole_columns;

  KOKKOS_FORCEINLINE_FUNCTION void note_column_of(const EntrySpan& span) const {
    const auto starts_by = [&](Index i) { return this->spans.start(i + 1) <= span.begin; };
    this->flaws.note(Flaw::block_row_index, partition_point(this->shape.block_rows - 1, starts_by));
  }

  /// This member's share of a row's sum.
  KOKKOS_FORCEINLINE_FUNCTION Scalar row_sum(const Subgroup& subgroup, Index row_in_block,
                                             const EntrySpan& span) const {
    const BlockShape& matrix = this->shape;
    const Count value_step = spacing * matrix.column_step;
    LowBits indices(this->block_columns, span.begin);
    const Scalar* row_values = this->values + matrix.place(span.begin, row_in_block, 0);
    Scalar sum{};
    // `next` counts bunches from the block that `indices` and `row_values` have reached.
    Count next = subgroup.member();
    for (Offset left = span.size() * spacing; next < left;) {
      const auto last = static_cast<Count>(smaller<Offset>(left - 1, 1 << 30));
      Count block_column[batch];
      Count column[batch];
      Scalar entries[batch][bunch];
      Count highest = 0;
      POLYCHROME_UNROLL
      for (int i = 0; i < batch; ++i) {
        // Past the end, the last bunch is loaded again, which is cheaper than a branch.
        const Count at = smaller<Count>(next + i * subgroup.size(), last);
        const Count block = by_spacing.quotient(at);
        column[i] = at - block * spacing;
        block_column[i] = indices[block] - this->spans.base;
        highest = larger(highest, block_column[i]);
        const Count first = block * matrix.area + column[i] * matrix.column_step;
        POLYCHROME_UNROLL
        for (int j = 0; j < bunch; ++j) entries[i][j] = row_values[first + j * value_step];
      }
      const auto add_all = [&](const auto& takes_part) {
        POLYCHROME_UNROLL
        for (int i = 0; i < batch; ++i) {
          Scalar total = sum;
          POLYCHROME_UNROLL
          for (int j = 0; j < bunch; ++j) {
            const Count k = block_column[i] * matrix.size + column[i] + j * spacing;
            if (takes_part(k)) total += entries[i][j] * this->x[k];
          }
          if (next + i * subgroup.size() <= last) sum = total;
        }
      };
      if (highest < whole_columns) {
        add_all([](Count /*k*/) { return true; });
      } else {
        add_all([&](Count k) { return k < static_cast<Count>(matrix.columns); });
        if (highest >= static_cast<Count>(matrix.block_columns)) note_column_of(span);
      }
      next += batch * subgroup.size();
      const Count passed = by_spacing.quotient(next);
      indices.advance(passed);
      row_values += passed * matrix.area;
      next -= passed * spacing;
      left -= passed * spacing;
    }
    return sum;
  }

  /// The whole sum, for a CPU, on which plain loops cost less than finding each bunch.
  KOKKOS_FORCEINLINE_FUNCTION Scalar lone_row_sum(Index row_in_block, const EntrySpan& span) const {
    const BlockShape& matrix = this->shape;
    Scalar sum{};
    for (Offset block = span.begin; block < span.end; ++block) {
      const Offset first =
          Offset{low_bits(this->block_columns, block) - this->spans.base} * matrix.size;
      const Offset width = smaller<Offset>(matrix.size, matrix.columns - first);
      if (width <= 0) note_column_of(span);
      const Scalar* const entries = this->values + matrix.place(block, row_in_block, 0);
      Scalar part{};
      for (Offset j = 0; j < width; ++j)
        part += entries[j * matrix.column_step] * this->x[first + j];
      sum += part;
    }
    return sum;
  }

  /// The subgroups of a warp are in step. `row` may be no_index.
  KOKKOS_FORCEINLINE_FUNCTION void multiply(const Subgroup& subgroup, Index row, Index row_in_block,
                                            const EntrySpan& span) const {
    const Scalar term =
        this->alpha * (tuning::on_gpu ? subgroup.sum(row_sum(subgroup, row_in_block, span))
                                      : lone_row_sum(row_in_block, span));
    if (row == no_index || !subgroup.leads()) return;
    this->y[row] = this->beta == Scalar{} ? term : term + this->beta * this->y[row];
  }

  KOKKOS_FORCEINLINE_FUNCTION void scout(Index number) const {
    const BlockShape& matrix = this->shape;
    const Subgroup warp = Subgroup::warp();
    const auto first = static_cast<Index>(matrix.by_size.quotient(number));
    const Index row_in_block = number - first * matrix.size;
    // Block rows that are far apart, since long ones often lie together.
    const auto looked_at = [&](int look, int member) {
      return first + (look * warp.size() + member) * scout_stride;
    };
    unsigned long_ones = 0;
    POLYCHROME_UNROLL
    for (int look = 0; look < looks; ++look) {
      const Index block_row = looked_at(look, warp.member());
      const bool exists = block_row * matrix.size + row_in_block < matrix.rows;
      if (this->spans[exists ? block_row : 0].size() > most_blocks && exists)
        long_ones |= 1U << look;
    }
    while (const std::uint64_t finders = warp.votes(long_ones != 0)) {
      const int finder = lowest_bit(finders);
      const Index block_row = looked_at(lowest_bit(warp.value_of(long_ones, finder)), finder);
      if (warp.member() == finder) long_ones &= long_ones - 1;
      multiply(warp, block_row * matrix.size + row_in_block, row_in_block, this->spans[block_row]);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index thread) const {
    if (tuning::on_gpu && thread < scout_threads) return scout(thread / tuning::warp_size);
    const BlockShape& matrix = this->shape;
    const Index own = (thread - scout_threads) >> size_bits;
    const Index row = smaller(own, matrix.rows - 1);
    const auto block_row = static_cast<Index>(matrix.by_size.quotient(row));
    const EntrySpan span = this->spans[block_row];
    if (thread - scout_threads == (block_row * matrix.size) << size_bits)
      this->flaws.check_row(this->spans, matrix.block_rows, block_row);
    const bool is_own = own == row && span.size() <= most_blocks;
    multiply(Subgroup::in_step(1 << size_bits), is_own ? row : no_index,
             row - block_row * matrix.size, is_own ? span : EntrySpan());
  }
};

template <int bunch, class Scalar>
void multiply_in_bunches(const Execution& exec, const Operands<Scalar>& operands) {
  const BlockShape& shape = operands.shape;
  const Subgroups subgroups = subgroups_for(shape, operands.spans.entries, sizeof(Scalar), bunch);
  const auto spacing = static_cast<Count>(shape.size / bunch);
  const Offset threads =
      subgroups.scout_threads + threads_for(shape.rows, 1 << subgroups.size_bits);
  const Offset least_threaded = operands.spans.entries * shape.area < 4096 ? 4096 : 2;
  for_each_thread<8>(exec, "polychrome::bsr_multiply", threads, least_threaded,
                     BlockProduct<Scalar, bunch>{operands, subgroups, spacing, Divisor(spacing),
                                                 static_cast<Count>(shape.columns / shape.size)});
}

}  // namespace

template <class Scalar>
void bsr_multiply(const Execution& exec, const BsrPattern& bsr,
                  const ConstArray<Scalar>& block_values, const ConstArray<Scalar>& x,
                  const Array<Scalar>& y, std::remove_const_t<Scalar> alpha,
                  std::remove_const_t<Scalar> beta) {
  const BlockShape shape = checked_shape(bsr, block_values);
  check_array(x, bsr.columns, "x");
  check_array(y, bsr.rows, "y");
  check_apart(x, y, "x and y");
  if (bsr.rows == 0) return;
  with_flaws(exec, Primitive::bsr_multiply, [&](const Flaws& flaws) {
    const Operands<Scalar> operands{shape,
                                    block_spans(bsr),
                                    bsr.column_indices,
                                    block_values.data(),
                                    x.data(),
                                    y.data(),
                                    alpha,
                                    beta,
                                    flaws};
    if constexpr (tuning::on_gpu) {
      if (shape.size % 3 == 0) return multiply_in_bunches<3>(exec, operands);
      if (shape.size % 2 == 0) return multiply_in_bunches<2>(exec, operands);
    }
    multiply_in_bunches<1>(exec, operands);
  });
}

#define POLYCHROME_INSTANTIATE(Scalar)                                                     \
  template void bsr_multiply<Scalar>(const Execution&, const BsrPattern&,                  \
                                     const ConstArray<Scalar>&, const ConstArray<Scalar>&, \
                                     const Array<Scalar>&, Scalar, Scalar);
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome::primitives
