#include <utility>

#include <polychrome/core/parallel.hpp>
#include <polychrome/core/sort.hpp>
#include <polychrome/core/tuning.hpp>

namespace polychrome {
namespace {

constexpr Index digit_values = 1 << tuning::radix_bits;

/// One digit of the keys, walked in chunks of the order that the lower digits gave.
template <class Key>
struct DigitPass {
  ConstArray<Key> keys;
  ConstArray<Index> order;
  int shift;

  template <class Visit>
  KOKKOS_INLINE_FUNCTION void visit_chunk(Index chunk, const Visit& visit) const {
    const Index first = chunk * tuning::radix_chunk;
    const Index left = length(keys) - first;
    const Index end = first + (left < tuning::radix_chunk ? left : tuning::radix_chunk);
    for (Index i = first; i < end; ++i) {
      const Index index = shift == 0 ? i : order(i);
      visit(index, static_cast<Index>((keys(index) >> shift) % digit_values));
    }
  }
};

template <class Key>
void sort_by_digit(const Execution& exec, const DigitPass<Key>& pass, const Array<Index>& sorted) {
  const Index chunks = divide_up(length(sorted), tuning::radix_chunk);
  const auto counts = allocate<Index>("polychrome::sort::counts", Offset{chunks} * digit_values);
  for_each(
      exec, "polychrome::sort::count_digits", chunks, KOKKOS_LAMBDA(Index chunk) {
        Index seen[digit_values] = {};
        pass.visit_chunk(chunk, [&](Index, Index digit) { ++seen[digit]; });
        for (Index digit = 0; digit < digit_values; ++digit) {
          counts(digit * chunks + chunk) = seen[digit];
        }
      });
  const auto starts = offsets_of<Index>(
      exec, "polychrome::sort::starts", length(counts),
      KOKKOS_LAMBDA(Index i) { return counts(i); });
  for_each(
      exec, "polychrome::sort::scatter", chunks, KOKKOS_LAMBDA(Index chunk) {
        Index next[digit_values];
        for (Index digit = 0; digit < digit_values; ++digit) {
          next[digit] = starts(digit * chunks + chunk);
        }
        pass.visit_chunk(chunk, [&](Index index, Index digit) { sorted(next[digit]++) = index; });
      });
}

}  // namespace

template <class Key>
Array<Index> sorted_order(const Execution& exec, const ConstArray<Key>& keys) {
  Key unsorted_digits = max_of(
      exec, "polychrome::sort::largest_key", length(keys), Key{1},
      KOKKOS_LAMBDA(Index i) { return keys(i); });
  Array<Index> order;
  for (int shift = 0; unsorted_digits > 0; shift += tuning::radix_bits) {
    auto sorted = allocate<Index>("polychrome::sort::order", length(keys));
    sort_by_digit(exec, DigitPass<Key>{keys, order, shift}, sorted);
    order = std::move(sorted);
    unsorted_digits /= digit_values;
  }
  return order;
}

template <class Key>
Array<Index> run_starts(const Execution& exec, const ConstArray<Key>& keys,
                        const ConstArray<Index>& order) {
  return indices_where(
      exec, "polychrome::sort::run_starts", length(order),
      KOKKOS_LAMBDA(Index i) { return i == 0 || keys(order(i)) != keys(order(i - 1)); });
}

#define POLYCHROME_INSTANTIATE(Key)                                                  \
  template Array<Index> sorted_order<Key>(const Execution&, const ConstArray<Key>&); \
  template Array<Index> run_starts<Key>(const Execution&, const ConstArray<Key>&,    \
                                        const ConstArray<Index>&);
POLYCHROME_INSTANTIATE(Index)
POLYCHROME_INSTANTIATE(GlobalIndex)

}  // namespace polychrome
