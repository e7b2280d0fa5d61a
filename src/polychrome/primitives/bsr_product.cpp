#include <polychrome/core/intrinsics.hpp>
#include <polychrome/core/launch.hpp>
#include <polychrome/primitives/bsr_shape.hpp>

namespace polychrome::primitives {
namespace {

/// The block rows that each thread of a scout's warp looks at.
constexpr int looks = 4;

/// A crew walks one row of the matrix through all its blocks. A row that is far longer than the
/// average is left to a scout: a warp at the start of the same kernel, which looks for such rows.
template <class Scalar, int batch>
struct BlockProduct {
  BlockShape shape;
  RowSpans spans;
  ConstIndices block_columns;
  const Scalar* values;
  const Scalar* x;
  Scalar* y;
  Scalar alpha;
  Scalar beta;
  int crew_bits = 0;
  /// Rows with more blocks are the scouts'.
  Offset most_blocks = std::numeric_limits<Offset>::max();
  /// There is a scout for each row of this many block rows.
  Index scout_stride = 0;

  /// The crews of a warp are in step. `row` may be no_index.
  KOKKOS_FORCEINLINE_FUNCTION void multiply_row(const Crew& crew, Index row, Index row_in_block,
                                                const EntrySpan& span) const {
    using Count = std::uint32_t;
    const Count size = shape.size;
    const Count first_column = spans.base * size;
    Scalar sum{};
    // `column` counts from the first of `block`, through the blocks that follow.
    Count column = crew.member();
    for (Offset block = span.begin; block < span.end;) {
      const auto blocks = static_cast<Count>(smaller<Offset>(span.end - block, 1 << 15));
      const Scalar* const row_values = values + shape.place(block, row_in_block, 0);
      Scalar entries[batch];
      Count columns[batch];
      POLYCHROME_UNROLL
      for (int i = 0; i < batch; ++i) {
        const Count ahead = shape.by_size.quotient(column + i * crew.size());
        const Count within = column + i * crew.size() - ahead * size;
        const bool exists = ahead < blocks;
        const Count block_column = exists ? low_bits(block_columns, block + ahead) : 0;
        entries[i] =
            exists ? row_values[ahead * shape.area + within * shape.column_step] : Scalar{};
        columns[i] = exists ? block_column * size + within - first_column : ~Count{0};
      }
      Scalar factors[batch];
      POLYCHROME_UNROLL
      for (int i = 0; i < batch; ++i)
        factors[i] = columns[i] < static_cast<Count>(shape.columns) ? x[columns[i]] : Scalar{};
      POLYCHROME_UNROLL
      for (int i = 0; i < batch; ++i) {
        if (columns[i] < static_cast<Count>(shape.columns)) sum += entries[i] * factors[i];
      }
      column += batch * crew.size();
      const Count passed = shape.by_size.quotient(column);
      block += passed;
      column -= passed * size;
    }
    sum = crew.sum(sum);
    if (row == no_index || !crew.leads()) return;
    y[row] = beta == Scalar{} ? alpha * sum : alpha * sum + beta * y[row];
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index thread) const {
    const Crew warp = Crew::warp();
    const Index scout_threads = scout_stride * shape.size * tuning::warp_size;
    const bool is_scout = thread < scout_threads;
    const Index item =
        is_scout ? thread / tuning::warp_size : (thread - scout_threads) >> crew_bits;
    const auto first_block_row = static_cast<Index>(shape.by_size.quotient(item));
    const Index row_in_block = item - first_block_row * shape.size;
    if (!is_scout) {
      const EntrySpan span = item < shape.rows ? spans[first_block_row] : EntrySpan();
      const bool is_own = item < shape.rows && span.size() <= most_blocks;
      return multiply_row(Crew::in_step(1 << crew_bits), is_own ? item : no_index, row_in_block,
                          is_own ? span : EntrySpan());
    }
    // Block rows that are far apart, since long ones often lie together.
    const auto looked_at = [&](int look, int member) {
      return first_block_row + Offset{look * warp.size() + member} * scout_stride;
    };
    unsigned long_ones = 0;
    POLYCHROME_UNROLL
    for (int look = 0; look < looks; ++look) {
      const Offset block_row = looked_at(look, warp.member());
      const bool exists = block_row * shape.size + row_in_block < shape.rows;
      if (spans[exists ? block_row : 0].size() > most_blocks && exists) long_ones |= 1U << look;
    }
    while (const std::uint64_t finders = warp.votes(long_ones != 0)) {
      const int finder = lowest_bit(finders);
      const Offset block_row = looked_at(lowest_bit(warp.value_of(long_ones, finder)), finder);
      if (warp.member() == finder) long_ones &= long_ones - 1;
      multiply_row(warp, static_cast<Index>(block_row * shape.size + row_in_block), row_in_block,
                   spans[block_row]);
    }
  }
};

template <class Scalar, int batch, int resident>
void run(const Execution& exec, BlockProduct<Scalar, batch> product) {
  const BlockShape& shape = product.shape;
#if POLYCHROME_GPU
  constexpr int per_thread = 16, busy = 65536, least = 32, strided = 4;
  const Offset length = product.spans.entries * shape.size / shape.block_rows;
  const bool runs_along_rows = shape.column_step == 1;
  const auto gains_from_more = [&](Offset crew) {
    if (crew == tuning::warp_size || crew * shape.rows >= 1 << 29) return false;
    if (crew * shape.rows < busy) return length > 2 * crew;
    if (runs_along_rows && crew * Offset{sizeof(Scalar)} < least && crew < shape.size) return true;
    return length > per_thread * crew && (runs_along_rows || shape.size <= 4 || crew < strided);
  };
  while (gains_from_more(1 << product.crew_bits)) ++product.crew_bits;
  const Offset most_blocks = larger<Offset>(4 * length, 32 << product.crew_bits) / shape.size;
  if (1 << product.crew_bits < tuning::warp_size && shape.rows < 1 << 30) {
    product.most_blocks = most_blocks;
    product.scout_stride = divide_up(shape.block_rows, looks * tuning::warp_size);
  }
  const Offset threads = Offset{product.scout_stride} * shape.size * tuning::warp_size +
                         threads_for(shape.rows, 1 << product.crew_bits);
  launch<Kokkos::LaunchBounds<256, resident>>(
      exec, "polychrome::bsr_multiply", 0, static_cast<Index>(threads), product, tuning::team_size);
#else
  for_each(exec, "polychrome::bsr_multiply", shape.rows, product);
#endif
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
  run<Scalar, tuning::on_gpu ? 8 : 1, 4>(
      exec, {shape, block_spans(bsr), bsr.column_indices, block_values.data(), x.data(), y.data(),
             alpha, beta});
}

#define POLYCHROME_INSTANTIATE(Scalar)                                                     \
  template void bsr_multiply<Scalar>(const Execution&, const BsrPattern&,                  \
                                     const ConstArray<Scalar>&, const ConstArray<Scalar>&, \
                                     const Array<Scalar>&, Scalar, Scalar);
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome::primitives
