// Finds the slices of a SplitMatrix whose columns have a shorter form, and writes that.
#pragma once

#include <polychrome/parallel/row_loops.hpp>
#include <polychrome/sparse/sell/column_compression.hpp>
#include <polychrome/sparse/sell/split_matrix.hpp>

namespace polychrome {

/// NarrowColumns::starts. Sharing must at least halve a slice's columns.
static Array<std::uint64_t> find_run_starts(const Execution& exec,
                                            const ConstArray<Offset>& offsets, const Index* columns,
                                            Index zero_column, bool tries_compression) {
  constexpr int width = tuning::slice_width;
  const Index slices = length(offsets) - 1;
  const auto starts = allocate<std::uint64_t>("polychrome::narrow::starts", slices);
  for_each_row(
      exec, "polychrome::narrow::find", slices, tuning::warp_size,
      KOKKOS_LAMBDA(Index)->Offset { return 0; },
      KOKKOS_LAMBDA(Index slice, const Subgroup& subgroup) {
        std::uint64_t bits = 0;
        for (int lane = subgroup.member(); lane < width; lane += subgroup.size()) {
          const RowPlace place(offsets.data() + slice, lane);
          bool begins = lane == 0 || place.is_wide;
          const Offset end = begins ? 0 : place.slice_entries;
          for (Offset k = 0; k < end && (tuning::on_gpu || !begins); k += width) {
            const Index column = columns[place.first + k];
            const Index before = columns[place.first + k - 1];
            begins |= column != before + 1 || column == zero_column;
          }
          bits |= subgroup.votes(begins) << (lane - subgroup.member());
        }
        if (2 * count_bits(bits) > width) {
          const RowPlace place(offsets.data() + slice, 0);
          const bool is_compressed =
              tries_compression && !place.is_wide &&
              compress_columns(columns + place.first, place.slice_entries, nullptr);
          bits = is_compressed ? +NarrowColumns::compressed : 0;
        }
        if (subgroup.leads()) starts(slice) = bits;
      });
  return starts;
}

/// For the slices of L and then of U.
static NarrowColumns narrow_columns(const Execution& exec, const ConstArray<Offset>& offsets,
                                    const Index* columns, Index zero_column,
                                    bool tries_compression) {
  constexpr int width = tuning::slice_width;
  const auto starts = find_run_starts(exec, offsets, columns, zero_column, tries_compression);
  const Index slices = length(starts);
  const auto firsts = offsets_of<Offset>(
      exec, "polychrome::narrow::offsets", slices, KOKKOS_LAMBDA(Index slice) {
        const Offset places = RowPlace(offsets.data() + slice, 0).slice_entries;
        return starts(slice) == NarrowColumns::compressed
                   ? compressed_words(places)
                   : places / width * count_bits(starts(slice));
      });
  const Offset total = read_element(exec, firsts, slices);
  if (total == 0) return {};
  const auto words = allocate<Index>("polychrome::narrow::columns", total);
  for_each_row(
      exec, "polychrome::narrow::fill", slices, tuning::warp_size,
      KOKKOS_LAMBDA(Index)->Offset { return 0; },
      KOKKOS_LAMBDA(Index slice, const Subgroup& subgroup) {
        const RowPlace place(offsets.data() + slice, 0);
        if (starts(slice) == NarrowColumns::compressed) {
          compress_columns(columns + place.first, place.slice_entries, &words(firsts(slice)));
          return;
        }
        const Offset steps = place.slice_entries / width;
        Offset run = firsts(slice);
        for (std::uint64_t left = starts(slice); left != 0; left &= left - 1, run += steps) {
          const Index* const own = columns + place.first + lowest_bit(left);
          for (Offset k = subgroup.member(); k < steps; k += subgroup.size())
            words(run + k) = own[k * width];
        }
      });
  return {starts, firsts, words};
}

}  // namespace polychrome
