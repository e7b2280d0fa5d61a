// Sorts the entries within each row or column, however their lengths vary, with no wait.
//
// An entry's key ends in its old position, so no two are equal, and its new place is the number of
// smaller keys. A crew counts those for a short segment, in registers. A long segment is cut into
// runs that are sorted likewise and then merged, with a thread for each entry.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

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

struct SegmentSort {
  /// The keys that a member of a crew holds.
  static constexpr int slots = tuning::on_gpu ? tuning::entries_per_member : 32;
  static constexpr Offset run_length = tuning::on_gpu ? slots * tuning::warp_size : 16384;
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
  WorkList<Run> runs{};

  /// Bad offsets can leave a slot of `keys` unwritten.
  KOKKOS_FORCEINLINE_FUNCTION Offset source_of(SortKey key) const {
    return smaller(format.position_of(key), segments.entries - 1);
  }

  KOKKOS_FORCEINLINE_FUNCTION SortKey load(Offset k) const {
    return is_in_place ? SortKey{low_bits(sorted.minors, k)} << 32 | static_cast<SortKey>(k)
                       : keys[k];
  }

  KOKKOS_FORCEINLINE_FUNCTION void store_indices(Offset k, SortKey key, Index segment) const {
    sorted.minors.set(k, format.minor_of(key));
    if (sorted.permutation.size() > 0) sorted.permutation.set(k, source_of(key));
    if (sorted.majors.size() > 0)
      sorted.majors.set(k, format.major_of(key, segment) + segments.base);
  }

  /// For an entry that has been through `keys`.
  KOKKOS_FORCEINLINE_FUNCTION void store(Offset k, SortKey key, Index segment) const {
    store_indices(k, key, segment);
    if (is_in_place) {
      sorted.values.copy(k, saved_values, source_of(key));
    } else {
      sorted.values.copy(k, values, source_of(key));
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void save_value(Offset k) const {
    if (is_in_place) saved_values.copy(k, values, k);
  }

  /// Sorts `count` entries from `first`: into their final places if they are the whole segment,
  /// or else into `keys`. The crews of a warp are in step.
  KOKKOS_FORCEINLINE_FUNCTION void sort_by_counting(const Crew& crew, Index segment, Offset first,
                                                    int count, bool is_whole) const {
    const int most = Crew::warp().max(count);
    const auto for_each_slot = [&](const auto& visit) {
      POLYCHROME_UNROLL
      for (int slot = 0; slot < slots; ++slot) {
        if ((slot % 2 == 0 || !tuning::on_gpu) && slot * crew.size() >= most) break;
        visit(slot, slot * crew.size() + crew.member());
      }
    };
    SortKey own[slots] = {};
    int rank[slots] = {};
    for_each_slot([&](int slot, int i) { own[slot] = i < count ? load(first + i) : ~SortKey{0}; });

    bool ascends = true;
    for_each_slot([&](int slot, int i) {
      const bool is_last = crew.member() == crew.size() - 1;
      const SortKey before = crew.value_of(is_last && slot > 0 ? own[slot - 1] : own[slot],
                                           (crew.member() - 1) & (crew.size() - 1));
      ascends &= i == 0 || before <= own[slot];
    });
    if (Crew::warp().any(!ascends)) {
      for_each_slot([&](int other_slot, int /*i*/) {
        for (int from = 0; from < crew.size(); ++from) {
          const SortKey other = crew.value_of(own[other_slot], from);
          for_each_slot([&](int slot, int /*i*/) { rank[slot] += other < own[slot] ? 1 : 0; });
        }
      });
    } else {
      for_each_slot([&](int slot, int i) { rank[slot] = i; });
    }

    crew.meet();
    for_each_slot([&](int slot, int i) {
      if (i >= count) return;
      if (is_whole) return store_indices(first + rank[slot], own[slot], segment);
      keys[first + rank[slot]] = own[slot];
      save_value(first + i);
    });
    for (int part = 0; is_whole && part < values.parts; ++part) {
      Offset words[slots] = {};
      for_each_slot([&](int slot, int i) {
        if (i < count) words[slot] = values.get(source_of(own[slot]), part);
      });
      crew.meet();
      for_each_slot([&](int slot, int i) {
        if (i < count) sorted.values.set(first + rank[slot], part, words[slot]);
      });
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void sort_if_short(Offset thread, int crew_size) const {
    const Crew crew = Crew::in_step(crew_size);
    const Index segment = row_of(thread, segment_count, crew_size);
    const EntrySpan span = segment != no_index ? segments[segment] : EntrySpan();
    const bool is_short = span.size() <= slots * crew.size();
    if (!is_short && crew.leads()) {
      runs.add(divide_up(span.size(), Offset{run_length}), [&](Offset i) {
        return Run{segment, static_cast<Index>(span.begin + i * run_length)};
      });
    }
    sort_by_counting(crew, segment, span.begin, is_short ? static_cast<int>(span.size()) : 0, true);
  }

  KOKKOS_FORCEINLINE_FUNCTION void sort_run(const Run& run) const {
    const EntrySpan span = segments[run.segment];
    const Offset end = smaller(run.first + run_length, span.end);
    const bool is_whole = span.size() <= run_length;
#if POLYCHROME_GPU
    sort_by_counting(Crew::warp(), run.segment, run.first, static_cast<int>(end - run.first),
                     is_whole);
#else
    // One thread would take far longer to count. It sorts a copy, which bad offsets cannot share.
    std::vector<SortKey> own(end - run.first);
    for (Offset k = run.first; k < end; ++k) {
      own[k - run.first] = load(k);
      save_value(k);
    }
    if (!std::is_sorted(own.begin(), own.end())) std::sort(own.begin(), own.end());
    if (!is_whole) std::copy(own.begin(), own.end(), keys + run.first);
    for (Offset k = run.first; is_whole && k < end; ++k) store(k, own[k - run.first], run.segment);
#endif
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
      store(place, key, segment);
    } else {
      spare_keys[place] = key;
    }
  }
};

static inline void sort_segments(const Execution& exec, SegmentSort sort) {
  const Offset entries = sort.segments.entries;
  const int crew_size = crew_size_for(entries, sort.segment_count);
  const Offset capacity = entries / (SegmentSort::slots * crew_size + 1) * 2;
  const WorkListMemory<Run> memory(exec, capacity);
  sort.runs = memory.list();
  for_each_thread(
      exec, "polychrome::segment_sort::short", Offset{sort.segment_count} * crew_size,
      KOKKOS_LAMBDA(Offset thread) { sort.sort_if_short(thread, crew_size); });

  const Offset warps = workers_for(exec, capacity, 4096);
  for_each_thread(
      exec, "polychrome::segment_sort::runs", warps * tuning::warp_size,
      KOKKOS_LAMBDA(Offset thread) {
        const Offset runs = sort.runs.size();
        for (Offset i = thread / tuning::warp_size; i < runs; i += warps)
          sort.sort_run(sort.runs.items[i]);
      });

  constexpr Offset group_size = tuning::on_gpu ? SegmentSort::run_length : 1;
  const Offset groups = workers_for(exec, divide_up(entries, SegmentSort::run_length), 1024);
  for (Offset width = SegmentSort::run_length; width < entries; width *= SegmentSort::fan_in) {
    for_each_thread(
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
