// The arrays of a task, and how they are compared. Whether values are float or double is a run-time
// choice, so that the checks are compiled once.
#pragma once

#include <polychrome/core/hash.hpp>

#include "common/system.hpp"
#include "library_under_test.hpp"

namespace polychrome::bench {

class Values {
 public:
  Values() = default;
  Values(Index count, bool is_float)
      : words_(allocate<float>("bench::values", Offset{count} * (is_float ? 1 : 2))),
        count_(count),
        is_float_(is_float) {}

  KOKKOS_INLINE_FUNCTION void* data() const { return words_.data(); }
  Index size() const { return count_; }
  bool is_float() const { return is_float_; }
  double bytes() const { return static_cast<double>(bytes_of(words_)); }

  KOKKOS_INLINE_FUNCTION double operator()(Index i) const {
    return is_float_ ? words_(i) : static_cast<const double*>(data())[i];
  }

  KOKKOS_INLINE_FUNCTION void set(Index i, double value) const {
    if (is_float_) {
      words_(i) = static_cast<float>(value);
    } else {
      static_cast<double*>(data())[i] = value;
    }
  }

  Values blank() const { return {count_, is_float_}; }
  void copy(const Values& from) const { Kokkos::deep_copy(Execution(), words_, from.words_); }
  /// With what no right answer holds, as a float or as half a double.
  void spoil() const { Kokkos::deep_copy(Execution(), words_, 3e38F); }

 private:
  Array<float> words_;
  Index count_ = 0;
  bool is_float_ = false;
};

template <class Value>
static Values tabulate_values(Index count, bool is_float, const Value& value) {
  const Values values(count, is_float);
  for_each(
      Execution(), "bench::values", count, KOKKOS_LAMBDA(Index i) { values.set(i, value(i)); });
  return values;
}

/// From 0.5 to 1.5, so never zero.
static inline Values random_values(Index count, bool is_float) {
  return tabulate_values(
      count, is_float, KOKKOS_LAMBDA(Index i) { return 0.5 + uniform_random(1, i); });
}

static inline Values permuted(const Values& values, const ConstArray<Index>& order) {
  return tabulate_values(
      length(order), values.is_float(), KOKKOS_LAMBDA(Index i) { return values(order(i)); });
}

static inline Array<Index> permuted(const ConstArray<Index>& indices,
                                    const ConstArray<Index>& order) {
  return gather(Execution(), "bench::permuted", indices, order);
}

/// The arrays behind a Compressed.
struct Sparse {
  Index columns = 0;
  Array<Index> offsets;
  Array<Index> indices;
  Values values;

  Index rows() const { return length(offsets) - 1; }
  Index entries() const { return length(indices); }
  double bytes() const { return static_cast<double>(bytes_of(offsets, indices)) + values.bytes(); }

  Compressed arrays() const {
    return {rows(), columns, entries(), offsets.data(), indices.data(), values.data()};
  }

  Sparse blank() const {
    return {columns, allocate<Index>("bench::offsets", length(offsets)),
            allocate<Index>("bench::indices", entries()), values.blank()};
  }

  void spoil() const {
    Kokkos::deep_copy(Execution(), offsets, no_index);
    Kokkos::deep_copy(Execution(), indices, no_index);
    values.spoil();
  }
};

/// The offsets of `rows` rows, from the ascending row of each entry.
static inline Array<Index> offsets_from(const ConstArray<Index>& row_indices, Index rows) {
  return tabulate<Index>(
      Execution(), "bench::offsets", rows + 1,
      KOKKOS_LAMBDA(Index row) { return count_below(row_indices, row); });
}

static inline Array<Index> row_indices_of(const Sparse& matrix) {
  const auto offsets = matrix.offsets;
  return tabulate<Index>(
      Execution(), "bench::row_indices", matrix.entries(),
      KOKKOS_LAMBDA(Index k) { return count_below(offsets, k + 1) - 1; });
}

inline void require_countable(double count) {
  if (count > most_entries) throw Error("too many elements for 32-bit indices");
}

template <class Actual, class Expected>
static void require_same(const char* what, Index count, const Actual& actual,
                         const Expected& expected) {
  const Index first = find_first(
      Execution(), "bench::compare", count,
      KOKKOS_LAMBDA(Index i) { return actual(i) != expected(i); });
  if (first != no_index) throw Error(message("WRONG ANSWER, ", what, ' ', first));
}

static inline void require_same(const Values& actual, const Values& expected) {
  require_same("value", expected.size(), actual, expected);
}

static inline void require_same(const Sparse& actual, const Sparse& expected) {
  require_same("offset", length(expected.offsets), actual.offsets, expected.offsets);
  require_same("index", expected.entries(), actual.indices, expected.indices);
  require_same(actual.values, expected.values);
}

}  // namespace polychrome::bench
