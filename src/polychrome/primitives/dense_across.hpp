// Dense to sparse where the lines lie across the contiguous direction. Neighbouring threads take
// neighbouring lines, so their reads are contiguous, and each takes a "run" of a few words.
#pragma once

#include <algorithm>

#include <polychrome/core/running_total.hpp>
#include <polychrome/primitives/dense_entries.hpp>

namespace polychrome::primitives::across {

/// How lines are cut into runs. Words are stored with the line varying fastest, and the runs'
/// starts in the sparse matrix's order.
struct Runs {
  explicit Runs(const DenseLines& dense_lines)
      : lines(dense_lines), words_per_line(divide_up(lines.length, word_bits)) {
    // Long runs leave less to add up and make longer writes, but a GPU needs enough threads.
    constexpr Offset ample_threads = 1 << 17;
    constexpr Index longest = tuning::on_gpu ? 8 : 1;
    while (words_per_run < std::min(longest, words_per_line) &&
           words() >= 2 * words_per_run * ample_threads) {
      words_per_run *= 2;
    }
    per_line = divide_up(words_per_line, words_per_run);
  }

  Offset words() const { return Offset{lines.count} * words_per_line; }
  KOKKOS_FORCEINLINE_FUNCTION Offset count() const { return Offset{lines.count} * per_line; }

  /// Of a bit in the word of member element / word_bits. Each member gives its own line and word.
  KOKKOS_FORCEINLINE_FUNCTION Place place_of(int element, Index line, Index word) const {
    const Crew warp = Crew::warp();
    const int owner = element / word_bits;
    const Index position = warp.value_of(word, owner) * word_bits + element % word_bits;
    return {position * lines.position_stride + warp.value_of(line, owner), position};
  }

  DenseLines lines;
  Index words_per_line;
  /// A power of two.
  Index words_per_run = 1;
  Index per_line = 0;
};

/// Where a GPU sets nonzeros aside until their places are known, so as not to fetch them from the
/// dense matrix again. It may have any size: what does not fit is fetched.
template <class Scalar>
struct Shelf {
  static constexpr Index absent = -1;

  Scalar* values = nullptr;
  Index size = 0;
  /// How much has been asked for, starting from zero.
  Offset* taken = nullptr;
  /// For each word, where its nonzeros are, or `absent`.
  Index* places = nullptr;

  /// Room for the nonzeros of a warp's words, or `absent`. A few are cheap to fetch again, and many
  /// would take as long to set aside.
  KOKKOS_FORCEINLINE_FUNCTION Index take(int count) const {
    if (count < stretch_size / 64 || count > stretch_size / 3) return absent;
    const Crew warp = Crew::warp();
    const Offset first =
        warp.value_of(warp.leads() ? Kokkos::atomic_fetch_add(taken, Offset{count}) : 0, 0);
    return first + count <= size ? static_cast<Index>(first) : absent;
  }

  KOKKOS_FORCEINLINE_FUNCTION void write(Offset place, Index /*position*/,
                                         const Scalar& value) const {
    values[place] = value;
  }
};

/// Writes the words, and each run's count where its start will be.
template <class Scalar, int batch>
struct Mark {
  /// A CPU thread reads several cache lines at each position.
  static constexpr int lines_per_thread = tuning::on_gpu ? 1 : 128;

  Runs runs;
  const Scalar* dense;
  MaskWord* words;
  Offset* counts;
  Shelf<Scalar> shelf;

  Offset threads() const { return threads_sharing(Offset{threads_per_run()} * runs.per_line, 1); }

  KOKKOS_FORCEINLINE_FUNCTION Index threads_per_run() const {
    return divide_up(runs.lines.count, Index{lines_per_thread});
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index thread) const {
    const Index run = smaller(thread / threads_per_run(), runs.per_line);
    const Index line = thread % threads_per_run() * lines_per_thread;
    const int width =
        tuning::on_gpu ? 1 : smaller(runs.lines.count - line, Index{lines_per_thread});
    int found[lines_per_thread] = {};
    for (Index word = run * runs.words_per_run; word < (run + 1) * runs.words_per_run; ++word) {
      const bool exists = word < runs.words_per_line;
      MaskWord marks[lines_per_thread] = {};
      const int bits = exists ? smaller(runs.lines.length - word * word_bits, Index{word_bits}) : 0;
      for (int bit = 0; bit < bits; bit += batch) {
        const Scalar* const first =
            dense + (word * word_bits + bit) * runs.lines.position_stride + line;
        for (int k = 0; k < width; ++k) marks[k] |= marks_of(first + k, bits - bit) << bit;
      }
      const Offset number = Offset{word} * runs.lines.count + line;
      for (int k = 0; exists && k < width; ++k) {
        words[number + k] = marks[k];
        found[k] += count_bits(marks[k]);
      }
      if (tuning::on_gpu && shelf.size > 0) {
        const Index place = set_aside(marks[0], line, word);
        if (exists) shelf.places[number] = place;
      }
    }
    if (run == runs.per_line) return;
    for (int k = 0; k < width; ++k) counts[Offset{line + k} * runs.per_line + run] = found[k];
  }

  /// Copies the warp's nonzeros while they are in the cache, and says where this word's went.
  KOKKOS_FORCEINLINE_FUNCTION Index set_aside(MaskWord marks, Index line, Index word) const {
    const MarkedElements marked(marks);
    const Index first = shelf.take(marked.total());
    if (first == shelf.absent) return first;
    marked.copy(shelf, [&](int k, int element) {
      const Place place = runs.place_of(element, line, word);
      return Move<Scalar>{dense + place.address, place.position, first + k};
    });
    return first + marked.before();
  }

  KOKKOS_FORCEINLINE_FUNCTION MaskWord marks_of(const Scalar* first, int available) const {
    Scalar values[batch] = {};
    POLYCHROME_UNROLL
    for (int b = 0; b < batch; ++b) {
      if (b < available) values[b] = first[b * runs.lines.position_stride];
    }
    MaskWord marks = 0;
    POLYCHROME_UNROLL
    for (int b = 0; b < batch; ++b) marks |= (is_nonzero(values[b]) ? MaskWord{1} : 0) << b;
    return marks;
  }
};

/// Turns the runs' counts into their starts, and writes the offsets.
struct AddUp {
  static constexpr int share = 4;
  struct Tally {
    int count;
    int of_run[share];
  };

  Runs runs;
  Offset* starts;
  OffsetWriter offsets;

  /// With one more run, an empty one, that starts at the last offset.
  Offset threads() const { return threads_sharing(runs.count() + 1, share); }

  KOKKOS_FORCEINLINE_FUNCTION void count(Index thread, Tally& tally) const {
    tally.count = 0;
    for (int k = 0; k < share; ++k) {
      const Offset run = Offset{thread} * share + k;
      tally.of_run[k] = run < runs.count() ? static_cast<int>(starts[run]) : 0;
      tally.count += tally.of_run[k];
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void finish(Index thread, const Tally& tally, Offset before) const {
    const Offset first = Offset{thread} * share;
    auto line = divide_up<Offset>(first, runs.per_line);
    for (int k = 0; k < share; ++k) {
      if (first + k < runs.count()) starts[first + k] = before;
      if (first + k == line * runs.per_line && line <= runs.lines.count)
        offsets.write(static_cast<Index>(line++), before);
      before += tally.of_run[k];
    }
  }
};

/// One thread for each word, so that a warp writes whole runs.
template <class Scalar>
struct Fill {
  Runs runs;
  const Scalar* dense;
  const MaskWord* words;
  const Offset* starts;
  Shelf<Scalar> shelf;
  EntryWriter<Scalar> entries;

  Offset threads() const { return threads_sharing(runs.count() * runs.words_per_run, 1); }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index thread) const {
    const Crew warp = Crew::warp();
    const Index in_run = thread & (runs.words_per_run - 1);
    const Index task = thread >> highest_bit(runs.words_per_run);
    const Index run = smaller(task / runs.lines.count, runs.per_line);
    const Index line = task % runs.lines.count;
    const Index word = run * runs.words_per_run + in_run;
    const bool exists = word < runs.words_per_line;
    const bool has_shelf = tuning::on_gpu && shelf.size > 0;
    const Offset number = Offset{word} * runs.lines.count + line;
    const Offset start = exists ? starts[Offset{line} * runs.per_line + run] : 0;
    const Index shelved = exists && has_shelf ? shelf.places[number] : shelf.absent;

    const MarkedElements marked(exists ? words[number] : 0);
    const Offset shift = start - warp.value_of(marked.before(), warp.member() - in_run);
    marked.copy(entries, [&](int k, int element) {
      const int owner = element / word_bits;
      const Place place = runs.place_of(element, line, word);
      const Scalar* from = dense + place.address;
      if (has_shelf) {
        const Index first = warp.value_of(shelved, owner);
        const int in_word = k - warp.value_of(marked.before(), owner);
        if (first != shelf.absent) from = shelf.values + first + in_word;
      }
      return Move<Scalar>{from, place.position, warp.value_of(shift, owner) + k};
    });
  }
};

}  // namespace polychrome::primitives::across
