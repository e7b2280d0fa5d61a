// Dense to sparse where the lines lie across the contiguous direction. Neighbouring threads take
// neighbouring lines, so their reads are contiguous, and each takes a "run" of a few words.
#pragma once

#include <algorithm>

#include <polychrome/parallel/look_back_scan.hpp>
#include <polychrome/primitives/dense/entries.hpp>

namespace polychrome::primitives::across {

/// How lines are cut into runs. Words are stored with the line varying fastest, and the runs'
/// starts in the sparse matrix's order.
struct Runs {
  explicit Runs(const DenseLines& dense_lines)
      : lines(dense_lines), words_per_line(divide_up(lines.length, word_bits)) {
    // Long runs leave less to add up and make longer writes, but a GPU needs enough threads.
    constexpr Offset ample_threads = 1 << 16;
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
    const Subgroup warp = Subgroup::warp();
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

  /// Room for the nonzeros of a warp's words, or `absent`. A few are cheap to fetch again.
  KOKKOS_FORCEINLINE_FUNCTION Index take(int count) const {
    if (count * sizeof(Scalar) < stretch_size / 8) return absent;
    const Subgroup warp = Subgroup::warp();
    const Offset first =
        warp.value_of(warp.leads() ? Kokkos::atomic_fetch_add(taken, Offset{count}) : 0, 0);
    return first + count <= size ? static_cast<Index>(first) : absent;
  }

  KOKKOS_FORCEINLINE_FUNCTION void write(Offset place, Index /*position*/,
                                         const Scalar& value) const {
    values[place] = value;
  }
};

/// Reads those of a batch of a line's elements that `wanted` has bits for, and marks the nonzeros.
/// keep(value, is_wanted) sees them in order.
template <class Scalar, class Keep>
KOKKOS_FORCEINLINE_FUNCTION MaskWord read_batch(const Scalar* first, Offset stride, MaskWord wanted,
                                                const Keep& keep) {
  Scalar values[load_batch<Scalar>] = {};
  POLYCHROME_UNROLL
  for (int b = 0; b < load_batch<Scalar>; ++b) {
    if ((wanted >> b & 1) != 0) values[b] = first[b * stride];
  }
  MaskWord marks = 0;
  POLYCHROME_UNROLL
  for (int b = 0; b < load_batch<Scalar>; ++b) {
    marks |= (is_nonzero(values[b]) ? MaskWord{1} : 0) << b;
    keep(values[b], (wanted >> b & 1) != 0);
  }
  return marks;
}

/// Writes the words, and each run's count where its start will be.
template <class Scalar, bool shelves>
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
      const auto inside = static_cast<MaskWord>((std::uint64_t{1} << bits) - 1);
      int stashed = 0;
      const auto keep = [&](const Scalar& value, bool /*is_wanted*/) {
        if (shelves && is_nonzero(value) && stashed < Stash<Scalar>::row_size)
          Stash<Scalar>::row(rank_in_team())[stashed++] = value;
      };
      const Offset stride = runs.lines.position_stride;
      for (int bit = 0; bit < bits; bit += load_batch<Scalar>) {
        const Scalar* const first = dense + (word * word_bits + bit) * stride + line;
        const MaskWord wanted = tuning::on_gpu ? inside >> bit : 1;
        for (int k = 0; k < width; ++k)
          marks[k] |= read_batch(first + k, stride, wanted, keep) << bit;
      }
      const Offset number = Offset{word} * runs.lines.count + line;
      for (int k = 0; exists && k < width; ++k) {
        words[number + k] = marks[k];
        found[k] += count_bits(marks[k]);
      }
      if (shelves) {
        const Index place = set_aside(marks[0], line, word);
        if (exists) shelf.places[number] = place;
      }
    }
    if (run == runs.per_line) return;
    for (int k = 0; k < width; ++k) counts[Offset{line + k} * runs.per_line + run] = found[k];
  }

  /// Moves the warp's nonzeros to the shelf, and says where this word's went.
  KOKKOS_FORCEINLINE_FUNCTION Index set_aside(MaskWord marks, Index line, Index word) const {
    const MarkedElements marked(marks);
    const Index first = shelf.take(marked.total());
    if (first == shelf.absent) return first;
    marked.copy(shelf, [&](int k, int element) {
      const Place place = runs.place_of(element, line, word);
      const int in_word = marked.rank_in_word(k, element);
      const Scalar* from = dense + place.address;
      if (in_word < Stash<Scalar>::row_size)
        from = Stash<Scalar>::row_of(element / word_bits) + in_word;
      return Move<Scalar>{from, place.position, first + k};
    });
    return first + marked.before();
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
template <class Scalar, bool stashes>
struct Fill {
  Runs runs;
  const Scalar* dense;
  const MaskWord* words;
  const Offset* starts;
  Shelf<Scalar> shelf;
  EntryWriter<Scalar> entries;

  /// In whole teams.
  Offset threads() const {
    return divide_up<Offset>(runs.count() * runs.words_per_run, tuning::team_size) *
           tuning::team_size;
  }

  struct Task {
    Index line;
    Index run;
    Index word;
    bool exists;
    /// Of the word, in memory.
    Offset number;
  };

  KOKKOS_FORCEINLINE_FUNCTION Task task_of(Index thread) const {
    const Index among_runs = thread >> highest_bit(runs.words_per_run);
    const Index line = among_runs % runs.lines.count;
    const Index run = smaller(among_runs / runs.lines.count, runs.per_line);
    const Index word = run * runs.words_per_run + (thread & (runs.words_per_run - 1));
    return {line, run, word, word < runs.words_per_line, Offset{word} * runs.lines.count + line};
  }

  /// The team reads its nonzeros with neighbouring threads on neighbouring lines, each for the
  /// thread that will write them.
  KOKKOS_FORCEINLINE_FUNCTION void fill_stash(Index thread) const {
    const int rank = rank_in_team();
    const int team_lines = tuning::team_size >> highest_bit(runs.words_per_run);
    const int writer =
        (rank & (team_lines - 1)) * runs.words_per_run + (rank >> highest_bit(team_lines));
    const Task task = task_of(thread - rank + writer);
    const MaskWord marks = task.exists ? words[task.number] : 0;
    const Offset stride = runs.lines.position_stride;
    int stashed = 0;
    for (int bit = 0; bit < word_bits && marks != 0; bit += load_batch<Scalar>) {
      read_batch(dense + (Offset{task.word} * word_bits + bit) * stride + task.line, stride,
                 marks >> bit, [&](const Scalar& value, bool is_wanted) {
                   if (is_wanted && stashed < Stash<Scalar>::row_size)
                     Stash<Scalar>::row(writer)[stashed++] = value;
                 });
    }
    team_meets();
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index thread) const {
    const Subgroup warp = Subgroup::warp();
    const Task task = task_of(thread);
    const bool has_shelf = tuning::on_gpu && !stashes && shelf.size > 0;
    const Offset start = task.exists ? starts[Offset{task.line} * runs.per_line + task.run] : 0;
    const Index shelved = task.exists && has_shelf ? shelf.places[task.number] : shelf.absent;
    const MaskWord marks = task.exists ? words[task.number] : 0;
    if (stashes) fill_stash(thread);

    const MarkedElements marked(marks);
    const Offset shift =
        start - warp.value_of(marked.before(), warp.member() & -runs.words_per_run);
    marked.copy(entries, [&](int k, int element) {
      const int owner = element / word_bits;
      const Place place = runs.place_of(element, task.line, task.word);
      const Scalar* from = dense + place.address;
      if (stashes) {
        const int in_word = marked.rank_in_word(k, element);
        if (in_word < Stash<Scalar>::row_size) from = Stash<Scalar>::row_of(owner) + in_word;
      } else if (has_shelf) {
        const Index first = warp.value_of(shelved, owner);
        const int in_word = marked.rank_in_word(k, element);
        if (first != shelf.absent) from = shelf.values + first + in_word;
      }
      return Move<Scalar>{from, place.position, warp.value_of(shift, owner) + k};
    });
  }
};

}  // namespace polychrome::primitives::across
