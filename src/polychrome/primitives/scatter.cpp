#include <cstdint>

#include <polychrome/backend/subgroup.hpp>
#include <polychrome/parallel/thread_loop.hpp>
#include <polychrome/primitives/faults.hpp>
#include <polychrome/primitives/flaws.hpp>
#include <polychrome/primitives/scatter.hpp>

namespace polychrome::primitives {
namespace {

/// The entries that one thread moves. On a GPU more are no faster, so it is one while that will do.
Offset share_of(Offset entries) {
  return (entries >> 30) + (tuning::on_gpu ? 1 : 1024);
}

enum class Direction { scatter, gather };

struct alignas(16) SixteenBytes {
  std::uint64_t halves[2];
};

struct Transfer {
  ConstIndices indices;
  int base;
  Offset dense_size;
  const void* from;
  void* to;
  std::size_t element_bytes;
  Flaws flaws;
};

/// A Word is a whole element, or else one byte of an element that is not aligned to its size.
template <Direction direction, class Word, bool is_whole>
struct MoveElements {
  Transfer transfer;
  Offset share;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index thread) const {
    if (share == 1) {
      if (thread < transfer.indices.size()) move(thread);
      return;
    }
    const int member = thread % tuning::warp_size;
    Offset entry = (thread - member) * share + member;
    for (Offset k = 0; k < share && entry < transfer.indices.size(); ++k) {
      move(entry);
      entry += tuning::warp_size;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void move(Offset entry) const {
    const Word* const from = static_cast<const Word*>(transfer.from);
    Word* const to = static_cast<Word*>(transfer.to);
    const std::size_t words = is_whole ? 1 : transfer.element_bytes;
    const Offset index = transfer.indices[entry];
    // Unsigned, so that an index below the base is past the end.
    const auto place = static_cast<std::uint64_t>(index) - transfer.base;
    const bool is_inside = place < static_cast<std::uint64_t>(transfer.dense_size);
    for (std::size_t word = 0; word < words; ++word) {
      if (direction == Direction::scatter) {
        const Word value = from[entry * words + word];
        if (is_inside) to[place * words + word] = value;
      } else if (is_inside) {
        to[entry * words + word] = from[place * words + word];
      }
    }
    if (!is_inside && index >= 0) transfer.flaws.note(Flaw::index, entry);
  }
};

template <Direction direction, class Word, bool is_whole = true>
void queue_as(const Execution& exec, const Transfer& transfer) {
  const Offset share = share_of(transfer.indices.size());
  for_each_thread<4, 256>(
      exec, direction == Direction::scatter ? "polychrome::scatter" : "polychrome::gather",
      threads_sharing(transfer.indices.size(), share), 8,
      MoveElements<direction, Word, is_whole>{transfer, share});
}

template <Direction direction>
void queue(const Execution& exec, const Transfer& transfer) {
  const auto addresses = reinterpret_cast<std::uintptr_t>(transfer.from) |
                         reinterpret_cast<std::uintptr_t>(transfer.to);
  if (addresses % transfer.element_bytes != 0)
    return queue_as<direction, std::uint8_t, false>(exec, transfer);
  switch (transfer.element_bytes) {
    case 1:
      return queue_as<direction, std::uint8_t>(exec, transfer);
    case 2:
      return queue_as<direction, std::uint16_t>(exec, transfer);
    case 4:
      return queue_as<direction, std::uint32_t>(exec, transfer);
    case 8:
      return queue_as<direction, std::uint64_t>(exec, transfer);
    default:
      return queue_as<direction, SixteenBytes>(exec, transfer);
  }
}

template <class ValuesVoid, class DenseVoid>
void check_vectors(const ConstIndices& indices, const ElementSpan<ValuesVoid>& values,
                   const ElementSpan<DenseVoid>& dense, int base) {
  check_base(base);
  check_array(indices, indices.size(), "indices");
  check_array(values.data, values.size, indices.size(), "values");
  check_array(dense.data, dense.size, dense.size, "The dense vector");
  const std::size_t bytes = values.element_bytes;
  if (bytes != dense.element_bytes || bytes > 16 || count_bits(bytes) != 1) {
    throw ArgumentError(Fault::bad_value, "The values have ", bytes,
                        " bytes each and the dense elements ", dense.element_bytes,
                        ", but both must have 1, 2, 4, 8 or 16.");
  }
  check_entries(values.size, "The number of values");
  check_entries(dense.size, "The length of the dense vector");
  check_apart(values.data, values.size * bytes, dense.data, dense.size * bytes,
              "The values and the dense vector");
}

}  // namespace

void scatter_vector(const Execution& exec, const ConstIndices& indices, const ConstElements& values,
                    const Elements& dense, int base) {
  check_vectors(indices, values, dense, base);
  with_flaws(exec, Primitive::scatter, [&](const Flaws& flaws) {
    queue<Direction::scatter>(
        exec, {indices, base, dense.size, values.data, dense.data, dense.element_bytes, flaws});
  });
}

void gather_vector(const Execution& exec, const ConstIndices& indices, const Elements& values,
                   const ConstElements& dense, int base) {
  check_vectors(indices, values, dense, base);
  with_flaws(exec, Primitive::gather, [&](const Flaws& flaws) {
    queue<Direction::gather>(
        exec, {indices, base, dense.size, dense.data, values.data, dense.element_bytes, flaws});
  });
}

}  // namespace polychrome::primitives
