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

/// The same for a column of a Relaxation.
template <class Scalar>
struct Relaxed {
  const Scalar* start;
  const Scalar* scales;
  Real<Scalar> of_b;
  const Scalar* b;
  Real<Scalar> of_product;
  Scalar* y;
  FusedDot<Scalar> dot = {};

  struct Fetched {
    Scalar start;
    Scalar b;
    Scalar scale;
  };

  KOKKOS_FORCEINLINE_FUNCTION Fetched fetch(Index target) const {
    return {start != nullptr ? start[target] : Scalar{0}, b != nullptr ? b[target] : Scalar{0},
            scales != nullptr ? scales[target] : Scalar{1}};
  }

  KOKKOS_FORCEINLINE_FUNCTION Wide<Scalar> store(Index target, Scalar sum,
                                                 const Fetched& fetched) const {
    y[target] = fetched.start + fetched.scale * (of_b * fetched.b - of_product * sum);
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

  /// For column j of a Block.
  template <class Scalar, class To>
  KOKKOS_INLINE_FUNCTION void add_piece(int j, Index piece, Scalar piece_sum,
                                        const To& destination) const {
    const Index cut = of_piece[piece];
    const Offset begin = piece_offsets[cut];
    const Offset end = piece_offsets[cut + 1];
    Index& arrived = arrivals[cut * block_width + j];
    piece_sums[piece * block_width + j] = scalar_cast<Stored>(piece_sum);
    Kokkos::memory_fence();
    if (Kokkos::atomic_fetch_add(&arrived, 1) < end - begin - 1) return;
    Kokkos::memory_fence();
    arrived = 0;
    if (targets[cut] == no_index) return;
    Scalar sum{0};
    for (Offset other = begin; other < end; ++other)
      sum += scalar_cast<Scalar>(piece_sums[other * block_width + j]);
    const auto term = destination.store(targets[cut], sum, destination.fetch(targets[cut]));
    if (destination.dot.with != nullptr)
      destination.dot.partial_sums[first_partial_sum + cut] = term;
  }
};

/// For up to `width` columns of a Block, from `first_column` on.
template <class Stored, class Scalar, class To, int width>
struct SellProduct {
  const SliceStart* starts;
  const Index* columns;
  const std::uint8_t* is_compressed;
  const Diagonal* diagonals;
  const Stored* values;
  const Index* targets;
  Index rows;
  CutRows<Stored> cut_rows;
  int first_column = 0;
  int count = 0;
  const Scalar* x[width] = {};
  To destinations[width] = {};

  using Fetched = typename To::Fetched;
  template <class Columns>
  using Rows =
      ItemRows<Scalar, Columns,
               width == 1 ? tuning::sell_batch<Scalar> : tuning::block_batch<Scalar>, Stored>;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index first) const {
    const auto slice = static_cast<std::uint32_t>(first) / tuning::slice_width;
    const auto lane_in_slice =
        static_cast<int>(static_cast<std::uint32_t>(first) % tuning::slice_width);
    const SliceStart start = starts[slice];
    const SliceStart end = starts[slice + 1];
    const bool has_codes = is_compressed != nullptr && is_compressed[slice] != 0;
    const Index first_target = target_of(first);
    Fetched fetched[width] = {};
    const auto fetch = [&] {
      POLYCHROME_UNROLL
      for (int k = 0; k < width; ++k) {
        if (first_target >= 0) fetched[k] = destinations[k].fetch(first_target);
      }
    };
    // A GPU with registers to spare asks early, to wait for it along with the entries.
    if (tuning::on_gpu && width == 1) fetch();
    const Stored* const own_values = values + start.values() + lane_in_slice;
    const auto steps = static_cast<Index>(
        static_cast<std::uint64_t>(end.values() - start.values()) / tuning::slice_width);
    ItemValues<Scalar> sums[width];
    if (end.diagonals > start.diagonals) {
      find_sums(
          Rows<DiagonalColumns>{{diagonals + start.diagonals, lane_in_slice}, own_values, steps},
          sums);
    } else if (has_codes) {
      find_sums(
          Rows<CompressedColumns<true>>{
              {columns + start.columns(), steps, lane_in_slice}, own_values, steps},
          sums);
    } else {
      find_listed_sums(columns + start.columns() + lane_in_slice, own_values, steps, sums);
    }
    if (width > 1) fetch();
    POLYCHROME_UNROLL
    for (int k = 0; k < width; ++k) {
      if (k > 0 && k >= count) break;
      if (start.spread() > 0) sums[k].fold(first, 1 << start.spread());
      store_sums(first, first_target, k, sums[k], fetched[k]);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION Index target_of(Index row) const {
    return targets != nullptr ? load_once(targets + row) : (row < rows ? row : no_index);
  }

  template <class Entries>
  KOKKOS_FORCEINLINE_FUNCTION void find_sums(const Entries& entries,
                                             ItemValues<Scalar>* sums) const {
    if constexpr (width == 1) {
      sums[0] = entries.times(x[0]);
    } else {
      entries.add_products(x, count, sums);
    }
  }

  /// Padding comes last, and the steps before it take a CPU half the instructions.
  KOKKOS_FORCEINLINE_FUNCTION void find_listed_sums(const Index* own_columns,
                                                    const Stored* own_values, Index steps,
                                                    ItemValues<Scalar>* sums) const {
    if constexpr (tuning::on_gpu) {
      find_sums(Rows<ListedColumns<true>>{{own_columns}, own_values, steps}, sums);
    } else {
      Offset full = Offset{steps} * tuning::slice_width;
      for (; full > 0; full -= tuning::slice_width) {
        Index signs = 0;
        for (int lane = 0; lane < rows_per_item; ++lane)
          signs |= own_columns[full - tuning::slice_width + lane];
        if (signs >= 0) break;
      }
      const auto whole = static_cast<Index>(full / tuning::slice_width);
      sums[0] = Rows<ListedColumns<false>>{{own_columns}, own_values, whole}.times(x[0]);
      const auto rest =
          Rows<ListedColumns<true>>{{own_columns + full}, own_values + full, steps - whole}.times(
              x[0]);
      for (int lane = 0; lane < rows_per_item; ++lane) sums[0][lane] += rest[lane];
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void store_sums(Index first, Index first_target, int j,
                                              const ItemValues<Scalar>& sums,
                                              const Fetched& fetched) const {
    const To& destination = destinations[j];
    Wide<Scalar> term{0};
    if (!tuning::on_gpu && targets == nullptr && first + rows_per_item <= rows) {
      // With no test for each lane, this becomes vector instructions.
      const To to = destination;
      Fetched each[rows_per_item];
      for (int lane = 0; lane < rows_per_item; ++lane) each[lane] = to.fetch(first + lane);
      for (int lane = 0; lane < rows_per_item; ++lane)
        term += to.store(first + lane, sums[lane], each[lane]);
    } else {
      for (int lane = 0; lane < rows_per_item; ++lane) {
        const Index target = lane == 0 ? first_target : target_of(first + lane);
        if (target >= 0)
          term += destination.store(target, sums[lane],
                                    tuning::on_gpu ? fetched : destination.fetch(target));
        if (target < no_index)
          cut_rows.add_piece(first_column + j, piece_target(target), sums[lane], destination);
      }
    }
    if (destination.dot.with != nullptr)
      store_partial_sum(destination.dot.partial_sums, first, term);
  }
};

const Index* targets_of(const SellPattern& pattern) {
  return length(pattern.targets) > 0 ? pattern.targets.data() : nullptr;
}

/// destination_of(j) is where the sums of column j go.
template <int width, class Stored, class Scalar, class DestinationOf>
auto make_product(const SellMatrix<Stored>& matrix, const Block<const Scalar>& x, int first_column,
                  const Index* targets, const DestinationOf& destination_of) {
  const SellPattern& pattern = matrix.pattern;
  const CutRows<Stored> cut_rows{pattern.row_of_piece.data(),
                                 pattern.piece_offsets.data(),
                                 targets != nullptr ? targets + pattern.lanes : nullptr,
                                 matrix.piece_sums.data(),
                                 pattern.arrivals.data(),
                                 partial_sum_count(pattern.lanes)};
  SellProduct<Stored, Scalar, decltype(destination_of(0)), width> product{
      pattern.starts.data(),
      pattern.columns.data(),
      pattern.is_compressed.data(),
      pattern.diagonals.data(),
      matrix.values.data(),
      targets,
      pattern.rows,
      cut_rows,
      first_column,
      std::min(x.count, width)};
  for (int j = 0; j < product.count; ++j) {
    product.x[j] = x.columns[first_column + j];
    product.destinations[j] = destination_of(first_column + j);
  }
  return product;
}

const char* const label = "polychrome::spmv::sell";

#if POLYCHROME_GPU

template <class Stored, class Scalar, class DestinationOf>
void multiply_sell(const Execution& exec, const SellMatrix<Stored>& matrix,
                   const Block<const Scalar>& x, const Index* targets,
                   const DestinationOf& destination_of) {
  using namespace tuning;
  const Index lanes = matrix.pattern.lanes;
  if (x.count == 1) {
    for_each_item<Kokkos::LaunchBounds<sell_team_size, resident_sell_teams>>(
        exec, label, 0, lanes, make_product<1>(matrix, x, 0, targets, destination_of),
        targets != nullptr ? sell_team_size : team_size);
  } else {
    for_each_item<Kokkos::LaunchBounds<block_team_size, resident_block_teams>>(
        exec, label, 0, lanes, make_product<block_width>(matrix, x, 0, targets, destination_of),
        block_team_size);
  }
}

#else

/// Its own copy of `product` is one that no store can change.
template <class Product>
[[gnu::noinline]] void multiply_lanes(const Product product, Index begin, Index end) {
  for (Index first = begin; first < end; first += rows_per_item) product(first);
}

template <class Stored, class Scalar, class DestinationOf>
void multiply_sell(const Execution& exec, const SellMatrix<Stored>& matrix,
                   const Block<const Scalar>& x, const Index* targets,
                   const DestinationOf& destination_of) {
  const SellPattern& pattern = matrix.pattern;
  const Index slices = pattern.lanes / tuning::slice_width;
  // The columns take turns with a tile of rows, whose entries stay in the cache.
  const Index tile = x.count == 1 ? pattern.lanes : 64 * tuning::slice_width;
  const auto multiply_share = [&](Index begin, Index end) {
    while (begin < end) {
      const Index stop = begin + std::min(tile, end - begin);
      for (int j = 0; j < x.count; ++j)
        multiply_lanes(make_product<1>(matrix, x, j, targets, destination_of), begin, stop);
      begin = stop;
    }
  };
  const Index threads = host_thread_count();
  if (threads == 1 || slices < tuning::min_threaded_items) return multiply_share(0, pattern.lanes);
  // The longest rows come first, so threads take equal shares of the entries, not of the lanes.
  const auto work_before = [&](Index slice) {
    return pattern.starts(slice).values() + Offset{slice} * tuning::slice_width;
  };
  const auto first_lane = [&](Index thread) {
    const Offset work = work_before(slices) * thread / threads;
    return partition_point(slices, [&](Index slice) { return work_before(slice) < work; }) *
           tuning::slice_width;
  };
  for_each(exec, label, threads,
           [&](Index thread) { multiply_share(first_lane(thread), first_lane(thread + 1)); });
}

#endif

}  // namespace

template <class Scalar>
void multiply(const Execution& exec, Scalar alpha, const SellMatrix<Scalar>& matrix,
              const ConstBlock<Scalar>& x, Scalar beta,
              const Block<std::type_identity_t<Scalar>>& y,
              const FusedDot<std::type_identity_t<Scalar>>* dots) {
  multiply_sell(exec, matrix, x, targets_of(matrix.pattern), [&](int j) {
    return Destination<Scalar>{alpha, beta, y.columns[j], dots ? dots[j] : FusedDot<Scalar>{}};
  });
}

template <class Stored, class Scalar>
void relax(const Execution& exec, const SellMatrix<Stored>& matrix, const ConstBlock<Scalar>& x,
           const Relaxation<Scalar>& step, const Block<Scalar>& y) {
  multiply_sell(exec, matrix, x, targets_of(matrix.pattern), [&](int j) {
    return Relaxed<Scalar>{step.start.columns[j], step.scales,     step.of_b,
                           step.b.columns[j],     step.of_product, y.columns[j]};
  });
}

template <class Scalar>
void multiply_add_to(const Execution& exec, Scalar scale, const SellMatrix<Scalar>& matrix,
                     const ConstArray<Scalar>& x, const ConstArray<Index>& targets,
                     const Array<Scalar>& y) {
  multiply_sell(exec, matrix, ConstBlock<Scalar>(x), targets.data(),
                [&](int /*j*/) { return Destination<Scalar>{scale, Scalar{1}, y.data(), {}}; });
}

#define POLYCHROME_INSTANTIATE(Scalar)                                               \
  template void multiply(const Execution&, Scalar, const SellMatrix<Scalar>&,        \
                         const ConstBlock<Scalar>&, Scalar, const Block<Scalar>&,    \
                         const FusedDot<Scalar>*);                                   \
  template void multiply_add_to(const Execution&, Scalar, const SellMatrix<Scalar>&, \
                                const ConstArray<Scalar>&, const ConstArray<Index>&, \
                                const Array<Scalar>&);
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

#define POLYCHROME_INSTANTIATE_MIXED(Stored, Scalar)                                          \
  template void relax(const Execution&, const SellMatrix<Stored>&, const ConstBlock<Scalar>&, \
                      const Relaxation<Scalar>&, const Block<Scalar>&);
#define POLYCHROME_INSTANTIATE_PLAIN(Scalar) POLYCHROME_INSTANTIATE_MIXED(Scalar, Scalar)
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE_PLAIN)
POLYCHROME_INSTANTIATE_MIXED(float, double)
POLYCHROME_INSTANTIATE_MIXED(Kokkos::complex<float>, Kokkos::complex<double>)

}  // namespace polychrome
