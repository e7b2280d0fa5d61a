// Dense to sparse by reading the elements in the sparse matrix's own order, a stretch to a warp.
// The shape does not matter, since the lines are laid end to end.
#pragma once

#include <polychrome/parallel/look_back_scan.hpp>
#include <polychrome/primitives/dense/entries.hpp>

namespace polychrome::primitives::along {

/// One thread for each word, and for the place just past the end, where the last offset is found.
inline Offset threads_for(const DenseLines& lines) {
  return threads_sharing(lines.elements() + 1, word_bits);
}

/// Reads the stretch, and returns this member's word. The first `room` nonzeros go to the stash.
template <int room, class Scalar>
KOKKOS_FORCEINLINE_FUNCTION MaskWord word_of(const Stretch& stretch, const Scalar* dense) {
  constexpr int steps = tuning::on_gpu ? load_batch<Scalar> : word_bits;
  const Subgroup warp = Subgroup::warp();
  const int first_bit = warp.member() * word_bits;
  MaskWord word = 0;
  [[maybe_unused]] int found = 0;
  for (int first = 0; first < word_bits; first += steps) {
    Scalar values[steps] = {};
    stretch.walk(first, steps, [&](int step, Offset address) { values[step] = dense[address]; });
    POLYCHROME_UNROLL
    for (int step = 0; step < steps; ++step) {
      const bool is_marked = is_nonzero(values[step]);
      const std::uint64_t votes = warp.votes(is_marked);
      if (!tuning::on_gpu) {
        word |= static_cast<MaskWord>(votes) << step;
      } else if (first + step == first_bit / tuning::warp_size) {
        word = static_cast<MaskWord>(votes >> first_bit % tuning::warp_size);
      }
      if constexpr (room > 0) {
        const int place = found + warp.count_before(votes);
        if (is_marked && place < room) Stash<Scalar>::row_of(0)[place] = values[step];
        found += count_bits(votes);
      }
    }
  }
  return word;
}

KOKKOS_FORCEINLINE_FUNCTION void write_offsets(const Stretch& stretch, MaskWord word, Offset before,
                                               const OffsetWriter& writer) {
  const Subgroup warp = Subgroup::warp();
  stretch.for_each_start([&](Index line, int element) {
    const int owner = element / word_bits;
    const MaskWord earlier =
        warp.value_of(word, owner) & ((MaskWord{1} << element % word_bits) - 1);
    const Offset entries = warp.value_of(before, owner) + count_bits(earlier);
    if (line != no_index) writer.write(line, entries);
  });
}

/// The first `stashed` nonzeros are in the stash.
template <int stashed, class Scalar>
KOKKOS_FORCEINLINE_FUNCTION void write_entries(const Stretch& stretch, MaskWord word, Offset start,
                                               const Scalar* dense,
                                               const EntryWriter<Scalar>& writer) {
  MarkedElements(word).copy(writer, [&](int k, int element) {
    const Place place = stretch.place_of(element);
    const Scalar* from = dense + place.address;
    if (stashed > 0 && k < stashed) from = Stash<Scalar>::row_of(0) + k;
    return Move<Scalar>{from, place.position, start + k};
  });
}

struct WordTally {
  int count;
  MaskWord word;
};

/// Writes the offsets, the words, and where each stretch's entries start.
template <class Scalar>
struct Count {
  using Tally = WordTally;
  DenseLines lines;
  const Scalar* dense;
  OffsetWriter offsets;
  MaskWord* words;
  Offset* starts;

  KOKKOS_FORCEINLINE_FUNCTION void count(Index thread, Tally& tally) const {
    tally.word = word_of<0>(Stretch(lines, thread), dense);
    tally.count = count_bits(tally.word);
  }

  KOKKOS_FORCEINLINE_FUNCTION void finish(Index thread, const Tally& tally, Offset before) const {
    words[thread] = tally.word;
    if (Subgroup::warp().leads()) starts[thread / tuning::warp_size] = before;
    write_offsets(Stretch(lines, thread), tally.word, before, offsets);
  }
};

template <class Scalar>
struct Fill {
  DenseLines lines;
  const Scalar* dense;
  const MaskWord* words;
  const Offset* starts;
  EntryWriter<Scalar> entries;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index thread) const {
    const MaskWord word = words[thread];
    const Offset start = starts[thread / tuning::warp_size];
    write_entries<0>(Stretch(lines, thread), word, start, dense, entries);
  }
};

/// Counts and fills at once. The nonzeros wait in the stash until their places are known.
template <class Scalar, int room = Stash<Scalar>::row_size * tuning::warp_size>
struct Convert {
  using Tally = WordTally;
  DenseLines lines;
  const Scalar* dense;
  OffsetWriter offsets;
  EntryWriter<Scalar> entries;

  KOKKOS_FORCEINLINE_FUNCTION void count(Index thread, Tally& tally) const {
    tally.word = word_of<room>(Stretch(lines, thread), dense);
    tally.count = count_bits(tally.word);
  }

  KOKKOS_FORCEINLINE_FUNCTION void finish(Index thread, const Tally& tally, Offset before) const {
    const Stretch stretch(lines, thread);
    write_entries<room>(stretch, tally.word, Subgroup::warp().value_of(before, 0), dense, entries);
    write_offsets(stretch, tally.word, before, offsets);
  }
};

}  // namespace polychrome::primitives::along
