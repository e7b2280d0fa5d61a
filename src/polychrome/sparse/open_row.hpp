// One row of an incomplete factorisation, from which finished rows are subtracted on its pattern.
#pragma once

#include <algorithm>

#include <polychrome/core/crew.hpp>
#include <polychrome/core/hash.hpp>
#include <polychrome/core/scalar.hpp>

namespace polychrome {

/// Entries by descending column. Of those with the same column, the first carries the value.
template <class Scalar>
struct EntryRun {
  const Index* columns;
  Scalar* values;
  Index size;
  int stride;

  KOKKOS_FORCEINLINE_FUNCTION Index column(Index k) const { return columns[Offset{k} * stride]; }
  KOKKOS_FORCEINLINE_FUNCTION Scalar& value(Index k) const { return values[Offset{k} * stride]; }

  /// The first entry from `k` on whose column is at most `wanted`, or size.
  KOKKOS_FORCEINLINE_FUNCTION Index seek(Index k, Index wanted) const {
    // A CPU walks a short way faster than it can bisect.
    constexpr Index walked = tuning::on_gpu ? 0 : 32;
    for (Index end = size; end - k > walked;) {
      const Index middle = k + (end - k) / 2;
      if (column(middle) > wanted) {
        k = middle + 1;
      } else {
        end = middle;
      }
    }
    while (walked > 0 && k < size && column(k) > wanted) ++k;
    return k;
  }

  /// Takes the values that `given` has in the same places, and adds up the repeated ones.
  KOKKOS_INLINE_FUNCTION void load(const Scalar* given, const Crew& crew) const {
    for (Index k = crew.member(); k < size; k += crew.size()) {
      Scalar sum{0};
      const bool carries = k == 0 || column(k - 1) != column(k);
      for (Index j = k; carries && j < size && column(j) == column(k); ++j)
        sum += given[Offset{j} * stride];
      value(k) = sum;
    }
  }
};

/// Finds a short row's entry for a column in one probe, where a CPU's search would mispredict its
/// branches. A GPU has no room for the table.
template <class Scalar>
class RowTable {
 public:
  static constexpr Index most_entries = 96;

  /// False if no multiplier keeps the row's columns apart.
  bool fill(Index position, Scalar* pivot, const EntryRun<Scalar>& lower,
            const EntryRun<Scalar>& upper) {
    int count = 0;
    const auto add = [&](Index column, Scalar* value) {
      if (count > 0 && columns_[count - 1] == column) return;
      columns_[count] = column;
      values_[++count] = value;
    };
    for (Index k = 0; k < upper.size; ++k) add(upper.column(k), &upper.value(k));
    add(position, pivot);
    for (Index k = 0; k < lower.size; ++k) add(lower.column(k), &lower.value(k));
    std::fill(columns_ + count, columns_ + std::max(count, count_), no_index);
    count_ = count;
    values_[0] = &spare_;
    for (int attempt = 0; attempt < 8; ++attempt) {
      for (int k = 0; k < count; ++k) slots_[hash(columns_[k])] = static_cast<std::uint8_t>(k);
      int found = 0;
      for (int k = 0; k < count; ++k) found += slots_[hash(columns_[k])] == k ? 1 : 0;
      if (found == count) return true;
      multiplier_ = static_cast<std::uint32_t>(scramble(multiplier_)) | 1;
    }
    return false;
  }

  /// The entries are found before any is written, so that no lookup waits for a store.
  void subtract(Scalar scale, const EntryRun<Scalar>& other) {
    constexpr Index batch = 32;
    for (Index first = 0; first < other.size; first += batch) {
      Scalar* targets[batch];
      const Index size = std::min(+batch, other.size - first);
      for (Index k = 0; k < size; ++k) {
        const Index column = other.column(first + k);
        const int slot = slots_[hash(column)];
        // A slot left by an earlier row names another column, or none.
        targets[k] = values_[(slot + 1) & -static_cast<int>(columns_[slot] == column)];
      }
      for (Index k = 0; k < size; ++k) *targets[k] -= scale * other.value(first + k);
    }
  }

 private:
  static constexpr int hash_bits = 13;
  std::uint32_t hash(Index column) const {
    return static_cast<std::uint32_t>(column) * multiplier_ >> (32 - hash_bits);
  }

  std::uint32_t multiplier_ = 0x9e3779b1;
  int count_ = 0;
  std::uint8_t slots_[1 << hash_bits] = {};
  Index columns_[most_entries + 1] = {};
  Scalar spare_{0};
  /// The spare, which takes the changes to columns that the row lacks, and then the entries.
  Scalar* values_[most_entries + 2] = {};
};

/// A row while it is eliminated. Each member holds a share of the pivot.
template <class Scalar>
struct OpenRow {
  Index position;
  EntryRun<Scalar> upper;
  /// The entries that have not been eliminated yet.
  EntryRun<Scalar> lower;
  Scalar pivot;
  RowTable<Scalar>* table = nullptr;

  KOKKOS_FORCEINLINE_FUNCTION void use_table_if_short() {
#if !POLYCHROME_GPU
    thread_local RowTable<Scalar> of_thread;
    const bool is_short = lower.size + upper.size <= of_thread.most_entries;
    if (lower.size > 0 && is_short && of_thread.fill(position, &pivot, lower, upper))
      table = &of_thread;
#endif
  }

  /// Subtracts `scale` times a finished row of U, on this row's pattern.
  KOKKOS_FORCEINLINE_FUNCTION void subtract(Scalar scale, const EntryRun<Scalar>& other,
                                            const Crew& crew) {
    if (other.size / 8 > upper.size + lower.size + crew.size()) {
      subtract_by_own_entries(scale, other, crew);
      return;
    }
#if !POLYCHROME_GPU
    if (table != nullptr) {
      table->subtract(scale, other);
      return;
    }
#endif
    Index in_upper = 0;
    Index in_lower = 0;
    for (Index k = crew.member(); k < other.size; k += crew.size()) {
      const Index column = other.column(k);
      const Scalar change = scale * other.value(k);
      // This also skips repeats, whose members would otherwise write the same entry.
      if (change == Scalar{0}) continue;
      if (column == position) {
        pivot -= change;
        continue;
      }
      const bool is_upper = column > position;
      const EntryRun<Scalar> own = is_upper ? upper : lower;
      const Index found = own.seek(is_upper ? in_upper : in_lower, column);
      (is_upper ? in_upper : in_lower) = found;
      if (found < own.size && own.column(found) == column) own.value(found) -= change;
    }
  }

  /// The same where the other row is far longer, and so is the one to search.
  KOKKOS_INLINE_FUNCTION void subtract_by_own_entries(Scalar scale, const EntryRun<Scalar>& other,
                                                      const Crew& crew) {
    const auto change_at = [&](Index column) {
      const Index found = other.seek(0, column);
      return found < other.size && other.column(found) == column ? scale * other.value(found)
                                                                 : Scalar{0};
    };
    const auto update = [&](const EntryRun<Scalar>& own) {
      for (Index k = crew.member(); k < own.size; k += crew.size()) {
        if (k == 0 || own.column(k - 1) != own.column(k)) own.value(k) -= change_at(own.column(k));
      }
    };
    update(upper);
    update(lower);
    if (crew.leads()) pivot -= change_at(position);
  }
};

}  // namespace polychrome
