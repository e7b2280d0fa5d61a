// A dense matrix seen as the lines of a sparse one, and a warp's walk over it in their order.
#pragma once

#include <cstdint>

#include <polychrome/backend/subgroup.hpp>
#include <polychrome/parallel/thread_loop.hpp>
#include <polychrome/primitives/dense.hpp>
#include <polychrome/primitives/row_spans.hpp>

namespace polychrome::primitives {

/// One bit for each of 32 elements that follow each other in the sparse matrix's order.
using MaskWord = std::uint32_t;
inline constexpr int word_bits = 32;

/// A "stretch" is the elements that a warp takes at a time: a word for each member.
inline constexpr int stretch_size = word_bits * tuning::warp_size;

/// Loads that a GPU thread issues before it uses the first.
template <class Scalar>
inline constexpr int load_batch = tuning::on_gpu ? 128 / sizeof(Scalar) : 1;

/// A CPU walks fewer words than this without waking its threads.
inline constexpr Offset least_threaded_words = 512;

struct DenseLines {
  DenseLines(const DenseLayout& layout, Format format) {
    const bool is_csr = format == Format::csr;
    const bool is_along = is_csr == (layout.order == Order::row_major);
    count = static_cast<Index>(is_csr ? layout.rows : layout.columns);
    length = static_cast<Index>(is_csr ? layout.columns : layout.rows);
    line_stride = is_along ? layout.leading_dimension : 1;
    position_stride = is_along || length == 1 ? 1 : layout.leading_dimension;
    is_packed = position_stride == 1 && (line_stride == length || count == 1);
    if (length > 0) reciprocal = divide_up<std::uint64_t>(std::uint64_t{1} << 32, length);
  }

  KOKKOS_FORCEINLINE_FUNCTION Offset elements() const { return Offset{count} * length; }

  /// quantity / length with no division, for a quantity below length + stretch_size.
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t whole_lines_in(std::uint32_t quantity) const {
    if (length >= stretch_size) return quantity >= static_cast<std::uint32_t>(length) ? 1 : 0;
    return static_cast<std::uint32_t>(quantity * reciprocal >> 32);
  }

  Index count;
  Index length;
  Offset line_stride;
  Offset position_stride;
  /// Whether memory holds the lines one after another, with no gaps.
  bool is_packed;
  std::uint64_t reciprocal = 0;
};

/// Where an element is: in the dense array, and along its line.
struct Place {
  Offset address;
  Index position;
};

/// The stretch of a thread's warp, when the lines are laid end to end. It may span many of them.
class Stretch {
 public:
  KOKKOS_FORCEINLINE_FUNCTION Stretch(const DenseLines& lines, Index thread)
      : lines_(lines), first_(Offset{thread / tuning::warp_size} * stretch_size) {
    line_ = static_cast<Index>(first_ / lines.length);
    position_ = static_cast<std::uint32_t>(first_ - Offset{line_} * lines.length);
  }

  KOKKOS_FORCEINLINE_FUNCTION Place place_of(int element) const {
    const std::uint32_t crossed = lines_.whole_lines_in(position_ + element);
    const auto position = static_cast<Index>(position_ + element - crossed * lines_.length);
    if (lines_.is_packed) return {first_ + element, position};
    return {(Offset{line_} + crossed) * lines_.line_stride + position * lines_.position_stride,
            position};
  }

  /// Calls visit(step, address) for this member's elements, which are a warp apart.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void walk(int first_step, int steps, const Visit& visit) const {
    constexpr int apart = tuning::warp_size;
    const int first = Subgroup::warp().member() + first_step * apart;
    const auto size = static_cast<int>(smaller<Offset>(lines_.elements() - first_, stretch_size));
    const auto length = static_cast<std::uint32_t>(lines_.length);
    const Place start = place_of(first);
    const bool is_in_one_line = lines_.position_stride == 1 && position_ + stretch_size <= length;
    if (size == stretch_size && (lines_.is_packed || is_in_one_line)) {
      POLYCHROME_UNROLL
      for (int step = 0; step < steps; ++step) visit(step, start.address + step * apart);
      return;
    }
    const std::uint32_t crossed = lines_.whole_lines_in(apart);
    const std::uint32_t advance = apart - crossed * length;
    const Offset stride = crossed * lines_.line_stride + advance * lines_.position_stride;
    const Offset wrapping_stride = stride + lines_.line_stride - length * lines_.position_stride;
    Offset address = start.address;
    auto position = static_cast<std::uint32_t>(start.position);
    POLYCHROME_UNROLL
    for (int step = 0; step < steps; ++step) {
      if (first + step * apart < size) visit(step, address);
      position += advance;
      address += position >= length ? wrapping_stride : stride;
      if (position >= length) position -= length;
    }
  }

  /// Calls visit(line, element) for each line that starts here, and for the end of the last as one
  /// more. All members make the same number of calls, some with no_index.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_start(const Visit& visit) const {
    const Subgroup warp = Subgroup::warp();
    const auto last = static_cast<int>(
        smaller<Offset>(lines_.whole_lines_in(position_ + stretch_size - 1), lines_.count - line_));
    for (int next = position_ == 0 ? 0 : 1; next <= last; next += warp.size()) {
      const int crossed = smaller(next + warp.member(), last);
      visit(next + warp.member() <= last ? line_ + crossed : no_index,
            static_cast<int>(Offset{crossed} * lines_.length - position_));
    }
  }

 private:
  const DenseLines& lines_;
  Offset first_;
  Index line_ = 0;
  std::uint32_t position_ = 0;
};

}  // namespace polychrome::primitives
