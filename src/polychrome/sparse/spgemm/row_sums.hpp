// A hash table in which a team adds up one row of a sparse product, term by term in any order.
//
// A GPU adds whole multiples of a tiny unit. Such sums are exact, so their order does not matter,
// and every thread can add at once. A CPU's team is one thread, which adds in floating point.
#pragma once

#include <cstdint>

#include <polychrome/backend/subgroup.hpp>
#include <polychrome/core/hash.hpp>
#include <polychrome/core/scalar.hpp>
#include <polychrome/parallel/hash_table.hpp>
#include <polychrome/parallel/loops.hpp>

namespace polychrome {

enum class TableMemory { team, device };

/// Real sums of magnitude below 2^63, in `memory` of 8 bytes each.
class RealSums {
 public:
#if POLYCHROME_GPU
  KOKKOS_FORCEINLINE_FUNCTION RealSums(char* memory, Index count, TableMemory where)
      : low_(reinterpret_cast<std::uint32_t*>(memory)),
        high_(low_ + (where == TableMemory::team ? count : 1)),
        stride_(where == TableMemory::team ? 1 : 2) {}

  KOKKOS_FORCEINLINE_FUNCTION void add(Index i, double term) const {
    using Whole = unsigned long long;
    const auto whole = static_cast<Whole>(::llrint(term));
    if (stride_ == 2) {
      team_fetch_add(reinterpret_cast<Whole*>(low_) + i, whole);
      return;
    }
    // In two halves, since a team's memory has no fast 64-bit addition.
    const auto rest = static_cast<std::uint32_t>(whole);
    const std::uint32_t carry = team_fetch_add(low_ + i, rest) + rest < rest ? 1 : 0;
    team_fetch_add(high_ + i, static_cast<std::uint32_t>(whole >> 32) + carry);
  }
  KOKKOS_FORCEINLINE_FUNCTION double operator[](Index i) const {
    const std::uint64_t whole = std::uint64_t{high_[place(i)]} << 32 | low_[place(i)];
    return static_cast<double>(static_cast<std::int64_t>(whole));
  }
  KOKKOS_FORCEINLINE_FUNCTION void clear(Index i) const { low_[place(i)] = high_[place(i)] = 0; }

 private:
  KOKKOS_FORCEINLINE_FUNCTION Offset place(Index i) const { return Offset{i} * stride_; }

  std::uint32_t* low_;
  std::uint32_t* high_;
  int stride_;
#else
  RealSums(char* memory, Index /*count*/, TableMemory /*where*/)
      : totals_(reinterpret_cast<double*>(memory)) {}

  void add(Offset i, double term) const { totals_[i] += term; }
  double operator[](Index i) const { return totals_[i]; }
  void clear(Index i) const { totals_[i] = 0; }

 private:
  double* totals_;
#endif
};

/// What to multiply terms by, so that sums up to `bound` use a GPU's whole range.
KOKKOS_FORCEINLINE_FUNCTION double units_for(double bound) {
  int exponent = 0;
  ::frexp(bound, &exponent);
  return ::ldexp(1.0, exponent > -900 ? 62 - exponent : 962);
}

/// Each thread of the team has a copy, over the same memory. T is double or complex<double>. Unlike
/// a ColumnSet it lists the slots in use, and on a GPU has any size, to fit the team's memory.
template <class T>
class RowSums {
 public:
  static constexpr int parts = is_complex<T> ? 2 : 1;

  struct Shape {
    /// Even; on a CPU, a power of two.
    Index slots;
    /// A row with more columns than this has overflowed.
    Index limit;
    /// What a GPU hashes a column with.
    std::uint32_t multiplier = golden_multiplier;

    /// For a table with a third more slots than there are columns, each of which then has its own.
    void keep_order() {
      multiplier = static_cast<std::uint32_t>(divide_up<Offset>(Offset{1} << 32, slots));
    }
    KOKKOS_FORCEINLINE_FUNCTION bool keeps_order() const { return multiplier != golden_multiplier; }
    KOKKOS_FORCEINLINE_FUNCTION Offset bytes() const {
      return Offset{slots} * (sizeof(T) + 2 * sizeof(Index)) + sizeof(Offset);
    }
  };

  /// The team must meet before it adds anything.
  KOKKOS_FORCEINLINE_FUNCTION RowSums(char* memory, TableMemory where, const Shape& shape, int rank,
                                      int team_size)
      : shape_(shape),
        sums_(memory, parts * shape.slots, where),
        columns_(reinterpret_cast<Index*>(memory + sizeof(T) * shape.slots)),
        used_(columns_ + shape.slots) {
    for (Index slot = rank; slot < shape.slots; slot += team_size) take(slot);
    if (rank == 0) restart();
  }

  /// The columns so far.
  KOKKOS_FORCEINLINE_FUNCTION Index size() const {
    return tuning::on_gpu ? *static_cast<volatile Index*>(used_ + shape_.slots) : count_;
  }
  KOKKOS_FORCEINLINE_FUNCTION bool has_room_for(Index more) const {
    return more <= shape_.limit - size();
  }

#if POLYCHROME_GPU
  /// A term that finds no room lands anywhere, and the row has overflowed.
  KOKKOS_FORCEINLINE_FUNCTION void add([[maybe_unused]] Index column,
                                       [[maybe_unused]] const T& term) {
#ifdef POLYCHROME_DEVICE_PASS
    auto slot = static_cast<Index>(__umulhi(column * shape_.multiplier, shape_.slots));
    Index held = columns_[slot];
    for (Index left = shape_.slots; held != column && left > 0; --left) {
      if (held == no_index) {
        held = team_claim(columns_ + slot, column);
        if (held == no_index) used_[team_fetch_add(used_ + shape_.slots, 1)] = slot;
        if (held == no_index || held == column) break;
      }
      slot = slot + 1 < shape_.slots ? slot + 1 : 0;
      held = columns_[slot];
    }
    add_at(slot, term);
#endif
  }
#else
  /// Adds `count` terms, for which there must be room.
  ///
  /// Neighbouring columns share cache lines, and no branch depends on whether a column is new. Many
  /// virtual machines keep a load from passing a store whose address is unknown. So each step is
  /// taken for all the terms before the next.
  template <int count>
  KOKKOS_FORCEINLINE_FUNCTION void add(const Index* columns, const T* terms) {
    const std::uint32_t mask = shape_.slots - 1;
    std::uint32_t slots[count];
    Index held[count];
    for (int i = 0; i < count; ++i) {
      const auto key = static_cast<std::uint32_t>(columns[i]);
      slots[i] = (key + (key >> 14) * golden_multiplier) & mask;
    }
    for (int i = 0; i < count; ++i) {
      const Index column = columns[i];
      for (held[i] = columns_[slots[i]]; __builtin_expect((held[i] ^ column) > 0, 0);) {
        slots[i] = (slots[i] + probe_step(column)) & mask;
        held[i] = columns_[slots[i]];
      }
      columns_[slots[i]] = column;
      add_at(slots[i], terms[i]);
    }
    for (int i = 0; i < count; ++i) {
      used_[count_] = static_cast<Index>(slots[i]);
      count_ -= held[i] >> 31;
    }
  }
#endif

  /// The slot of each column so far, for a rank below size().
  KOKKOS_FORCEINLINE_FUNCTION Index& slot(Index rank) const { return used_[rank]; }
  KOKKOS_FORCEINLINE_FUNCTION Index column(Index slot) const { return columns_[slot]; }
  KOKKOS_FORCEINLINE_FUNCTION T sum(Index slot) const {
    return from_parts<T>(sums_[parts * slot], sums_[parts * slot + parts - 1]);
  }

  /// Empties a slot. Once all are empty, one thread calls restart().
  KOKKOS_FORCEINLINE_FUNCTION void take(Index slot) const {
    columns_[slot] = no_index;
    for (int part = 0; part < parts; ++part) sums_.clear(parts * slot + part);
  }
  KOKKOS_FORCEINLINE_FUNCTION void restart() { used_[shape_.slots] = count_ = 0; }

 private:
  /// A CPU's consecutive columns fill long runs of slots, which a step of one would walk to their
  /// end. So each column has its own step (double hashing), which is odd and so reaches every slot.
  KOKKOS_FORCEINLINE_FUNCTION static std::uint32_t probe_step(Index column) {
    return static_cast<std::uint32_t>(scramble(column)) | 1;
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_at(Index slot, const T& term) const {
    sums_.add(parts * slot, real_part(term));
    if constexpr (is_complex<T>) sums_.add(parts * slot + 1, term.imag());
  }

  Shape shape_;
  RealSums sums_;
  Index* columns_;
  /// The slots in use, and after them a GPU's count of those.
  Index* used_;
  Index count_ = 0;
};

}  // namespace polychrome
