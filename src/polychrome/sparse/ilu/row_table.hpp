// Tables that find a row's entry for a column, where a CPU's search would mispredict its branches.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include <polychrome/core/hash.hpp>
#include <polychrome/parallel/hash_table.hpp>
#include <polychrome/sparse/ilu/stored_row.hpp>

namespace polychrome {

/// For a short row, in one probe.
template <class Scalar>
class RowTable {
 public:
  static constexpr Index most_entries = 96;

  /// False if no multiplier keeps the row's columns apart.
  template <class Run>
  bool fill(Index row, Scalar* pivot, const StoredRow<Scalar, Run>& stored) {
    int count = 0;
    const auto add = [&](Index column, Scalar* value) {
      if (count > 0 && columns_[count - 1] == column) return;
      columns_[count] = column;
      values_[++count] = value;
    };
    const auto add_run = [&](const Run& run) {
      for (Index k = 0; k < run.size; ++k)
        add(stored.columns[run.entry(k)], stored.values + run.entry(k));
    };
    add_run(stored.lower);
    add(row, pivot);
    add_run(stored.upper);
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

  /// Subtracts `scale` times a finished row of U. The entries are found before any is written, so
  /// that no lookup waits for a store.
  template <class Run>
  void subtract(Scalar scale, const Run& other, const Index* columns, const Scalar* values) {
    constexpr Index batch = 32;
    for (Index first = 0; first < other.size; first += batch) {
      Scalar* targets[batch];
      const Index size = std::min(+batch, other.size - first);
      for (Index k = 0; k < size; ++k) {
        const Index column = columns[other.entry(first + k)];
        const int slot = slots_[hash(column)];
        // A slot left by an earlier row names another column, or none.
        targets[k] = values_[(slot + 1) & -static_cast<int>(columns_[slot] == column)];
      }
      for (Index k = 0; k < size; ++k) *targets[k] -= scale * values[other.entry(first + k)];
    }
  }

 private:
  static constexpr int hash_bits = 13;
  std::uint32_t hash(Index column) const {
    return static_cast<std::uint32_t>(column) * multiplier_ >> (32 - hash_bits);
  }

  std::uint32_t multiplier_ = golden_multiplier;
  int count_ = 0;
  std::uint8_t slots_[1 << hash_bits] = {};
  Index columns_[most_entries + 1] = {};
  Scalar spare_{0};
  /// The spare, which takes the changes to columns that the row lacks, and then the entries.
  Scalar* values_[most_entries + 2] = {};
};

/// For a row of any length, by linear probing.
template <class Scalar>
class LongRowTable {
 public:
  template <class Run>
  LongRowTable(Index row, Scalar* pivot, const StoredRow<Scalar, Run>& stored) {
    while (Offset{1} << bits_ < Offset{4} * (stored.size() + 1)) ++bits_;
    slots_.resize(std::size_t{1} << bits_);
    slots_[find(row)] = {row, pivot};
    // The first of a column's repeats is the last to write.
    for (Index k = stored.size() - 1; k >= 0; --k)
      slots_[find(stored.column(k))] = {stored.column(k), &stored.value(k)};
  }

  /// Subtracts `scale` times a finished row of U.
  template <class Run>
  void subtract(Scalar scale, const Run& other, const Index* columns, const Scalar* values) const {
    for (Index k = 0; k < other.size; ++k) {
      if (Scalar* const target = slots_[find(columns[other.entry(k)])].value)
        *target -= scale * values[other.entry(k)];
    }
  }

 private:
  struct Slot {
    Index column = no_index;
    Scalar* value = nullptr;
  };

  /// The slot that has this column, or else a free one.
  std::size_t find(Index column) const {
    std::size_t slot = static_cast<std::uint32_t>(hash_slot(column, bits_));
    while (slots_[slot].column != column && slots_[slot].column != no_index)
      slot = (slot + 1) & (slots_.size() - 1);
    return slot;
  }

  int bits_ = 1;
  std::vector<Slot> slots_;
};

}  // namespace polychrome
