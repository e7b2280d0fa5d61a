// Sorts the entries within each row or column, however their lengths vary, with no wait.
//
// An entry's key ends in its old position, so no two are equal and the order is always the same. A
// subgroup sorts a short segment in its team's memory. A long one is cut into runs that are sorted
// likewise and then merged: each entry's new place is the number of smaller keys.
#pragma once

#include <algorithm>
#include <utility>

#include <polychrome/parallel/row_loops.hpp>
#include <polychrome/parallel/team_sort.hpp>
#include <polychrome/parallel/thread_loop.hpp>
#include <polychrome/primitives/flaws.hpp>
#include <polychrome/primitives/value_words.hpp>
#include <polychrome/primitives/work_list.hpp>

namespace polychrome::primitives {

using SortKey = std::uint64_t;

/// Entries are ordered by a major index, then a minor one, then their position. A segment holds
/// 2^shift major indices, and the positions are below 2^(32 - shift).
struct KeyFormat {
  int shift = 0;

  KOKKOS_FORCEINLINE_FUNCTION SortKey key(Offset major, std::uint32_t minor, Offset at) const {
    const auto within = static_cast<SortKey>(major) & ((SortKey{1} << shift) - 1);
    return (within << 31 | (minor & minor_bits)) << (32 - shift) | static_cast<SortKey>(at);
  }

  KOKKOS_FORCEINLINE_FUNCTION Offset major_of(SortKey key, Offset segment) const {
    return segment << shift | static_cast<Offset>(key >> (63 - shift));
  }

  KOKKOS_FORCEINLINE_FUNCTION Offset minor_of(SortKey key) const {
    return static_cast<Offset>(key >> (32 - shift) & minor_bits);
  }

  KOKKOS_FORCEINLINE_FUNCTION Offset position_of(SortKey key) const {
    return static_cast<std::uint32_t>(key) << shift >> shift;
  }

  static constexpr std::uint32_t minor_bits = 0x7fffffff;
};

/// Where sorted entries go. `majors` and `permutation` may be empty.
struct SortedEntries {
  Indices majors;
  Indices minors;
  Indices permutation;
  ValueWords<void> values;
};

/// Entries of one segment that are sorted together before any merge.
struct Run {
  Index segment;
  Index first;
};

/// Sorts `count` keys that a subgroup shares. The subgroups of a warp are in step.
KOKKOS_FORCEINLINE_FUNCTION void sort_shared(const Subgroup& subgroup, SortKey* keys, int count) {
  const Subgroup warp = Subgroup::warp();
  bool falls = false;
  for (int i = subgroup.member() + 1; i < count; i += subgroup.size())
    falls |= keys[i] < keys[i - 1];
  if (!warp.any(falls)) return;
#ifndef POLYCHROME_DEVICE_PASS
  constexpr int few = 48;
  if (count <= few) {
    SortKey given[few];
    std::copy(keys, keys + count, given);
    return sort_by_counting(subgroup, given, count, keys);
  }
#endif
  sort_in_place(subgroup, keys, count, warp.max(count));
}

struct SegmentSort {
  /// The keys that a member of a subgroup holds.
  static constexpr int slots = tuning::on_gpu ? tuning::entries_per_member : 4096;
  static constexpr Offset run_length = slots * tuning::warp_size;
  /// The runs that one merge joins.
  static constexpr Offset fan_in = tuning::on_gpu ? 16 : 4;

  RowSpans segments;
  Index segment_count = 0;
  KeyFormat format;
  /// Each has room for all entries.
  SortKey* keys = nullptr;
  SortKey* spare_keys = nullptr;
  /// Whether the entries are in `sorted` already, and not in `keys`. Long segments then need room
  /// in `saved_values`.
  bool is_in_place = false;
  ValueWords<const void> values;
  ValueWords<void> saved_values;
  SortedEntries sorted;
  /// For entries that are in place: their offsets are checked, and their indices against the count.
  Flaws flaws{};
  Offset minor_count = 0;
  WorkList<Run> runs{};

  /// Bad offsets can leave a slot of `keys` unwritten.
  KOKKOS_FORCEINLINE_FUNCTION Offset source_of(SortKey key) const {
    return smaller(format.position_of(key), segments.entries - 1);
  }

  KOKKOS_FORCEINLINE_FUNCTION void store_indices(Offset k, SortKey key, Index segment) const {
    sorted.minors.set(k, format.minor_of(key));
    if (sorted.permutation.size() > 0) sorted.permutation.set(k, source_of(key));
    if (sorted.majors.size() > 0)
      sorted.majors.set(k, format.major_of(key, segment) + segments.base);
  }

  /// Sorts `count` entries from `first`: into their final places if they are the whole segment,
  /// or else into `keys`. The subgroups of a warp are in step.
  KOKKOS_FORCEINLINE_FUNCTION void sort_stretch(Offset thread, const Subgroup& subgroup,
                                                Index segment, Offset first, int count,
                                                bool is_whole) const {
    // One slot more for each thread puts the subgroups in different banks.
    POLYCHROME_TEAM_MEMORY SortKey team_keys[small_team * (slots + 1)];
    POLYCHROME_TEAM_MEMORY Offset team_words[small_team * (slots + 1)];
    const int start =
        ((static_cast<int>(thread) & (small_team - 1)) - subgroup.member()) * (slots + 1);
    SortKey* const own = team_keys + start;
    Offset* const words = team_words + start;
    const auto for_own = [&](const auto& visit) {
      for (int i = subgroup.member(); i < count; i += subgroup.size()) visit(i);
    };
    // Loads that go out together. Those past the end repeat the last.
    const auto load_all = [&](auto* to, const auto& load_one) {
      constexpr int at_once = tuning::on_gpu ? 4 : 1;
      for (int i = subgroup.member(); i < count; i += at_once * subgroup.size()) {
        std::remove_reference_t<decltype(*to)> loaded[at_once];
        POLYCHROME_UNROLL
        for (int j = 0; j < at_once; ++j)
          loaded[j] = load_one(smaller(i + j * subgroup.size(), count - 1));
        POLYCHROME_UNROLL
        for (int j = 0; j < at_once; ++j) {
          if (i + j * subgroup.size() < count) to[i + j * subgroup.size()] = loaded[j];
        }
      }
      subgroup.meet();
    };

    subgroup.meet();
    if (is_in_place) {
      load_all(own, [&](int i) {
        return KeyFormat().key(0, low_bits(sorted.minors, first + i), first + i);
      });
      for_own([&](int i) {
        flaws.check_index(sorted.minors[first + i], segments.base, minor_count, first + i);
      });
    } else {
      load_all(own, [&](int i) { return keys[first + i]; });
    }
    sort_shared(subgroup, own, count);
    if (!is_whole) {
      return for_own([&](int i) {
        keys[first + i] = own[i];
        if (is_in_place) saved_values.copy(first + i, values, first + i);
      });
    }
    for_own([&](int i) { store_indices(first + i, own[i], segment); });
    for (int part = 0; part < values.parts; ++part) {
      load_all(words, [&](int i) { return values.get(source_of(own[i]), part); });
      for_own([&](int i) { sorted.values.set(first + i, part, words[i]); });
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void sort_if_short(Offset thread, int subgroup_size) const {
    const Subgroup subgroup = Subgroup::in_step(subgroup_size);
    const Index segment = row_of(thread, segment_count, subgroup_size);
    const EntrySpan span = segment != no_index ? segments[segment] : EntrySpan();
    if (is_in_place && segment != no_index && subgroup.leads())
      flaws.check_row(segments, segment_count, segment);
    const bool is_short = span.size() <= slots * subgroup.size();
    if (!is_short && subgroup.leads()) {
      runs.add(divide_up(span.size(), Offset{run_length}), [&](Offset i) {
        return Run{segment, static_cast<Index>(span.begin + i * run_length)};
      });
    }
    sort_stretch(thread, subgroup, segment, span.begin,
                 is_short ? static_cast<int>(span.size()) : 0, true);
  }

  KOKKOS_FORCEINLINE_FUNCTION void sort_run(Offset thread, const Run& run) const {
    const EntrySpan span = segments[run.segment];
    const auto count = static_cast<int>(smaller(span.end - run.first, Offset{run_length}));
    sort_stretch(thread, Subgroup::warp(), run.segment, run.first, count,
                 span.size() <= run_length);
  }

  /// Moves entry k of a segment from a sorted stretch of `width` to one that is fan_in times that.
  KOKKOS_FORCEINLINE_FUNCTION void merge(Index segment, const EntrySpan& span, Offset k,
                                         Offset width) const {
    const Offset begin = span.begin + ((k - span.begin) & -(width * fan_in));
    const Offset end = smaller(begin + width * fan_in, span.end);
    const SortKey key = keys[k];
    Offset place = begin;
    for (Offset first = begin; first < end; first += width) {
      const SortKey* const others = keys + first;
      const auto count = static_cast<Index>(smaller(width, end - first));
      const bool is_own = first <= k && k < first + width;
      place +=
          is_own ? k - first : partition_point(count, [&](Index i) { return others[i] < key; });
    }
    if (span.size() <= width * fan_in) {
      store_indices(place, key, segment);
      sorted.values.copy(place, values, source_of(key));
    } else {
      spare_keys[place] = key;
    }
  }
};

static inline void sort_segments(const Execution& exec, SegmentSort sort) {
  const Offset entries = sort.segments.entries;
  const int subgroup_size = subgroup_size_for(entries, sort.segment_count);
  const Offset capacity = entries / (SegmentSort::slots * subgroup_size + 1) * 2;
  const WorkListMemory<Run> memory(exec, capacity);
  sort.runs = memory.list();
  for_whole_teams<10>(
      exec, "polychrome::segment_sort::short", Offset{sort.segment_count} * subgroup_size,
      KOKKOS_LAMBDA(Offset thread) { sort.sort_if_short(thread, subgroup_size); });

  constexpr Offset team_warps = small_team / tuning::warp_size;
  const Offset warps = divide_up(workers_for(exec, capacity, 16384), team_warps) * team_warps;
  for_whole_teams<10>(
      exec, "polychrome::segment_sort::runs", warps * tuning::warp_size,
      KOKKOS_LAMBDA(Offset thread) {
        const Offset runs = sort.runs.size();
        for (Offset i = thread / tuning::warp_size; i < runs; i += warps)
          sort.sort_run(thread, sort.runs.items[i]);
      });

  if (sort.is_in_place) sort.values = sort.saved_values.as_input();
  constexpr Offset group_size = tuning::on_gpu ? SegmentSort::run_length : 1;
  const Offset groups = workers_for(exec, divide_up(entries, SegmentSort::run_length), 4096);
  for (Offset width = SegmentSort::run_length; width < entries; width *= SegmentSort::fan_in) {
    for_whole_teams(
        exec, "polychrome::segment_sort::merge", groups * group_size, KOKKOS_LAMBDA(Offset thread) {
          const Offset runs = sort.runs.size();
          for (Offset i = thread / group_size; i < runs; i += groups) {
            const Run run = sort.runs.items[i];
            const EntrySpan span = sort.segments[run.segment];
            if (span.size() <= width) continue;
            const Offset end = smaller(run.first + SegmentSort::run_length, span.end);
            for (Offset k = run.first + thread % group_size; k < end; k += group_size)
              sort.merge(run.segment, span, k, width);
          }
        });
    std::swap(sort.keys, sort.spare_keys);
  }
}

}  // namespace polychrome::primitives
