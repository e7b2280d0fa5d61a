// The loop shapes that the kernels use, each on the caller's execution space instance.
//
// A function in a header that holds a KOKKOS_LAMBDA is static. nvcc keeps a lambda's helpers in
// each file's own variables, so a copy that the linker took from another file would call null.
#pragma once

#include <polychrome/core/array.hpp>

namespace polychrome {

using Range = Kokkos::RangePolicy<Execution, Kokkos::IndexType<Index>>;

template <class T>
KOKKOS_INLINE_FUNCTION constexpr T divide_up(T count, T divisor) {
  return count / divisor + (count % divisor != 0 ? 1 : 0);
}

/// Queues body(i) for each i below `count`.
template <class Body>
void for_each(const Execution& exec, const char* label, Index count, const Body& body) {
  if (count > 0) Kokkos::parallel_for(label, Range(exec, 0, count), body);
}

/// The sum of term(i) over i below `count`. Waits for the result.
template <class T, class Term>
static T sum_of(const Execution& exec, const char* label, Index count, const Term& term) {
  T total{};
  Kokkos::parallel_reduce(
      label, Range(exec, 0, count), KOKKOS_LAMBDA(Index i, T & sum) { sum += term(i); }, total);
  return total;
}

/// Queues the same sum into total(0), on the device, without waiting.
template <class T, class Term>
static void sum_into(const Execution& exec, const char* label, Index count, const Term& term,
                     const Array<T>& total) {
  Kokkos::parallel_reduce(
      label, Range(exec, 0, count), KOKKOS_LAMBDA(Index i, T & sum) { sum += term(i); },
      Kokkos::View<T, MemorySpace, Kokkos::MemoryTraits<Kokkos::Unmanaged>>(total.data()));
}

/// The largest of `floor` and term(i) over i below `count`. Waits for the result.
template <class T, class Count, class Term>
static T max_of(const Execution& exec, const char* label, Count count, T floor, const Term& term) {
  if (count == 0) return floor;
  T largest = floor;
  Kokkos::parallel_reduce(
      label, Kokkos::RangePolicy<Execution, Kokkos::IndexType<Count>>(exec, 0, count),
      KOKKOS_LAMBDA(Count i, T & best) {
        const T value = term(i);
        if (value > best) best = value;
      },
      Kokkos::Max<T>(largest));
  return largest > floor ? largest : floor;
}

/// The first i below `count` for which matches(i) holds, or no_index.
template <class Count, class Predicate>
static Count find_first(const Execution& exec, const char* label, Count count,
                        const Predicate& matches) {
  const Count from_end = max_of(
      exec, label, count, Count{0}, KOKKOS_LAMBDA(Count i) { return matches(i) ? count - i : 0; });
  return from_end == 0 ? no_index : count - from_end;
}

/// The count + 1 running totals of size(i), starting from zero.
template <class T, class Size>
static Array<T> offsets_of(const Execution& exec, const char* label, Index count,
                           const Size& size) {
  const auto offsets = allocate<T>(label, Offset{count} + 1);
  Kokkos::parallel_scan(
      label, Range(exec, 0, count + 1), KOKKOS_LAMBDA(Index i, T & total, bool is_final) {
        if (is_final) offsets(i) = total;
        if (i < count) total += size(i);
      });
  return offsets;
}

/// Every i below `count` for which matches(i) holds, ascending.
template <class Predicate>
static Array<Index> indices_where(const Execution& exec, const char* label, Index count,
                                  const Predicate& matches) {
  const auto found =
      sum_of<Index>(exec, label, count, KOKKOS_LAMBDA(Index i) { return matches(i) ? 1 : 0; });
  const auto indices = allocate<Index>(label, found);
  if (found == 0) return indices;
  Kokkos::parallel_scan(
      label, Range(exec, 0, count), KOKKOS_LAMBDA(Index i, Index & next, bool is_final) {
        if (!matches(i)) return;
        if (is_final) indices(next) = i;
        ++next;
      });
  return indices;
}

/// The array of value(i) for each i below `count`.
template <class T, class Value>
static Array<T> tabulate(const Execution& exec, const char* label, Index count,
                         const Value& value) {
  const auto table = allocate<T>(label, count);
  for_each(exec, label, count, KOKKOS_LAMBDA(Index i) { table(i) = value(i); });
  return table;
}

/// The array of source(indices(i)).
template <class View>
static Array<typename View::non_const_value_type> gather(const Execution& exec, const char* label,
                                                         const View& source,
                                                         const ConstArray<Index>& indices) {
  return tabulate<typename View::non_const_value_type>(
      exec, label, length(indices), KOKKOS_LAMBDA(Index i) { return source(indices(i)); });
}

/// The first i below `count` for which comes_first(i) fails, given that it then fails for the rest.
template <class Predicate>
KOKKOS_INLINE_FUNCTION Index partition_point(Index count, const Predicate& comes_first) {
  Index low = 0;
  Index high = count;
  while (low < high) {
    const Index middle = low + (high - low) / 2;
    if (comes_first(middle)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

/// How many elements of an ascending array are below `value`.
template <class View>
KOKKOS_INLINE_FUNCTION Index count_below(const View& ascending,
                                         typename View::non_const_value_type value) {
  return partition_point(length(ascending), [&](Index i) { return ascending(i) < value; });
}

}  // namespace polychrome
