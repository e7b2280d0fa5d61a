// Dense to sparse by reading the elements in the sparse matrix's own order, a stretch to a warp.
// The shape does not matter, since the lines are laid end to end.
#pragma once

#include <polychrome/core/running_total.hpp>
#include <polychrome/primitives/dense_entries.hpp>

namespace polychrome::primitives::along {

/// One thread for each word, and for the place just past the end, where the last offset is found.
inline Offset threads_for(const DenseLines& lines) {
  return threads_sharing(lines.elements() + 1, word_bits);
}

/// Reads `steps` of this member's elements into `values`, and adds what they mark to the words.
template <int steps, class Scalar>
KOKKOS_FORCEINLINE_FUNCTION void mark(const Stretch& stretch, const Scalar* dense, int first_step,
                                      Scalar (&values)[steps], MaskWord& word) {
  const Crew warp = Crew::warp();
  stretch.walk(first_step, steps, [&](int step, Offset address) { values[step] = dense[address]; });
  const int first_bit = warp.member() * word_bits;
  POLYCHROME_UNROLL
  for (int step = 0; step < steps; ++step) {
    const std::uint64_t votes = warp.votes(is_nonzero(values[step]));
    if (!tuning::on_gpu) {
      word |= static_cast<MaskWord>(votes) << (first_step + step);
    } else if (first_step + step == first_bit / tuning::warp_size) {
      word = static_cast<MaskWord>(votes >> first_bit % tuning::warp_size);
    }
  }
}

template <int steps, class Scalar>
KOKKOS_FORCEINLINE_FUNCTION MaskWord word_of(const Stretch& stretch, const Scalar* dense) {
  MaskWord word = 0;
  for (int first = 0; first < word_bits; first += steps) {
    Scalar values[steps] = {};
    mark(stretch, dense, first, values, word);
  }
  return word;
}

KOKKOS_FORCEINLINE_FUNCTION void write_offsets(const Stretch& stretch, MaskWord word, Offset before,
                                               const OffsetWriter& writer) {
  const Crew warp = Crew::warp();
  stretch.for_each_start([&](Index line, int element) {
    const int owner = element / word_bits;
    const MaskWord earlier =
        warp.value_of(word, owner) & ((MaskWord{1} << element % word_bits) - 1);
    const Offset entries = warp.value_of(before, owner) + count_bits(earlier);
    if (line != no_index) writer.write(line, entries);
  });
}

template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION void write_entries(const Stretch& stretch, MaskWord word, Offset start,
                                               const Scalar* dense,
                                               const EntryWriter<Scalar>& writer) {
  MarkedElements(word).copy(writer, [&](int k, int element) {
    const Place place = stretch.place_of(element);
    return Move<Scalar>{dense + place.address, place.position, start + k};
  });
}

struct WordTally {
  int count;
  MaskWord word;
};

/// Writes the offsets, the words, and where each stretch's entries start.
template <class Scalar, int steps>
struct Count {
  using Tally = WordTally;
  DenseLines lines;
  const Scalar* dense;
  OffsetWriter offsets;
  MaskWord* words;
  Offset* starts;

  KOKKOS_FORCEINLINE_FUNCTION void count(Index thread, Tally& tally) const {
    tally.word = word_of<steps>(Stretch(lines, thread), dense);
    tally.count = count_bits(tally.word);
  }

  KOKKOS_FORCEINLINE_FUNCTION void finish(Index thread, const Tally& tally, Offset before) const {
    words[thread] = tally.word;
    if (Crew::warp().leads()) starts[thread / tuning::warp_size] = before;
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
    write_entries(Stretch(lines, thread), word, start, dense, entries);
  }
};

/// Counts and fills at once. The nonzeros are still in the cache when their places become known.
template <class Scalar, int steps>
struct Convert {
  using Tally = WordTally;
  DenseLines lines;
  const Scalar* dense;
  OffsetWriter offsets;
  EntryWriter<Scalar> entries;

  KOKKOS_FORCEINLINE_FUNCTION void count(Index thread, Tally& tally) const {
    tally.word = word_of<steps>(Stretch(lines, thread), dense);
    tally.count = count_bits(tally.word);
  }

  KOKKOS_FORCEINLINE_FUNCTION void finish(Index thread, const Tally& tally, Offset before) const {
    const Stretch stretch(lines, thread);
    write_entries(stretch, tally.word, Crew::warp().value_of(before, 0), dense, entries);
    write_offsets(stretch, tally.word, before, offsets);
  }
};

}  // namespace polychrome::primitives::along
