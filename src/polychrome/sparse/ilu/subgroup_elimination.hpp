// The elimination of elimination.hpp, as a GPU's subgroup does it on a row in shared memory.
//
// A member *owns* an entry of L, which brings a *pair* for each entry of that row of U. Which pairs
// *hit* the row's pattern depends on no value, so the subgroup lists the hits first, and only then
// waits for their values. Little is left to do when the last arrives.
//
// A long row is cut into segments, with a warp for each. Every segment goes through all of L before
// its own end, and takes the hits in its own range of columns.
//
// Finished values go through an array that starts as pending (backend/sync_free_flag.hpp). In it, a
// Layout has two places at handed_pivot(row, upper), and moves an entry's place by
// handed_lower(row) or handed_upper(row).
#pragma once

#include <polychrome/backend/intrinsics.hpp>
#include <polychrome/backend/subgroup.hpp>
#include <polychrome/backend/sync_free_flag.hpp>
#include <polychrome/sparse/ilu/stored_row.hpp>
#include <polychrome/sparse/ilu/subgroup_search.hpp>

namespace polychrome {

/// The entries of a row, or of a segment, for each member of its subgroup.
inline constexpr int open_entries = 7;

#ifdef POLYCHROME_DEVICE_PASS

template <class Scalar>
struct Pivot {
  Scalar value;
  /// Zero for a zero pivot.
  Scalar inverse;

  static __device__ Pivot poll_at(const Scalar* slot) { return {poll(slot), poll(slot + 1)}; }
  __device__ bool is_awaited() const { return is_pending(value) || is_pending(inverse); }
  /// a / d from the reciprocal, refined once: q + (a - q d) / d. That restores a quotient which is
  /// representable, so that a singular matrix gets its zero pivot.
  __device__ Scalar divide(Scalar dividend) const {
    const Scalar quotient = dividend * inverse;
    return quotient + (dividend - quotient * value) * inverse;
  }
};

/// A subgroup's shared memory.
template <class Scalar, int members>
struct SubgroupMemory {
  /// Where an owner's pairs lie, by their numbers among those of all the owners.
  struct alignas(16) Pairs {
    const Index* columns;
    const Scalar* handed;
  };

  struct alignas(8) Hit {
    Index pair;
    /// The entry of `values` that it changes, times 2^8, plus its owner.
    int target_and_owner;
  };

  static constexpr int most_hits = 8 * members;
  static constexpr int most_columns = (open_entries + 1) * members;

  Pairs pairs[members];
  /// The segment's entries, the diagonal, and the owners' entries if earlier segments have them.
  Scalar values[most_columns + 1];
  /// A ring.
  Hit hits[most_hits];
  /// Padded to a power of two.
  Index columns[most_columns];
  Index pair_ends[members];
  int strides[members];
};

/// The subgroups of a warp run in step, and none of their rows needs another of them.
template <class Scalar, class Layout, int members>
class SubgroupElimination {
  using Run = EntryRun<Layout::is_strided>;
  using Memory = SubgroupMemory<Scalar, members>;

 public:
  /// An idle subgroup has no_index for its row. `warp_memory` holds a SubgroupMemory for each
  /// subgroup.
  __device__ __forceinline__ SubgroupElimination(const Layout& layout, Scalar* handed, Index row,
                                                 Index segment, char* warp_memory)
      : layout_(layout),
        handed_(handed),
        memory_(reinterpret_cast<Memory*>(warp_memory)[Subgroup::warp().member() / members]),
        row_(row),
        stored_{layout.columns, layout.values, row != no_index ? layout.lower(row) : Run{},
                row != no_index ? layout.upper(row) : Run{}},
        begin_(is_warp ? segment * members * open_entries : 0),
        size_(min(stored_.size() - begin_, members * open_entries)) {}

  __device__ __forceinline__ void run() {
    const Scalar diagonal = row_ != no_index ? layout_.diagonal(row_) : Scalar{0};
    load(diagonal);
    // The subgroups end together, with a full chunk of what a row waits for longest: its nearest
    // rows.
    const Index owners = min(stored_.lower.size, begin_ + size_);
    const Index most = max(largest_in_warp(owners), 1);
    for (Index left = (most + members - 1) & -members; left > 0; left -= members) {
      first_ = owners - left;
      Owner owner = open_chunk();
      subtract(owner);
      if (left == members) finish_upper(diagonal);
      finish_lower(owner);
    }
  }

 private:
  static constexpr bool is_warp = members == tuning::warp_size;
  /// Pairs that a member matches at once, and hits whose values it loads at once.
  static constexpr int batch = 4;
  /// A subgroup that waits for more rows than this is far from the front, and polls for just one.
  /// Smaller subgroups put more rows in flight, whose polls would crowd the cache.
  static constexpr int near_rows = is_warp ? 4 : 2;
  static constexpr Index beyond = 0x7fffffff;

  struct Owner {
    /// The row that its entry names, or no_index.
    Index earlier;
    /// The part of that row of U that lies in the segment's range.
    Run other;
    const Scalar* pivot_slot;
    Pivot<Scalar> pivot;
  };

  /// The maximum over the warp's subgroups, whose members each give the same number.
  static __device__ Index largest_in_warp(Index number) {
    const Subgroup warp = Subgroup::warp();
    POLYCHROME_UNROLL
    for (int distance = members; distance < tuning::warp_size; distance *= 2)
      number = max(number, warp.value_of(number, warp.member() ^ distance));
    return number;
  }
  static __device__ bool any_subgroup(bool holds) {
    return is_warp ? holds : Subgroup::warp().any(holds);
  }

  __device__ bool is_last() const { return !is_warp || begin_ + size_ == stored_.size(); }

  __device__ __forceinline__ void load(Scalar diagonal) {
    padded_size_ = 1 << highest_bit(2 * max(largest_in_warp(size_), 1) - 1);
    POLYCHROME_NO_UNROLL
    for (Index k = subgroup_.member(); k < padded_size_; k += 2 * members) {
      Index column[2] = {beyond, beyond};
      Scalar value[2] = {};
      POLYCHROME_UNROLL
      for (int i = 0; i < 2; ++i) {
        const Index own = k + i * members;
        if (own >= size_) continue;
        column[i] = stored_.column(begin_ + own);
        value[i] = stored_.template value_in<Layout::has_repeats>(layout_.given, begin_ + own);
      }
      POLYCHROME_UNROLL
      for (int i = 0; i < 2; ++i) {
        memory_.columns[k + i * members] = column[i];
        memory_.values[k + i * members] = value[i];
      }
    }
    subgroup_.meet();
    if (subgroup_.leads()) memory_.values[size_] = diagonal;
    subgroup_.meet();
  }

  __device__ __forceinline__ Owner open_chunk() const {
    const Index own = first_ + subgroup_.member();
    if (own < 0) return {no_index, {}, nullptr, {}};
    const Index earlier = own >= begin_ ? memory_.columns[own - begin_] : stored_.column(own);
    Run other = layout_.upper(earlier);
    const Scalar* const slot = handed_ + layout_.handed_pivot(earlier, other);
    const auto pivot = Pivot<Scalar>::poll_at(slot);
    if ((begin_ > 0 || !is_last()) && other.size > 0) {
      // A segment's range lies above the column before it, and ends with its own last.
      const Index bounds[] = {begin_ > 0 ? stored_.column(begin_ - 1) + 1 : 0,
                              is_last() ? beyond : memory_.columns[size_ - 1] + 1};
      Index sizes[] = {other.size + 1, other.size + 1};
      Index found[2];
      bisect(sizes, [&](int, Index k) { return layout_.columns[other.entry(k)]; }, bounds, found);
      other = {other.entry(found[0]), found[1] - found[0], other.stride};
    }
    return {earlier, other, slot, pivot};
  }

  /// The first of the segment's entries that comes after the entry of member `owner`.
  __device__ Index first_after(int owner) const { return max(first_ + owner + 1 - begin_, 0); }
  __device__ Offset place_of_pair(int owner, Index pair) const {
    return Layout::is_strided ? Offset{pair} * memory_.strides[owner] : pair;
  }
  __device__ typename Memory::Hit& hit(int k) const {
    return memory_.hits[(oldest_ + k) & (Memory::most_hits - 1)];
  }

  __device__ __forceinline__ void subtract(Owner& own) {
    // To search is to take the later entries of this row, and then its diagonal.
    const Index rest = size_ + 1 - first_after(subgroup_.member());
    const bool searches = is_searched(own.other.size, rest);
    const bool any_searches = Subgroup::warp().any(searches);
    const Index own_pairs = searches ? rest : own.other.size;
    const Index own_end = subgroup_.running_sum(own_pairs);
    const Index pairs = subgroup_.value_of(own_end, members - 1);
    const Offset origin = own.other.entry(own_pairs - own_end);
    subgroup_.meet();
    memory_.pair_ends[subgroup_.member()] = own_end;
    memory_.pairs[subgroup_.member()] = {layout_.columns + origin,
                                         handed_ + (origin + layout_.handed_upper(own.earlier))};
    if (Layout::is_strided) memory_.strides[subgroup_.member()] = own.other.stride;
    subgroup_.meet();

    constexpr Index step = batch * members;
    bool needs_earlier_segments = first_ < begin_ && begin_ > 0;
    for (Index next = 0;;) {
      if (any_subgroup(next < pairs) && !any_subgroup(listed_ > Memory::most_hits - step)) {
        match(next, pairs, any_searches, searches ? own.other.size : 0);
        next += step;
      } else if (any_subgroup(listed_ > 0)) {
        if (needs_earlier_segments) fetch_lower();
        needs_earlier_segments = false;
        retire(own);
      } else {
        return;
      }
    }
  }

  /// Lists the hits among a batch of pairs from `next` on.
  __device__ __forceinline__ void match(Index next, Index pairs, bool any_searches,
                                        Index searched_size) {
    Index pair[batch];
    int owner[batch];
    POLYCHROME_UNROLL
    for (int b = 0; b < batch; ++b) pair[b] = next + b * members + subgroup_.member() + 1;
    descend<members>(memory_.pair_ends, members, pair, owner);
    POLYCHROME_UNROLL
    for (int b = 0; b < batch; ++b) pair[b] = pair[b] <= pairs ? pair[b] - 1 : no_index;
    if (any_searches) search(searched_size, owner, pair);

    Index column[batch];
    POLYCHROME_UNROLL
    for (int b = 0; b < batch; ++b) {
      const Index* const place = memory_.pairs[owner[b]].columns + place_of_pair(owner[b], pair[b]);
      // A missing pair gets -2, since no_index would match the row of an idle subgroup.
      column[b] = pair[b] != no_index ? __ldg(place) : no_index - 1;
    }
    int found[batch];
    descend<Memory::most_columns>(memory_.columns, padded_size_, column, found);
    POLYCHROME_UNROLL
    for (int b = 0; b < batch; ++b) {
      const bool is_diagonal = column[b] == row_;
      const bool hits = is_diagonal | (memory_.columns[found[b]] == column[b]);
      const auto hitting = static_cast<Subgroup::Lanes>(subgroup_.votes(hits));
      const int target = is_diagonal ? size_ : found[b];
      if (hits) hit(listed_ + subgroup_.count_before(hitting)) = {pair[b], target << 8 | owner[b]};
      listed_ += count_bits(hitting);
    }
    subgroup_.meet();
  }

  /// The pairs of an owner that searches stand for entries of this row. Finds them in U.
  __device__ __forceinline__ void search(Index searched_size, const int (&owner)[batch],
                                         Index (&pair)[batch]) const {
    Index size[batch];
    Index wanted[batch];
    Index start[batch];
    POLYCHROME_UNROLL
    for (int b = 0; b < batch; ++b) {
      size[b] = subgroup_.value_of(searched_size, owner[b]);
      wanted[b] = no_index;
      start[b] = owner[b] > 0 ? memory_.pair_ends[owner[b] - 1] : 0;
      if (pair[b] == no_index) size[b] = 0;
      if (size[b] == 0) continue;
      const Index k = first_after(owner[b]) + pair[b] - start[b];
      wanted[b] = k < size_ ? memory_.columns[k] : row_;
      if (Layout::has_repeats && k > 0 && k < size_ && memory_.columns[k - 1] == wanted[b])
        pair[b] = no_index;
    }
    const auto column = [&](int b, Index k) {
      return __ldg(memory_.pairs[owner[b]].columns + place_of_pair(owner[b], start[b] + k));
    };
    Index found[batch];
    bisect(size, column, wanted, found);
    POLYCHROME_UNROLL
    for (int b = 0; b < batch; ++b) {
      if (wanted[b] != no_index && pair[b] != no_index)
        pair[b] = column(b, found[b]) == wanted[b] ? start[b] + found[b] : no_index;
    }
  }

  /// Member `owner`'s entry of L.
  __device__ Scalar& lower_value(int owner) const {
    const bool is_here = !is_warp || first_ + owner >= begin_;
    return memory_.values[is_here ? first_ + owner - begin_ : size_ + 1 + owner];
  }

  __device__ Scalar* handed_lower(Index k) const {
    return handed_ + (stored_.lower.entry(k) + layout_.handed_lower(row_));
  }

  __device__ __forceinline__ void fetch_lower() const {
    const Index own = first_ + subgroup_.member();
    if (own >= 0 && own < begin_) {
      Scalar value = poll(handed_lower(own));
      while (is_pending(value)) value = poll(handed_lower(own));
      lower_value(subgroup_.member()) = value;
    }
    subgroup_.meet();
  }

  /// Subtracts the oldest batch of hits. Those of different owners take turns, since each may
  /// change the later ones' entries.
  __device__ __forceinline__ void retire(Owner& own) {
    const int taken = min(listed_, batch * members);
    int target_and_owner[batch];
    const Scalar* slot[batch];
    Scalar factor[batch];
    POLYCHROME_UNROLL
    for (int b = 0; b < batch; ++b) {
      const int k = b * members + subgroup_.member();
      const auto mine = hit(k);
      const int owner = mine.target_and_owner & (members - 1);
      target_and_owner[b] = mine.target_and_owner;
      slot[b] = memory_.pairs[owner].handed + place_of_pair(owner, mine.pair);
      factor[b] = poll_if(k < taken, slot[b]);
    }
    oldest_ += taken;
    listed_ -= taken;

    POLYCHROME_UNROLL
    for (int b = 0; b < batch; ++b) {
      if (b > 0 && !any_subgroup(b * members < taken)) break;
      const bool has_hit = b * members + subgroup_.member() < taken;
      const int owner = target_and_owner[b] & (members - 1);
      const bool is_new =
          has_hit & (subgroup_.value_of(owner, max(subgroup_.member() - 1, 0)) != owner);
      const auto changes = static_cast<Subgroup::Lanes>(subgroup_.votes(is_new));
      const int turns = largest_in_warp(count_bits(changes)) + 1;
      const int turn = has_hit ? subgroup_.count_before(changes >> 1) : -1;
      const Scalar& lower = lower_value(owner);
      Scalar& target = memory_.values[target_and_owner[b] >> 8];
      while (true) {
        const auto awaited = static_cast<Subgroup::Lanes>(subgroup_.votes(own.pivot.is_awaited()));
        if (!Subgroup::warp().any(has_hit & (is_pending(factor[b]) | (awaited >> owner & 1))))
          break;
        if (any_subgroup(count_bits(awaited) > near_rows)) await_one(own, awaited);
        // Polls only the values still pending, or many warps would keep reloading one hub's row.
        const bool lacks_pivot = own.pivot.is_awaited();
        const Pivot<Scalar> fresh_pivot{poll_if(lacks_pivot, own.pivot_slot),
                                        poll_if(lacks_pivot, own.pivot_slot + 1)};
        Scalar fresh[batch];
        POLYCHROME_UNROLL
        for (int i = b; i < batch; ++i) fresh[i] = poll_if(is_pending(factor[i]), slot[i]);
        issue_loads();
        if (lacks_pivot) own.pivot = fresh_pivot;
        POLYCHROME_UNROLL
        for (int i = b; i < batch; ++i) factor[i] = is_pending(factor[i]) ? fresh[i] : factor[i];
      }
      const Pivot<Scalar> pivot = subgroup_.value_of(own.pivot, owner);
      // Repeats of a column hold zeros, and must not write beside the entry that carries its value.
      const bool writes = !Layout::has_repeats || factor[b] != Scalar{0};
      POLYCHROME_NO_UNROLL
      for (int now = 0; now < turns; ++now) {
        if (turn == now && writes) target -= pivot.divide(lower) * factor[b];
        subgroup_.meet();
      }
    }
  }

  __device__ __forceinline__ void await_one(const Owner& own, Subgroup::Lanes awaited) const {
    const bool watches =
        count_bits(awaited) > near_rows && subgroup_.member() == lowest_bit(awaited);
    while (Subgroup::warp().any(watches && is_pending(poll(own.pivot_slot + 1)))) {
    }
  }

  /// An entry that nothing changed is a copy of the input, which may hold any NaN.
  static __device__ void hand_over(Scalar* slot, Scalar value) {
    publish(slot, is_pending(value) ? value + value : value);
  }

  /// What later rows wait for goes first.
  __device__ __forceinline__ void finish_upper(Scalar diagonal) const {
    const Index lower = stored_.lower.size - begin_;
    const Index first = max(lower, 0) + subgroup_.member();
    Scalar* const handed = handed_ + layout_.handed_upper(row_);
    const Scalar raw = memory_.values[size_];
    const Scalar nearest = memory_.values[min(first, size_)];
    const Scalar pivot = layout_.usable(stored_, diagonal, raw);
    if (first < size_) hand_over(handed + stored_.upper.entry(first - lower), nearest);
    const Scalar inverse = Scalar{1} / (pivot == Scalar{0} ? Scalar{1} : pivot);
    const bool has_diagonal =
        subgroup_.leads() && row_ != no_index && lower >= 0 && (lower < size_ || is_last());
    if (has_diagonal) {
      Scalar* const slot = handed_ + layout_.handed_pivot(row_, stored_.upper);
      hand_over(slot, pivot);
      publish(slot + 1, pivot == Scalar{0} ? Scalar{0} : inverse);
    }
    POLYCHROME_NO_UNROLL
    for (Index k = first; k < size_; k += members) {
      const Offset entry = stored_.upper.entry(k - lower);
      if (k > first) hand_over(handed + entry, memory_.values[k]);
      layout_.values[entry] = memory_.values[k];
    }
    if (has_diagonal) layout_.record(row_, stored_, diagonal, raw);
  }

  __device__ __forceinline__ void finish_lower(Owner& owner) const {
    const Index own = first_ + subgroup_.member();
    if (own < begin_) return;
    Scalar value = memory_.values[own - begin_];
    if (!is_last()) hand_over(handed_lower(own), value);
    if constexpr (Layout::scales_lower) {
      while (owner.pivot.is_awaited()) owner.pivot = Pivot<Scalar>::poll_at(owner.pivot_slot);
      value = owner.pivot.divide(value);
    }
    layout_.values[stored_.lower.entry(own)] = value;
  }

  const Layout& layout_;
  Scalar* handed_;
  Memory& memory_;
  Subgroup subgroup_ = Subgroup::in_step(members);
  Index row_;
  StoredRow<Scalar, Run> stored_;
  /// The segment, among the row's entries.
  Index begin_;
  Index size_;
  Index padded_size_ = 1;
  /// The entry of L that the first member owns. It may be negative.
  Index first_ = 0;
  /// In the ring of hits.
  int oldest_ = 0;
  int listed_ = 0;
};

#endif

}  // namespace polychrome
