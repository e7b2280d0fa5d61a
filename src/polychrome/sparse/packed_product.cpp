#include <polychrome/core/device.hpp>
#include <polychrome/sparse/packed_product.hpp>
#include <polychrome/sparse/row_products.hpp>

namespace polychrome {
namespace {

using tuning::rows_per_item;

/// The columns of a slice that is stored by diagonals.
struct DiagonalColumns {
  static constexpr bool has_gaps = true;
  const Diagonal* next;
  /// In its slice.
  int first_lane;

  KOKKOS_FORCEINLINE_FUNCTION Index at(int step, int /*stride*/, int lane) const {
    const Diagonal diagonal = next[step];
    return (diagonal.lanes >> (first_lane + lane) & 1) != 0
               ? diagonal.first_column + first_lane + lane
               : no_index;
  }
  [[maybe_unused]] KOKKOS_FORCEINLINE_FUNCTION Index run_start() const {
    constexpr LaneMask whole_item = (LaneMask{1} << rows_per_item) - 1;
    return (next->lanes >> first_lane & whole_item) == whole_item ? next->first_column + first_lane
                                                                  : no_index;
  }

  KOKKOS_FORCEINLINE_FUNCTION void advance(int steps, int /*stride*/) { next += steps; }
};

/// Where the sums of a packed matrix's rows go.
template <class Scalar>
struct Destination {
  Scalar alpha;
  Scalar beta;
  Scalar* y;
  FusedDot<Scalar> dot;

  /// Returns the row's term of the dot product.
  KOKKOS_FORCEINLINE_FUNCTION Wide<Scalar> store(Index target, Scalar sum) const {
    const Scalar change = alpha * sum;
    y[target] = beta == Scalar{0} ? change : change + beta * y[target];
    return dot.with != nullptr ? dot_term(dot.with[target], change) : Wide<Scalar>{0};
  }
};

/// The rows that were cut. Whichever of a row's pieces ends last adds them all up, in their order.
template <class Scalar>
struct CutRows {
  const Index* of_piece;
  const Offset* piece_offsets;
  const Index* targets;
  Scalar* piece_sums;
  Index* arrivals;
  Index first_partial_sum;

  KOKKOS_INLINE_FUNCTION void add_piece(Index piece, Scalar piece_sum,
                                        const Destination<Scalar>& destination) const {
    const Index cut = of_piece[piece];
    const Offset begin = piece_offsets[cut];
    const Offset end = piece_offsets[cut + 1];
    piece_sums[piece] = piece_sum;
    Kokkos::memory_fence();
    if (Kokkos::atomic_fetch_add(arrivals + cut, 1) < end - begin - 1) return;
    Kokkos::memory_fence();
    arrivals[cut] = 0;
    if (targets[cut] == no_index) return;
    Scalar sum{0};
    for (Offset other = begin; other < end; ++other) sum += piece_sums[other];
    const auto term = destination.store(targets[cut], sum);
    if (destination.dot.with != nullptr)
      destination.dot.partial_sums[first_partial_sum + cut] = term;
  }
};

template <class Scalar>
struct PackedProduct {
  const SliceStart* starts;
  const Index* columns;
  const Diagonal* diagonals;
  const Scalar* values;
  const Index* targets;
  Index rows;
  CutRows<Scalar> cut_rows;
  const Scalar* x;
  Destination<Scalar> destination;

  template <class Columns>
  using Rows = ItemRows<Scalar, Columns, tuning::packed_batch<Scalar>>;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index first) const {
    const auto slice = static_cast<std::uint32_t>(first) / tuning::slice_width;
    const auto lane_in_slice =
        static_cast<int>(static_cast<std::uint32_t>(first) % tuning::slice_width);
    const SliceStart start = starts[slice];
    const SliceStart end = starts[slice + 1];
    const auto target_of = [&](Index row) {
      return targets != nullptr ? load_once(targets + row) : (row < rows ? row : no_index);
    };
    // A GPU asks early, to wait for it along with the entries.
    const Index first_target = target_of(first);
    const Scalar* const own_values = values + start.values() + lane_in_slice;
    const auto width = static_cast<Index>(
        static_cast<std::uint64_t>(end.values() - start.values()) / tuning::slice_width);
    auto sums =
        end.diagonals > start.diagonals
            ? Rows<DiagonalColumns>{{diagonals + start.diagonals, lane_in_slice}, own_values, width}
                  .times(x)
            : Rows<ListedColumns<true>>{{columns + start.columns() + lane_in_slice},
                                        own_values,
                                        width}
                  .times(x);
    if (start.spread() > 0) sums.fold(first, 1 << start.spread());

    Wide<Scalar> term{0};
    if (!tuning::on_gpu && targets == nullptr && first + rows_per_item <= rows) {
      // With no test for each lane, this becomes vector instructions.
      const Destination<Scalar> to = destination;
      for (int lane = 0; lane < rows_per_item; ++lane) term += to.store(first + lane, sums[lane]);
    } else {
      for (int lane = 0; lane < rows_per_item; ++lane) {
        const Index target = lane == 0 ? first_target : target_of(first + lane);
        if (target >= 0) term += destination.store(target, sums[lane]);
        if (target < no_index) cut_rows.add_piece(piece_target(target), sums[lane], destination);
      }
    }
    if (destination.dot.with != nullptr)
      store_partial_sum(destination.dot.partial_sums, first, term);
  }
};

template <class Scalar>
void multiply_packed(const Execution& exec, const PackedRows<Scalar>& matrix, const Scalar* x,
                     const Index* targets, const Destination<Scalar>& destination) {
  const PackedPattern& pattern = matrix.pattern;
  const Index lanes = pattern.lanes;
  const CutRows<Scalar> cut_rows{pattern.row_of_piece.data(),
                                 pattern.piece_offsets.data(),
                                 targets != nullptr ? targets + lanes : nullptr,
                                 matrix.piece_sums.data(),
                                 pattern.arrivals.data(),
                                 partial_sum_count(lanes)};
  const PackedProduct<Scalar> product{pattern.starts.data(),
                                      pattern.columns.data(),
                                      pattern.diagonals.data(),
                                      matrix.values.data(),
                                      targets,
                                      pattern.rows,
                                      cut_rows,
                                      x,
                                      destination};
  constexpr const char* label = "polychrome::spmv::packed";
#if !POLYCHROME_GPU
  // The longest rows come first, so threads take equal shares of the entries, not of the lanes.
  const Index threads = host_thread_count();
  const Index slices = lanes / tuning::slice_width;
  if (threads > 1 && slices >= tuning::min_threaded_items) {
    const auto work_before = [&](Index slice) {
      return product.starts[slice].values() + Offset{slice} * tuning::slice_width;
    };
    const auto first_lane = [&](Index thread) {
      const Offset work = work_before(slices) * thread / threads;
      return partition_point(slices, [&](Index slice) { return work_before(slice) < work; }) *
             tuning::slice_width;
    };
    for_each(exec, label, threads, [&](Index thread) {
      const Index end = first_lane(thread + 1);
      for (Index first = first_lane(thread); first < end; first += rows_per_item) product(first);
    });
    return;
  }
#endif
  for_each_item<Kokkos::LaunchBounds<tuning::packed_team_size, tuning::resident_packed_teams>>(
      exec, label, 0, lanes, product,
      targets != nullptr ? tuning::packed_team_size : tuning::team_size);
}

}  // namespace

template <class Scalar>
void multiply(const Execution& exec, Scalar alpha, const PackedRows<Scalar>& matrix,
              const ConstArray<Scalar>& x, Scalar beta, const Array<Scalar>& y,
              const FusedDot<Scalar>& dot) {
  const auto& targets = matrix.pattern.targets;
  multiply_packed(exec, matrix, x.data(), length(targets) > 0 ? targets.data() : nullptr,
                  {alpha, beta, y.data(), dot});
}

template <class Scalar>
void multiply_add_to(const Execution& exec, Scalar scale, const PackedRows<Scalar>& matrix,
                     const ConstArray<Scalar>& x, const ConstArray<Index>& targets,
                     const Array<Scalar>& y) {
  multiply_packed(exec, matrix, x.data(), targets.data(), {scale, Scalar{1}, y.data(), {}});
}

#define POLYCHROME_INSTANTIATE(Scalar)                                               \
  template void multiply(const Execution&, Scalar, const PackedRows<Scalar>&,        \
                         const ConstArray<Scalar>&, Scalar, const Array<Scalar>&,    \
                         const FusedDot<Scalar>&);                                   \
  template void multiply_add_to(const Execution&, Scalar, const PackedRows<Scalar>&, \
                                const ConstArray<Scalar>&, const ConstArray<Index>&, \
                                const Array<Scalar>&);
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
