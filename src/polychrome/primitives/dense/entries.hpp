// Writes the offsets and entries of a sparse matrix, from words that mark a dense one's nonzeros.
#pragma once

#include <cstdint>

#include <polychrome/primitives/dense/lines.hpp>

namespace polychrome::primitives {

template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION bool is_nonzero(const Scalar& value) {
  return real_part(value) != 0 || imaginary_part(value) != 0;
}

struct OffsetWriter {
  Indices offsets;
  int base;
  /// One element, which gets the last offset less the base, or -1 if that is above `largest_count`.
  Indices count;
  Offset largest_count;

  KOKKOS_FORCEINLINE_FUNCTION void write(Index line, Offset entries_before) const {
    if (line < offsets.size()) offsets.set(line, entries_before + base);
    if (line + 1 >= offsets.size())
      count.set(0, entries_before <= largest_count ? entries_before : -1);
  }
};

template <class Scalar>
struct EntryWriter {
  Indices indices;
  Scalar* values;
  int base;

  /// Drops an entry that there is no room for.
  KOKKOS_FORCEINLINE_FUNCTION void write(Offset entry, Index position, const Scalar& value) const {
    if (entry >= indices.size()) return;
    indices.set(entry, position + base);
    values[entry] = value;
  }
};

/// A GPU team's own memory, with room for about half the elements of each thread's word. Those
/// that do not fit are read again from the dense matrix. A CPU has its cache, and no stash.
template <class Scalar>
struct Stash {
  /// Odd, so that the rows start in different banks.
  static constexpr int row_size = tuning::on_gpu ? 128 / sizeof(Scalar) + 1 : 0;

  static KOKKOS_FORCEINLINE_FUNCTION Scalar* row([[maybe_unused]] int rank) {
#ifdef POLYCHROME_DEVICE_PASS
    __shared__ __align__(16) unsigned char bytes[tuning::team_size * row_size * sizeof(Scalar)];
    return reinterpret_cast<Scalar*>(bytes) + rank * row_size;
#else
    return nullptr;
#endif
  }

  /// The row of a member of this thread's warp. A warp's rows follow each other.
  static KOKKOS_FORCEINLINE_FUNCTION Scalar* row_of(int member) {
    return row(rank_in_team() / tuning::warp_size * tuning::warp_size + member);
  }
};

/// Where a nonzero is, its position along its line, and its number where it goes.
template <class Scalar>
struct Move {
  const Scalar* from;
  Index position;
  Offset to;
};

/// The bits that are set in a warp's words, dealt out evenly, so that neighbouring members write
/// neighbouring entries.
class MarkedElements {
 public:
  KOKKOS_FORCEINLINE_FUNCTION explicit MarkedElements(MaskWord word) : word_(word) {
    const Subgroup warp = Subgroup::warp();
    const int through = warp.running_sum(count_bits(word));
    before_ = through - count_bits(word);
    total_ = warp.value_of(through, warp.size() - 1);
  }

  /// How many the earlier members' words mark.
  KOKKOS_FORCEINLINE_FUNCTION int before() const { return before_; }

  KOKKOS_FORCEINLINE_FUNCTION int total() const { return total_; }

  /// How many marked elements of its own word come before the k-th. All members call this.
  KOKKOS_FORCEINLINE_FUNCTION int rank_in_word(int k, int element) const {
    return k - Subgroup::warp().value_of(before_, element / word_bits);
  }

  /// Makes the move_of(k, element) of the k-th marked element, which is a bit of the word of member
  /// element / word_bits. All members call that together.
  template <template <class> class Writer, class Scalar, class MoveOf>
  KOKKOS_FORCEINLINE_FUNCTION void copy(const Writer<Scalar>& writer, const MoveOf& move_of) const {
    if (total_ == 0) return;
    const Subgroup warp = Subgroup::warp();
#ifdef POLYCHROME_DEVICE_PASS
    __shared__ std::uint16_t lists[tuning::team_size / tuning::warp_size][stretch_size];
    std::uint16_t* const list = lists[rank_in_team() / tuning::warp_size];
#else
    std::uint16_t list[stretch_size];
#endif
    int next = before_;
    for (MaskWord rest = word_; rest != 0; ++next) {
      const MaskWord lowest = rest & -rest;
      list[next] = static_cast<std::uint16_t>(warp.member() * word_bits + highest_bit(lowest));
      rest ^= lowest;
    }
    warp.meet();

    constexpr int at_once = tuning::on_gpu ? 4 : 1;
    for (int first = 0; first < total_; first += at_once * warp.size()) {
      Move<Scalar> moves[at_once] = {};
      Scalar values[at_once] = {};
      POLYCHROME_UNROLL
      for (int b = 0; b < at_once; ++b) {
        if (first + b * warp.size() >= total_) break;
        const int k = smaller(first + b * warp.size() + warp.member(), total_ - 1);
        moves[b] = move_of(k, list[k]);
        values[b] = *moves[b].from;
      }
      POLYCHROME_UNROLL
      for (int b = 0; b < at_once; ++b) {
        if (first + b * warp.size() + warp.member() < total_)
          writer.write(moves[b].to, moves[b].position, values[b]);
      }
    }
    warp.meet();
  }

 private:
  MaskWord word_;
  int before_ = 0;
  int total_ = 0;
};

}  // namespace polychrome::primitives
