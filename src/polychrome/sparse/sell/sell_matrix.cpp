#include <algorithm>

#include <polychrome/graph/graph.hpp>
#include <polychrome/graph/grouping.hpp>
#include <polychrome/sparse/sell/column_compression.hpp>
#include <polychrome/sparse/sell/sell_matrix.hpp>

namespace polychrome {
namespace {

using tuning::lockstep_rows;
using tuning::slice_width;

/// The runs of CSR entries that lanes work on: the rows in visiting order, then the pieces of those
/// that were cut. A row that was cut is itself an empty segment.
struct Segments {
  RowLengths row_lengths;
  IndexMap visited_row;
  IndexMap element_of_row;
  Index rows;
  /// The most entries in one lane.
  Index lane_limit;
  ConstArray<Index> cut_rows = {};
  ConstArray<Offset> piece_offsets = {};
  const Index* row_of_piece = nullptr;

  struct Segment {
    Offset first;
    Index size;
    Index target;
  };

  KOKKOS_INLINE_FUNCTION Offset piece_size() const { return Offset{lane_limit} * lockstep_rows; }

  KOKKOS_INLINE_FUNCTION Segment operator[](Index segment) const {
    if (segment < rows) {
      const Index row = visited_row(segment);
      if (row_lengths(row) > piece_size()) return {0, 0, no_index};
      return {row_lengths.offsets[row], static_cast<Index>(row_lengths(row)), element_of_row(row)};
    }
    const Index piece = segment - rows;
    const Index cut = row_of_piece[piece];
    const Offset skipped = (piece - piece_offsets(cut)) * piece_size();
    const Offset left = row_lengths(cut_rows(cut)) - skipped;
    return {row_lengths.offsets[cut_rows(cut)] + skipped,
            static_cast<Index>(left < piece_size() ? left : piece_size()), piece_target(piece)};
  }

  /// The base-2 logarithm of the lanes that a segment of this size takes.
  KOKKOS_INLINE_FUNCTION int spread_of(Index size) const {
    int spread = 0;
    while (size > lane_limit << spread) ++spread;
    return spread;
  }
};

/// Returns the number of segments.
Index cut_long_rows(const Execution& exec, Segments& segments, SellPattern& pattern) {
  const RowLengths lengths = segments.row_lengths;
  const Offset piece_size = segments.piece_size();
  const auto rows = indices_where(
      exec, "polychrome::sell::cut_rows", segments.rows,
      KOKKOS_LAMBDA(Index row) { return lengths(row) > piece_size; });
  pattern.piece_offsets = offsets_of<Offset>(
      exec, "polychrome::sell::piece_offsets", length(rows),
      KOKKOS_LAMBDA(Index i) { return divide_up(lengths(rows(i)), piece_size); });
  segments.cut_rows = rows;
  segments.piece_offsets = pattern.piece_offsets;
  const auto offsets = pattern.piece_offsets;
  const auto pieces = static_cast<Index>(read_element(exec, offsets, length(rows)));
  pattern.row_of_piece = tabulate<Index>(
      exec, "polychrome::sell::row_of_piece", pieces,
      KOKKOS_LAMBDA(Index piece) { return count_below(offsets, Offset{piece} + 1) - 1; });
  segments.row_of_piece = pattern.row_of_piece.data();
  pattern.arrivals =
      allocate_filled(exec, "polychrome::sell::arrivals", Offset{length(rows)} * block_width, 0);
  return segments.rows + pieces;
}

/// Whether the rows differ enough in length for a sort to save more than it costs.
bool is_ragged(const Execution& exec, const Segments& segments, Offset entries) {
  constexpr Offset entries_per_step = 12;
  const auto steps = sum_of<Offset>(
      exec, "polychrome::sell::length_steps", std::max(segments.rows - 1, 0),
      KOKKOS_LAMBDA(Index i) {
        const Offset step = segments.row_lengths(segments.visited_row(i + 1)) -
                            segments.row_lengths(segments.visited_row(i));
        return step < 0 ? -step : step;
      });
  return steps * entries_per_step > entries;
}

/// The segment at the first lane of each, or no_index. The longest come first, to start first.
Array<Index> sort_segments(const Execution& exec, const Segments& segments, Index count) {
  constexpr Index widest = 7;
  const auto sizes = tabulate<Index>(
      exec, "polychrome::sell::sizes", count, KOKKOS_LAMBDA(Index i) { return segments[i].size; });
  const auto keys = tabulate<Index>(
      exec, "polychrome::sell::keys", count,
      KOKKOS_LAMBDA(Index i) { return widest - segments.spread_of(sizes(i)); });
  const auto lanes_of = [](Index key) { return Index{1} << (widest - key); };
  return group_rows(exec, {keys, widest, {}, {{sizes, tuning::sell_window}}, lanes_of}).rows;
}

/// Fills in each lane's entries and target. Returns each slice's spread.
Array<std::uint8_t> deal_entries(const Execution& exec, const Segments& segments, Index count,
                                 const ConstArray<Index>& sorted, SellPattern& pattern) {
  const Index lanes = pattern.lanes;
  const IndexMap segment_at(sorted);
  const auto spreads = allocate<std::uint8_t>("polychrome::sell::spreads", lanes / slice_width);
  const auto firsts = allocate<Offset>("polychrome::sell::first_entries", lanes);
  const auto counts = allocate<Index>("polychrome::sell::entry_counts", lanes);
  const auto targets = pattern.targets;
  for_each(
      exec, "polychrome::sell::deal_entries", lanes + pattern.cut_rows(),
      KOKKOS_LAMBDA(Index lane) {
        if (lane >= lanes) {
          targets(lane) = segments.element_of_row(segments.cut_rows(lane - lanes));
          return;
        }
        const int spread = segments.spread_of(segments[segment_at(lane - lane % slice_width)].size);
        const Index share = lane & ((1 << spread) - 1);
        const Index index = segment_at(lane - share);
        const auto segment = index != no_index && index < count ? segments[index]
                                                                : Segments::Segment{0, 0, no_index};
        spreads(lane / slice_width) = static_cast<std::uint8_t>(spread);
        firsts(lane) = segment.first + share;
        counts(lane) = (segment.size - share + (1 << spread) - 1) >> spread;
        if (length(targets) > 0) targets(lane) = share == 0 ? segment.target : no_index;
      });
  pattern.first_entries = firsts;
  pattern.entry_counts = counts;
  return spreads;
}

/// The CSR columns of the lanes of slices that have one lane a row.
struct LaneColumns {
  const Offset* firsts;
  const Index* counts;
  const Index* columns;
  IndexMap element_of_column;

  /// What Diagonal::first_column would be for this entry.
  KOKKOS_FORCEINLINE_FUNCTION Index diagonal_of(Index lane, Index k) const {
    return element_of_column(columns[firsts[lane] + k]) - lane % slice_width;
  }

  /// A slice can be stored by diagonals if this lane's include those of all the others, in order.
  KOKKOS_INLINE_FUNCTION Index longest_lane(Index slice) const {
    Index longest = slice * slice_width;
    for (Index lane = longest + 1; lane < (slice + 1) * slice_width; ++lane) {
      if (counts[lane] > counts[longest]) longest = lane;
    }
    return longest;
  }

  /// Calls skip(step) for each of the model's entries that `lane` lacks. True if it has no others.
  template <class Skip>
  KOKKOS_INLINE_FUNCTION bool follows(Index lane, Index model, const Skip& skip) const {
    Index k = 0;
    for (Index step = 0; step < counts[model]; ++step) {
      if (k < counts[lane] && diagonal_of(lane, k) == diagonal_of(model, step)) {
        ++k;
      } else if (counts[model] - step <= counts[lane] - k) {
        return false;
      } else {
        skip(step);
      }
    }
    return true;
  }
};

/// Decides which slices are stored by diagonals, and gives all of them their places.
Array<SliceStart> place_slices(const Execution& exec, const LaneColumns& lanes,
                               const ConstArray<Index>& models,
                               const ConstArray<std::uint8_t>& spreads) {
  const Index slices = length(models);
  const auto is_listed = allocate<std::uint8_t>("polychrome::sell::is_listed", slices);
  Kokkos::deep_copy(exec, is_listed, spreads);
  for_each(
      exec, "polychrome::sell::find_diagonals", slices * slice_width, KOKKOS_LAMBDA(Index lane) {
        const Index slice = lane / slice_width;
        if (is_listed(slice) == 0 && !lanes.follows(lane, models(slice), [](Index) {}))
          is_listed(slice) = 1;
      });
  const auto steps = offsets_of<Offset>(
      exec, "polychrome::sell::steps", slices,
      KOKKOS_LAMBDA(Index slice) { return lanes.counts[models(slice)]; });
  const auto diagonals = offsets_of<Offset>(
      exec, "polychrome::sell::diagonal_steps", slices, KOKKOS_LAMBDA(Index slice) {
        return is_listed(slice) != 0 ? 0 : lanes.counts[models(slice)];
      });
  return tabulate<SliceStart>(
      exec, "polychrome::sell::starts", slices + 1, KOKKOS_LAMBDA(Index slice) {
        return SliceStart{steps(slice) * slice_width + (slice < slices ? spreads(slice) : 0),
                          diagonals(slice)};
      });
}

void write_columns(const Execution& exec, const LaneColumns& lanes, const ConstArray<Index>& models,
                   const SellPattern& pattern) {
  const SliceStart* const starts = pattern.starts.data();
  Index* const columns = pattern.columns.data();
  Diagonal* const diagonals = pattern.diagonals.data();
  for_each(
      exec, "polychrome::sell::write_columns", pattern.lanes, KOKKOS_LAMBDA(Index lane) {
        const Index slice = lane / slice_width;
        const SliceStart start = starts[slice];
        const Index width = lanes.counts[models(slice)];
        if (starts[slice + 1].diagonals > start.diagonals) {
          constexpr LaneMask all = ~LaneMask{0} >> (8 * sizeof(LaneMask) - slice_width);
          for (Index step = lane % slice_width; step < width; step += slice_width) {
            diagonals[start.diagonals + step] = {lanes.diagonal_of(models(slice), step), all};
          }
          return;
        }
        Index* const own = columns + start.columns() + lane % slice_width;
        const Index* const given = lanes.columns + lanes.firsts[lane];
        const Index count = lanes.counts[lane];
        for (Index k = 0; k < width; ++k) {
          own[k * slice_width] =
              k < count ? lanes.element_of_column(given[k << start.spread()]) : no_index;
        }
      });
  if (pattern.diagonals.extent(0) == 0) return;
  for_each(
      exec, "polychrome::sell::mark_gaps", pattern.lanes, KOKKOS_LAMBDA(Index lane) {
        const Index slice = lane / slice_width;
        const Offset first = starts[slice].diagonals;
        if (starts[slice + 1].diagonals - first <= lanes.counts[lane]) return;
        lanes.follows(lane, models(slice), [&](Index step) {
          Kokkos::atomic_fetch_and(&diagonals[first + step].lanes,
                                   ~(LaneMask{1} << lane % slice_width));
        });
      });
}

/// Compresses the slices that allow it. In place, since a second array would take longer
/// to allocate than to fill.
void narrow_columns(const Execution& exec, SellPattern& pattern) {
  const SliceStart* const starts = pattern.starts.data();
  Index* const columns = pattern.columns.data();
  const Index slices = pattern.lanes / slice_width;
  const auto is_compressed = allocate<std::uint8_t>("polychrome::sell::is_compressed", slices);
  for_each_row(
      exec, "polychrome::sell::compress_columns", slices, tuning::warp_size,
      KOKKOS_LAMBDA(Index)->Offset { return 0; },
      KOKKOS_LAMBDA(Index slice, const Subgroup& subgroup) {
        Index* const own = columns + starts[slice].columns();
        const Offset places = starts[slice + 1].columns() - starts[slice].columns();
        const bool fits =
            compress_columns(own, places, nullptr) && compress_columns(own, places, own);
        if (subgroup.leads()) is_compressed(slice) = fits ? 1 : 0;
      });
  pattern.spared_columns = sum_of<Offset>(
      exec, "polychrome::sell::spared_columns", slices, KOKKOS_LAMBDA(Index slice) {
        const Offset places = starts[slice + 1].columns() - starts[slice].columns();
        return is_compressed(slice) != 0 ? places - compressed_words(places) : 0;
      });
  if (pattern.spared_columns > 0) pattern.is_compressed = is_compressed;
}

SellPattern make_pattern(const Execution& exec, const Graph& graph, const Placement& placement) {
  SellPattern pattern;
  const Index rows = graph.rows();
  const auto lane_limit = static_cast<Index>(std::clamp(
      graph.entries() / tuning::busy_lanes, tuning::least_lane_limit, tuning::most_lane_limit));
  Segments segments{graph.lengths(), IndexMap(placement.visit_order),
                    IndexMap(placement.row_elements), rows, lane_limit};
  const Offset longest = longest_row(exec, graph);
  const Index count =
      longest > segments.piece_size() ? cut_long_rows(exec, segments, pattern) : rows;

  Array<Index> sorted;
  if (longest > lane_limit || is_ragged(exec, segments, graph.entries())) {
    sorted = sort_segments(exec, segments, count);
  }
  pattern.rows = rows;

  pattern.lanes = length(sorted) > 0 ? length(sorted) : whole_slices(rows);
  if (length(sorted) + length(placement.visit_order) + length(placement.row_elements) > 0) {
    pattern.targets =
        allocate<Index>("polychrome::sell::targets", pattern.lanes + pattern.cut_rows());
  }
  const auto spreads = deal_entries(exec, segments, count, sorted, pattern);

  const LaneColumns lanes{pattern.first_entries.data(), pattern.entry_counts.data(),
                          graph.columns.data(), IndexMap(placement.column_elements)};
  const auto models = tabulate<Index>(
      exec, "polychrome::sell::models", length(spreads),
      KOKKOS_LAMBDA(Index slice) { return lanes.longest_lane(slice); });
  pattern.starts = place_slices(exec, lanes, models, spreads);
  const SliceStart end = read_element(exec, pattern.starts, length(models));
  pattern.columns = allocate<Index>("polychrome::sell::columns", end.columns());
  pattern.diagonals = allocate<Diagonal>("polychrome::sell::diagonals", end.diagonals);
  write_columns(exec, lanes, models, pattern);
  pattern.places = end.values();
  return pattern;
}

}  // namespace

template <class Scalar>
void refill(const Execution& exec, const ConstArray<Scalar>& values,
            const SellMatrix<Scalar>& packed) {
  const SliceStart* const starts = packed.pattern.starts.data();
  const Diagonal* const diagonals = packed.pattern.diagonals.data();
  const Offset* const firsts = packed.pattern.first_entries.data();
  const Index* const counts = packed.pattern.entry_counts.data();
  const Scalar* const given = values.data();
  Scalar* const stored = packed.values.data();
  for_each(
      exec, "polychrome::sell::write_values", packed.pattern.lanes, KOKKOS_LAMBDA(Index lane) {
        const SliceStart start = starts[lane / slice_width];
        const SliceStart end = starts[lane / slice_width + 1];
        const Diagonal* diagonal =
            end.diagonals > start.diagonals ? diagonals + start.diagonals : nullptr;
        const Offset first = firsts[lane];
        const Index count = counts[lane];
        Index k = 0;
        for (Offset entry = start.values() + lane % slice_width; entry < end.values();
             entry += slice_width) {
          const bool is_used =
              diagonal != nullptr ? (diagonal++->lanes >> lane % slice_width & 1) != 0 : k < count;
          stored[entry] = is_used ? given[first + (k++ << start.spread())] : Scalar{0};
        }
      });
}

template <class Scalar>
SellMatrix<Scalar> to_sell(const Execution& exec, const Csr<Scalar>& matrix,
                           const Placement& placement, ColumnStorage storage) {
  if (matrix.rows() == 0) return {};
  SellPattern pattern = make_pattern(exec, matrix.graph(), placement);
  const auto listed = static_cast<Offset>(pattern.columns.extent(0));
  if (storage == ColumnStorage::narrow ||
      (storage == ColumnStorage::automatic && compression_saves_time &&
       listed >= least_narrowed_entries)) {
    narrow_columns(exec, pattern);
  }
  return pack_values<Scalar>(exec, pattern, matrix.values);
}

template <class Scalar>
SellMatrix<Scalar> pack_values(const Execution& exec, const SellPattern& pattern,
                               const ConstArray<Scalar>& values) {
  SellMatrix<Scalar> packed{
      pattern, allocate<Scalar>("polychrome::sell::values", pattern.places), {}};
  if (const Index pieces = length(pattern.row_of_piece); pieces > 0)
    packed.piece_sums =
        allocate<Scalar>("polychrome::sell::piece_sums", Offset{pieces} * block_width);
  refill(exec, values, packed);
  return packed;
}

#define POLYCHROME_INSTANTIATE(Scalar)                                                          \
  template void refill(const Execution&, const ConstArray<Scalar>&, const SellMatrix<Scalar>&); \
  template SellMatrix<Scalar> pack_values(const Execution&, const SellPattern&,                 \
                                          const ConstArray<Scalar>&);                           \
  template SellMatrix<Scalar> to_sell(const Execution&, const Csr<Scalar>&, const Placement&,   \
                                      ColumnStorage);
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
