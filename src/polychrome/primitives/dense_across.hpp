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
    // Long runs leave less to add up, but a GPU needs several waves of threads.
    const Offset ample_threads = Offset{1} << 20;
    const Offset longest = tuning::on_gpu ? std::clamp<Offset>(words() / ample_threads, 1, 8) : 2;
    per_line = static_cast<Index>(divide_up<Offset>(words_per_line, longest));
    words_per_run = per_line > 0 ? divide_up(words_per_line, per_line) : 0;
  }

  Offset words() const { return Offset{lines.count} * words_per_line; }
  KOKKOS_FORCEINLINE_FUNCTION Offset count() const { return Offset{lines.count} * per_line; }

  DenseLines lines;
  Index words_per_line;
  Index per_line;
  Index words_per_run;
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

  KOKKOS_FORCEINLINE_FUNCTION Index threads_per_run() const {
    return divide_up(runs.lines.count, Index{lines_per_thread});
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index thread) const {
    const Index run = thread / threads_per_run();
    const Index line = thread % threads_per_run() * lines_per_thread;
    const int width =
        tuning::on_gpu ? 1 : smaller(runs.lines.count - line, Index{lines_per_thread});
    const Index first_word = run * runs.words_per_run;
    const Index end_word = smaller(first_word + runs.words_per_run, runs.words_per_line);
    int found[lines_per_thread] = {};
    for (Index word = first_word; word < end_word; ++word) {
      MaskWord marks[lines_per_thread] = {};
      const int bits = smaller(runs.lines.length - word * word_bits, Index{word_bits});
      for (int bit = 0; bit < bits; bit += batch) {
        const Scalar* const first =
            dense + (word * word_bits + bit) * runs.lines.position_stride + line;
        for (int k = 0; k < width; ++k) marks[k] |= marks_of(first + k, bits - bit) << bit;
      }
      for (int k = 0; k < width; ++k) {
        words[Offset{word} * runs.lines.count + line + k] = marks[k];
        found[k] += count_bits(marks[k]);
      }
    }
    for (int k = 0; k < width; ++k) counts[Offset{line + k} * runs.per_line + run] = found[k];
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

/// For whole warps.
template <class Scalar>
struct Fill {
  Runs runs;
  const Scalar* dense;
  const MaskWord* words;
  const Offset* starts;
  EntryWriter<Scalar> entries;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index thread) const {
    const Crew warp = Crew::warp();
    const Index run = smaller(thread / runs.lines.count, runs.per_line);
    const Index line = thread % runs.lines.count;
    const auto marks_in = [&](Index word) {
      return word < runs.words_per_line ? words[Offset{word} * runs.lines.count + line] : 0;
    };
    const Index end_word = (run + 1) * runs.words_per_run;
    MaskWord next_marks = marks_in(run * runs.words_per_run);
    Offset start = run < runs.per_line ? starts[Offset{line} * runs.per_line + run] : 0;
    for (Index word = run * runs.words_per_run; word < end_word; ++word) {
      const MaskWord marks = next_marks;
      if (word + 1 < end_word) next_marks = marks_in(word + 1);
      const MarkedElements marked(marks);
      const Offset shift = start - marked.before();
      marked.copy(dense, entries, [&](int k, int element) {
        const int owner = element / word_bits;
        const Index position = warp.value_of(word, owner) * word_bits + element % word_bits;
        const Offset address = position * runs.lines.position_stride + warp.value_of(line, owner);
        return Move{{address, position}, warp.value_of(shift, owner) + k};
      });
      start += count_bits(marks);
    }
  }
};

}  // namespace polychrome::primitives::across
