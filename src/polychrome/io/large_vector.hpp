// Large vectors whose pages are mapped by several threads, since that takes longer than filling
// them.
#pragma once

#include <cstdint>
#include <vector>

#include <polychrome/backend/memory.hpp>
#include <polychrome/io/blocks.hpp>

namespace polychrome::io {

/// Maps the huge pages that begin within a run of a vector's unused capacity, so that no two
/// threads clear the same one.
template <class T>
void map_pages(T* data, Offset capacity, const Run& run) {
  constexpr std::size_t page = 4096;
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  const auto boundary = [&](Offset item) {
    const std::size_t gap = -reinterpret_cast<std::uintptr_t>(data + item) % huge_page;
    return item == 0 ? 0 : std::min(item * sizeof(T) + gap, capacity * sizeof(T));
  };
  for (std::size_t byte = boundary(run.first); byte < boundary(run.end); byte += page)
    reinterpret_cast<volatile char*>(data)[byte] = 0;
}

/// Gives an empty vector room for `count` values, and calls then(data, run, turn) on each run of
/// that room once it is mapped.
template <class T, class Then>
void reserve_mapped(const Sharing& sharing, std::vector<T>& values, Offset count,
                    const Then& then) {
  values.reserve(count);
  T* const data = values.data();
  prefer_huge_pages(data, count * sizeof(T));
  for_each_block<Run>(sharing, runs_of(2 * items_in_block(sharing, sizeof(T)), count),
                      [&](const Run& run, Turn& turn) {
                        map_pages(data, count, run);
                        then(data, run, turn);
                      });
}

template <class T>
void reserve_mapped(const Sharing& sharing, std::vector<T>& values, Offset count) {
  reserve_mapped(sharing, values, count, [](T*, const Run&, Turn&) {});
}

/// A vector of `count` zeros, over each run of which fill(data, first, end) has written.
template <class T, class Fill>
std::vector<T> filled_vector(const Sharing& sharing, Offset count, const Fill& fill) {
  std::vector<T> values;
  reserve_mapped(sharing, values, count, [&](T* data, const Run& run, Turn& turn) {
    // A vector grows only in order, but that is quick while the run is still in this core's cache.
    turn.take([&] { values.resize(run.end); });
    fill(data, run.first, run.end);
  });
  return values;
}

template <class T>
std::vector<T> zero_vector(const Sharing& sharing, Offset count) {
  return filled_vector<T>(sharing, count, [](T*, Offset, Offset) {});
}

/// Element i is element(i).
template <class T, class Element>
std::vector<T> vector_of(const Sharing& sharing, Offset count, const Element& element) {
  return filled_vector<T>(sharing, count, [&](T* data, Offset first, Offset end) {
    for (Offset i = first; i < end; ++i) data[i] = element(i);
  });
}

}  // namespace polychrome::io
