#include <cstdint>

#include <polychrome/core/crew.hpp>
#include <polychrome/core/thread_loop.hpp>
#include <polychrome/primitives/faults.hpp>
#include <polychrome/primitives/scatter.hpp>

namespace polychrome::primitives {
namespace {

/// Loads that a thread issues before it uses the first.
constexpr int batch = tuning::on_gpu ? 4 : 1;

/// The entries that one thread moves. A GPU gives each its own until it is full.
int share_of(Offset entries) {
  if (!tuning::on_gpu) return 1024;
  return entries < (Offset{1} << 18) ? 1 : batch;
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
};

/// A Word is a whole element, or else one byte of an element that is not aligned to its size.
template <Direction direction, class Word, bool is_whole>
struct MoveElements {
  Transfer transfer;
  int share;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index thread) const {
    const int member = thread % tuning::warp_size;
    const Offset first = Offset{thread - member} * share + member;
    const Offset past_share = first + share * tuning::warp_size;
    const Offset end = past_share < transfer.indices.size() ? past_share : transfer.indices.size();
    const int words = is_whole ? 1 : static_cast<int>(transfer.element_bytes);
    for (Offset entry = first; entry < end; entry += batch * tuning::warp_size) {
      for (int word = 0; word < words; ++word) move_batch(entry, end, word, words);
      if (tuning::on_gpu) return;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void move_batch(Offset first, Offset end, int word, int words) const {
    constexpr bool scatters = direction == Direction::scatter;
    const Word* const from = static_cast<const Word*>(transfer.from) + word;
    Word* const to = static_cast<Word*>(transfer.to) + word;
    // Unsigned, so that an index below the base is past the end.
    const auto dense_size = static_cast<std::uint64_t>(transfer.dense_size);
    std::uint64_t places[batch];
    Word moved[batch] = {};
    POLYCHROME_UNROLL
    for (int b = 0; b < batch; ++b) {
      const Offset entry = first + b * tuning::warp_size;
      places[b] = static_cast<std::uint64_t>(entry < end ? transfer.indices[entry] : -1);
      if (scatters && entry < end) moved[b] = from[entry * words];
    }
    POLYCHROME_UNROLL
    for (int b = 0; b < batch; ++b) {
      places[b] -= transfer.base;
      if (!scatters && places[b] < dense_size) moved[b] = from[places[b] * words];
    }
    POLYCHROME_UNROLL
    for (int b = 0; b < batch; ++b) {
      const std::uint64_t target = scatters ? places[b] : first + b * tuning::warp_size;
      if (places[b] < dense_size) to[target * words] = moved[b];
    }
  }
};

template <Direction direction, class Word, bool is_whole = true>
void queue_as(const Execution& exec, const Transfer& transfer) {
  const int share = share_of(transfer.indices.size());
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
  queue<Direction::scatter>(
      exec, {indices, base, dense.size, values.data, dense.data, dense.element_bytes});
}

void gather_vector(const Execution& exec, const ConstIndices& indices, const Elements& values,
                   const ConstElements& dense, int base) {
  check_vectors(indices, values, dense, base);
  queue<Direction::gather>(
      exec, {indices, base, dense.size, dense.data, values.data, dense.element_bytes});
}

}  // namespace polychrome::primitives
