// 16-bit column compression: each column of a slice as the number of a base, and an offset from it.
//
// A slice has a code for each entry, and then lists its bases, which are aligned. One base would
// not do: the columns of a mesh's slice lie in a few clusters, which may be far apart.
#pragma once

#include <polychrome/backend/intrinsics.hpp>
#include <polychrome/backend/subgroup.hpp>

namespace polychrome {

/// Codes may overwrite the columns that they stand for.
using ColumnCode [[gnu::may_alias]] = std::uint16_t;

/// With fewer stored entries, the columns stay in cache, and narrowing them saves no time.
inline constexpr Offset least_narrowed_entries = tuning::on_gpu ? 1 << 22 : 1 << 17;
/// A CPU takes longer to decode a column than to read it whole.
inline constexpr bool compression_saves_time = tuning::on_gpu;

/// On a GPU, each of 32 threads holds one base.
inline constexpr int base_count = tuning::on_gpu ? 32 : 16;
inline constexpr int offset_bits = tuning::on_gpu ? 11 : 12;
inline constexpr Index offset_mask = (1 << offset_bits) - 1;

/// The 32-bit words of a slice with this many places.
KOKKOS_FORCEINLINE_FUNCTION Offset compressed_words(Offset places) {
  return base_count + places / 2;
}

/// The bases that a warp has met. no_index is a base of its own.
class BaseList {
 public:
  /// base_count if the list is full. The whole warp asks for the same base.
  KOKKOS_FORCEINLINE_FUNCTION int number_of(Index first_column, const Subgroup& warp) {
    Subgroup::Lanes matches = 0;
    for (int i = 0; i < held; ++i) {
      const bool is_match = i + warp.member() < count_ && firsts_[i] == first_column;
      matches |= static_cast<Subgroup::Lanes>(warp.votes(is_match)) << i;
    }
    if (matches != 0) return lowest_bit(matches);
    if (count_ == base_count) return base_count;
    if (!tuning::on_gpu || warp.member() == count_) firsts_[count_ % held] = first_column;
    return count_++;
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(Index* words, const Subgroup& warp) const {
    for (int i = 0; i < held && warp.member() < base_count; ++i)
      words[i + warp.member()] = firsts_[i];
  }

 private:
  static constexpr int held = tuning::on_gpu ? 1 : base_count;
  Index firsts_[held] = {};
  int count_ = 0;
};

/// Writes a slice's `places` columns to `words`, which may be null, or `columns` itself. False if
/// they need too many bases, or are too few to gain by it.
KOKKOS_INLINE_FUNCTION bool compress_columns(const Index* columns, Offset places, Index* words) {
  if (4 * compressed_words(places) > 3 * places) return false;
  const Subgroup warp = Subgroup::warp();
  BaseList bases;
  Index next = columns[warp.member()];
  for (Offset k = warp.member(); k < places; k += warp.size()) {
    const Index column = next;
    if (k + warp.size() < places) next = columns[k + warp.size()];
    const Index first = column == no_index ? column : column & ~offset_mask;
    int number = 0;
    for (auto left = static_cast<Subgroup::Lanes>(warp.votes(true)); left != 0;) {
      const Index wanted = warp.value_of(first, lowest_bit(left));
      const int found = bases.number_of(wanted, warp);
      if (found == base_count) return false;
      if (first == wanted) number = found;
      left &= static_cast<Subgroup::Lanes>(warp.votes(first != wanted));
    }
    if (words == nullptr) continue;
    warp.meet();
    reinterpret_cast<ColumnCode*>(words)[k] =
        static_cast<ColumnCode>(number << offset_bits | (column - first));
  }
  if (words != nullptr) bases.store(words + places / 2, warp);
  return true;
}

/// How ItemRows reads them. With gaps, padding has the column no_index.
template <bool gaps>
class CompressedColumns {
 public:
  static constexpr bool has_gaps = gaps;

  /// For the work item whose first row is `lane` of a slice with `width` steps.
  KOKKOS_FORCEINLINE_FUNCTION CompressedColumns(const Index* words, Index width, int lane)
      : next_(reinterpret_cast<const ColumnCode*>(words) + lane),
        bases_(words + Offset{width} * (tuning::slice_width / 2)),
        held_base_(tuning::on_gpu ? load_once(bases_ + Subgroup::warp().member() % base_count)
                                  : 0) {}

  KOKKOS_FORCEINLINE_FUNCTION Index at(int step, int stride, int lane) const {
    return load_once(next_ + step * stride + lane);
  }
  /// A whole warp must call it.
  KOKKOS_FORCEINLINE_FUNCTION Index decoded(Index code) const {
    const int base = code >> offset_bits;
    return (tuning::on_gpu ? Subgroup::warp().value_of(held_base_, base) : bases_[base]) +
           (code & offset_mask);
  }
  KOKKOS_FORCEINLINE_FUNCTION Index run_start() const { return no_index; }
  KOKKOS_FORCEINLINE_FUNCTION void advance(int steps, int stride) {
    prefetch_ahead(next_);
    next_ += steps * stride;
  }

 private:
  const ColumnCode* next_;
  const Index* bases_;
  Index held_base_;
};

}  // namespace polychrome
