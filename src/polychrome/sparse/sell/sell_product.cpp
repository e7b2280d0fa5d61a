#include <polychrome/backend/device.hpp>
#include <polychrome/sparse/sell/row_products.hpp>
#include <polychrome/sparse/sell/sell_product.hpp>

namespace polychrome {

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
  KOKKOS_FORCEINLINE_FUNCTION Index run_start() const {
    constexpr LaneMask whole_item = (LaneMask{1} << rows_per_item) - 1;
    return (next->lanes >> first_lane & whole_item) == whole_item ? next->first_column + first_lane
                                                                  : no_index;
  }

  KOKKOS_FORCEINLINE_FUNCTION void advance(int steps, int /*stride*/) { next += steps; }
};

namespace {

/// Where the sums of a SELL-C-σ matrix's rows go.
template <class Scalar>
struct Destination {
  Scalar alpha;
  Scalar beta;
  Scalar* y;
  FusedDot<Scalar> dot;

  /// What store() needs that can be asked for before the sum is known.
  struct Fetched {};
  KOKKOS_FORCEINLINE_FUNCTION Fetched fetch(Index /*target*/) const { return {}; }

  /// Returns the row's term of the dot product.
  KOKKOS_FORCEINLINE_FUNCTION Wide<Scalar> store(Index target, Scalar sum,
                                                 Fetched /*unused*/) const {
    const Scalar change = alpha * sum;
    y[target] = beta == Scalar{0} ? change : change + beta * y[target];
    return dot.with != nullptr ? dot_term(dot.with[target], change) : Wide<Scalar>{0};
  }
};

/// The same for a Relaxation.
template <class Scalar>
struct Relaxed {
  Relaxation<Scalar> step;
  Scalar* y;
  FusedDot<Scalar> dot = {};

  struct Fetched {
    Scalar start;
    Scalar b;
    Scalar scale;
  };

  KOKKOS_FORCEINLINE_FUNCTION Fetched fetch(Index target) const {
    return {step.start != nullptr ? step.start[target] : Scalar{0},
            step.b != nullptr ? step.b[target] : Scalar{0},
            step.scales != nullptr ? step.scales[target] : Scalar{1}};
  }

  KOKKOS_FORCEINLINE_FUNCTION Wide<Scalar> store(Index target, Scalar sum,
                                                 const Fetched& fetched) const {
    y[target] = fetched.start + fetched.scale * (step.of_b * fetched.b - step.of_product * sum);
    return Wide<Scalar>{0};
  }
};

/// The rows that were cut. Whichever of a row's pieces ends last adds them all up, in their order.
template <class Stored>
struct CutRows {
  const Index* of_piece;
  const Offset* piece_offsets;
  const Index* targets;
  Stored* piece_sums;
  Index* arrivals;
  Index first_partial_sum;

  template <class Scalar, class To>
  KOKKOS_INLINE_FUNCTION void add_piece(Index piece, Scalar piece_sum,
                                        const To& destination) const {
    const Index cut = of_piece[piece];
    const Offset begin = piece_offsets[cut];
    const Offset end = piece_offsets[cut + 1];
    piece_sums[piece] = scalar_cast<Stored>(piece_sum);
    Kokkos::memory_fence();
    if (Kokkos::atomic_fetch_add(arrivals + cut, 1) < end - begin - 1) return;
    Kokkos::memory_fence();
    arrivals[cut] = 0;
    if (targets[cut] == no_index) return;
    Scalar sum{0};
    for (Offset other = begin; other < end; ++other) sum += scalar_cast<Scalar>(piece_sums[other]);
    const auto term = destination.store(targets[cut], sum, destination.fetch(targets[cut]));
    if (destination.dot.with != nullptr)
      destination.dot.partial_sums[first_partial_sum + cut] = term;
  }
};

template <class Stored, class Scalar, class To>
struct SellProduct {
  const SliceStart* starts;
  const Index* columns;
  const std::uint8_t* has_pages;
  const Diagonal* diagonals;
  const Stored* values;
  const Index* targets;
  Index rows;
  CutRows<Stored> cut_rows;
  const Scalar* x;
  To destination;

  template <class Columns>
  using Rows = ItemRows<Scalar, Columns, tuning::sell_batch<Scalar>, Stored>;

  /// Padding comes last, and the steps before it take a CPU half the instructions.
  KOKKOS_FORCEINLINE_FUNCTION ItemValues<Scalar> listed_products(const Index* own_columns,
                                                                 const Stored* own_values,
                                                                 Index width) const {
    if constexpr (tuning::on_gpu) {
      return Rows<ListedColumns<true>>{{own_columns}, own_values, width}.times(x);
    } else {
      Offset full = Offset{width} * tuning::slice_width;
      for (; full > 0; full -= tuning::slice_width) {
        Index signs = 0;
        for (int lane = 0; lane < rows_per_item; ++lane)
          signs |= own_columns[full - tuning::slice_width + lane];
        if (signs >= 0) break;
      }
      const auto steps = static_cast<Index>(full / tuning::slice_width);
      auto sums = Rows<ListedColumns<false>>{{own_columns}, own_values, steps}.times(x);
      const auto rest =
          Rows<ListedColumns<true>>{{own_columns + full}, own_values + full, width - steps}.times(
              x);
      for (int lane = 0; lane < rows_per_item; ++lane) sums[lane] += rest[lane];
      return sums;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index first) const {
    const auto slice = static_cast<std::uint32_t>(first) / tuning::slice_width;
    const auto lane_in_slice =
        static_cast<int>(static_cast<std::uint32_t>(first) % tuning::slice_width);
    const SliceStart start = starts[slice];
    const SliceStart end = starts[slice + 1];
    const bool is_paged = has_pages != nullptr && has_pages[slice] != 0;
    const auto target_of = [&](Index row) {
      return targets != nullptr ? load_once(targets + row) : (row < rows ? row : no_index);
    };
    // A GPU asks early, to wait for it along with the entries.
    const Index first_target = target_of(first);
    typename To::Fetched fetched{};
    if (tuning::on_gpu && first_target >= 0) fetched = destination.fetch(first_target);
    const Stored* const own_values = values + start.values() + lane_in_slice;
    const auto width = static_cast<Index>(
        static_cast<std::uint64_t>(end.values() - start.values()) / tuning::slice_width);
    ItemValues<Scalar> sums;
    if (end.diagonals > start.diagonals) {
      sums = Rows<DiagonalColumns>{{diagonals + start.diagonals, lane_in_slice}, own_values, width}
                 .times(x);
    } else if (is_paged) {
      sums =
          Rows<PagedColumns<true>>{
              {columns + start.columns(), width, lane_in_slice}, own_values, width}
              .times(x);
    } else {
      sums = listed_products(columns + start.columns() + lane_in_slice, own_values, width);
    }
    if (start.spread() > 0) sums.fold(first, 1 << start.spread());

    Wide<Scalar> term{0};
    if (!tuning::on_gpu && targets == nullptr && first + rows_per_item <= rows) {
      // With no test for each lane, this becomes vector instructions.
      const To to = destination;
      typename To::Fetched each[rows_per_item];
      for (int lane = 0; lane < rows_per_item; ++lane) each[lane] = to.fetch(first + lane);
      for (int lane = 0; lane < rows_per_item; ++lane)
        term += to.store(first + lane, sums[lane], each[lane]);
    } else {
      for (int lane = 0; lane < rows_per_item; ++lane) {
        const Index target = lane == 0 ? first_target : target_of(first + lane);
        if (target >= 0)
          term += destination.store(target, sums[lane],
                                    tuning::on_gpu ? fetched : destination.fetch(target));
        if (target < no_index) cut_rows.add_piece(piece_target(target), sums[lane], destination);
      }
    }
    if (destination.dot.with != nullptr)
      store_partial_sum(destination.dot.partial_sums, first, term);
  }
};

const Index* targets_of(const SellPattern& pattern) {
  return length(pattern.targets) > 0 ? pattern.targets.data() : nullptr;
}

template <class Stored, class Scalar, class To>
void multiply_sell(const Execution& exec, const SellMatrix<Stored>& matrix, const Scalar* x,
                   const Index* targets, const To& destination) {
  const SellPattern& pattern = matrix.pattern;
  const Index lanes = pattern.lanes;
  const CutRows<Stored> cut_rows{pattern.row_of_piece.data(),
                                 pattern.piece_offsets.data(),
                                 targets != nullptr ? targets + lanes : nullptr,
                                 matrix.piece_sums.data(),
                                 pattern.arrivals.data(),
                                 partial_sum_count(lanes)};
  const SellProduct<Stored, Scalar, To> product{pattern.starts.data(),
                                                pattern.columns.data(),
                                                pattern.has_pages.data(),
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
  for_each_item<Kokkos::LaunchBounds<tuning::sell_team_size, tuning::resident_sell_teams>>(
      exec, label, 0, lanes, product,
      targets != nullptr ? tuning::sell_team_size : tuning::team_size);
}

}  // namespace

template <class Scalar>
void multiply(const Execution& exec, Scalar alpha, const SellMatrix<Scalar>& matrix,
              const ConstArray<Scalar>& x, Scalar beta, const Array<Scalar>& y,
              const FusedDot<Scalar>& dot) {
  multiply_sell(exec, matrix, x.data(), targets_of(matrix.pattern),
                Destination<Scalar>{alpha, beta, y.data(), dot});
}

template <class Stored, class Scalar>
void relax(const Execution& exec, const SellMatrix<Stored>& matrix, const Scalar* x,
           const Relaxation<Scalar>& step, Scalar* y) {
  multiply_sell(exec, matrix, x, targets_of(matrix.pattern), Relaxed<Scalar>{step, y});
}

template <class Scalar>
void multiply_add_to(const Execution& exec, Scalar scale, const SellMatrix<Scalar>& matrix,
                     const ConstArray<Scalar>& x, const ConstArray<Index>& targets,
                     const Array<Scalar>& y) {
  multiply_sell(exec, matrix, x.data(), targets.data(),
                Destination<Scalar>{scale, Scalar{1}, y.data(), {}});
}

#define POLYCHROME_INSTANTIATE(Scalar)                                               \
  template void multiply(const Execution&, Scalar, const SellMatrix<Scalar>&,        \
                         const ConstArray<Scalar>&, Scalar, const Array<Scalar>&,    \
                         const FusedDot<Scalar>&);                                   \
  template void multiply_add_to(const Execution&, Scalar, const SellMatrix<Scalar>&, \
                                const ConstArray<Scalar>&, const ConstArray<Index>&, \
                                const Array<Scalar>&);
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

#define POLYCHROME_INSTANTIATE_MIXED(Stored, Scalar)                              \
  template void relax(const Execution&, const SellMatrix<Stored>&, const Scalar*, \
                      const Relaxation<Scalar>&, Scalar*);
#define POLYCHROME_INSTANTIATE_PLAIN(Scalar) POLYCHROME_INSTANTIATE_MIXED(Scalar, Scalar)
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE_PLAIN)
POLYCHROME_INSTANTIATE_MIXED(float, double)
POLYCHROME_INSTANTIATE_MIXED(Kokkos::complex<float>, Kokkos::complex<double>)

}  // namespace polychrome
