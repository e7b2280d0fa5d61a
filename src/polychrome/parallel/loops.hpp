// The loop shapes that the kernels use, each on the caller's execution space instance.
// They count in an Index, unless they are given Offset as `Count`.
//
// A function in a header that holds a KOKKOS_LAMBDA is static. nvcc keeps a lambda's helpers in
// each file's own variables, so a copy that the linker took from another file would call null.
#pragma once

#include <type_traits>

#include <polychrome/core/array.hpp>

namespace polychrome {

template <class Count>
using RangeOf = Kokkos::RangePolicy<Execution, Kokkos::IndexType<Count>>;
using Range = RangeOf<Index>;

template <class T>
KOKKOS_INLINE_FUNCTION constexpr T divide_up(T count, T divisor) {
  return count / divisor + (count % divisor != 0 ? 1 : 0);
}

/// Queues body(i) for each i below `count`.
template <class Count = Index, class Body>
void for_each(const Execution& exec, const char* label, std::type_identity_t<Count> count,
              const Body& body) {
  if (count > 0) Kokkos::parallel_for(label, RangeOf<Count>(exec, 0, count), body);
}

/// The sum of term(i) over i below `count`. Waits for the result.
template <class T, class Count = Index, class Term>
static T sum_of(const Execution& exec, const char* label, std::type_identity_t<Count> count,
                const Term& term) {
  T total{};
  Kokkos::parallel_reduce(
      label, RangeOf<Count>(exec, 0, count), KOKKOS_LAMBDA(Count i, T & sum) { sum += term(i); },
      total);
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
      label, RangeOf<Count>(exec, 0, count),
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

template <class T, class Count, class Size, class Place>
struct ExclusiveScan {
  using value_type = T;

  Size size;
  Place place;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Count i, T& before, bool is_final) const {
    const T own = size(i);
    if (is_final) place(i, before, own);
    before += own;
  }
};

/// Queues place(i, size(0) + ... + size(i - 1), size(i)) for each i below `count`. That call may
/// overwrite what size(i) reads. Given a `total`, this waits, and sets it to the sum of all.
template <class T, class Count = Index, class Size, class Place, class... Total>
void exclusive_scan(const Execution& exec, const char* label, std::type_identity_t<Count> count,
                    const Size& size, const Place& place, Total&... total) {
  Kokkos::parallel_scan(label, RangeOf<Count>(exec, 0, count),
                        ExclusiveScan<T, Count, Size, Place>{size, place}, total...);
}

/// The `place` of a scan that stores its sums.
template <class T>
struct StoreSums {
  T* sums;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i, T before, T /*size*/) const {
    sums[i] = before;
  }
};

/// The count + 1 running totals of size(i), starting from zero.
template <class T, class Size>
static Array<T> offsets_of(const Execution& exec, const char* label, Index count,
                           const Size& size) {
  const auto offsets = allocate<T>(label, Offset{count} + 1);
  exclusive_scan<T>(
      exec, label, count + 1,
      KOKKOS_LAMBDA(Index i) { return i < count ? static_cast<T>(size(i)) : T{0}; },
      StoreSums<T>{offsets.data()});
  return offsets;
}

/// Every i below `count` for which matches(i) holds, ascending.
template <class Count = Index, class Predicate>
static Array<Count> indices_where(const Execution& exec, const char* label,
                                  std::type_identity_t<Count> count, const Predicate& matches) {
  const auto hits = KOKKOS_LAMBDA(Count i) {
    return matches(i) ? 1 : 0;
  };
  const auto found = sum_of<Count, Count>(exec, label, count, hits);
  const auto indices = allocate<Count>(label, found);
  if (found == 0) return indices;
  exclusive_scan<Count, Count>(
      exec, label, count, hits, KOKKOS_LAMBDA(Count i, Count before, Count hit) {
        if (hit != 0) indices(before) = i;
      });
  return indices;
}

/// The array of value(i) for each i below `count`.
template <class T, class Count = Index, class Value>
static Array<T> tabulate(const Execution& exec, const char* label,
                         std::type_identity_t<Count> count, const Value& value) {
  const auto table = allocate<T>(label, count);
  for_each<Count>(exec, label, count, KOKKOS_LAMBDA(Count i) { table(i) = value(i); });
  return table;
}

/// The array of source(indices(i)).
template <class Count = Index, class View>
static Array<typename View::non_const_value_type> gather(const Execution& exec, const char* label,
                                                         const View& source,
                                                         const ConstArray<Count>& indices) {
  return tabulate<typename View::non_const_value_type, Count>(
      exec, label, static_cast<Count>(indices.extent(0)),
      KOKKOS_LAMBDA(Count i) { return source(indices(i)); });
}

/// The first i in [low, high) for which comes_first(i) fails, given that it then fails for the
/// rest; or else `high`.
template <class Count, class Predicate>
KOKKOS_FORCEINLINE_FUNCTION Count partition_point(Count low, Count high,
                                                  const Predicate& comes_first) {
  while (low < high) {
    const Count middle = low + (high - low) / 2;
    if (comes_first(middle)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

template <class Predicate>
KOKKOS_INLINE_FUNCTION Index partition_point(Index count, const Predicate& comes_first) {
  return partition_point(Index{0}, count, comes_first);
}

/// How many elements of an ascending array are below `value`.
template <class View>
KOKKOS_INLINE_FUNCTION Index count_below(const View& ascending,
                                         typename View::non_const_value_type value) {
  return partition_point(length(ascending), [&](Index i) { return ascending(i) < value; });
}

}  // namespace polychrome
