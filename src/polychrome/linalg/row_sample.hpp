// Random rows of a square matrix, which are the same however it is spread over ranks.
#pragma once

#include <algorithm>

#include <polychrome/backend/subgroup.hpp>
#include <polychrome/core/hash.hpp>
#include <polychrome/linalg/pattern.hpp>
#include <polychrome/parallel/loops.hpp>

namespace polychrome {

/// For kernels in which one thread reads a whole row.
class RowSample {
 public:
  /// Collective. The matrix has rows.
  template <class Scalar>
  explicit RowSample(const Matrix<Scalar>& matrix)
      : RowSample(*matrix.pattern(), ValueReader(matrix.own().values),
                  ValueReader(matrix.external().entries.values)) {}
  /// With no values, only the columns may be visited.
  explicit RowSample(const Pattern& pattern, const ValueReader& own_values = {},
                     const ValueReader& external_values = {})
      : own_(pattern.own),
        own_values_(own_values),
        external_rows_(pattern.external_rows),
        external_(pattern.external),
        external_values_(external_values),
        slot_columns_(pattern.halo.slot_rows.data()),
        first_row_(pattern.partition.first_row()),
        own_rows_(pattern.partition.own_rows()),
        global_rows_(pattern.partition.global_rows()),
        global_entries_(
            pattern.partition.comm().reduce(Reduction::sum, GlobalIndex{pattern.entries()})) {
    constexpr Offset hub_factor = 16;
    constexpr Offset longest_mesh_row = 1024;
    hub_length_ = std::min(hub_factor * divide_up(global_entries_, global_rows_), longest_mesh_row);
  }

  GlobalIndex global_entries() const { return global_entries_; }
  KOKKOS_INLINE_FUNCTION GlobalIndex global_rows() const { return global_rows_; }
  /// A longer row is a hub, which one thread would take long over.
  Offset hub_length() const { return hub_length_; }

  /// The own row that draw `i` picks, or no_index if it is another rank's.
  KOKKOS_INLINE_FUNCTION Index draw(Index i) const {
    return own(static_cast<GlobalIndex>(scramble(i) % global_rows_));
  }

  /// A global row or column among the own, or no_index.
  KOKKOS_INLINE_FUNCTION Index own(GlobalIndex global) const {
    const GlobalIndex local = global - first_row_;
    return local >= 0 && local < own_rows_ ? static_cast<Index>(local) : Index{no_index};
  }
  KOKKOS_INLINE_FUNCTION GlobalIndex global(Index row) const { return first_row_ + row; }

  KOKKOS_INLINE_FUNCTION bool is_hub(Index row) const {
    return own_.offsets(row + 1) - own_.offsets(row) > hub_length_;
  }

  /// Calls visit(global column, value).
  template <class Visit>
  KOKKOS_INLINE_FUNCTION void for_each_entry(Index row, const Visit& visit) const {
    for_each_place(row, [&](GlobalIndex column, const ValueReader& values, Offset k) {
      visit(column, values(k));
    });
  }

  template <class Visit>
  KOKKOS_INLINE_FUNCTION void for_each_column(Index row, const Visit& visit) const {
    for_each_place(row, [&](GlobalIndex column, const ValueReader&, Offset) { visit(column); });
  }

  /// |a_ij - conj(a_ji)| for own rows i and j. Zero if j is no_index or a hub.
  KOKKOS_INLINE_FUNCTION double asymmetry(Index i, Index j) const {
    return j == no_index || is_hub(j) ? 0 : magnitude(entry(i, j) - conjugate(entry(j, i)));
  }

 private:
  KOKKOS_INLINE_FUNCTION Kokkos::complex<double> entry(Index row, Index column) const {
    Kokkos::complex<double> sum;
    for_each_place(row, [&](GlobalIndex other, const ValueReader& values, Offset k) {
      if (own(other) == column) sum += values(k);
    });
    return sum;
  }

  template <class Visit>
  KOKKOS_INLINE_FUNCTION void for_each_place(Index row, const Visit& visit) const {
    own_.for_each_entry(row, Subgroup(1), [&](Offset k) {
      if (own_.columns(k) != no_index) visit(global(own_.columns(k)), own_values_, k);
    });
    const Index i = count_below(external_rows_, row);
    if (i == length(external_rows_) || external_rows_(i) != row) return;
    external_.for_each_entry(i, Subgroup(1), [&](Offset k) {
      visit(slot_columns_[external_.columns(k)], external_values_, k);
    });
  }

  Graph own_;
  ValueReader own_values_;
  ConstArray<Index> external_rows_;
  Graph external_;
  ValueReader external_values_;
  const GlobalIndex* slot_columns_;
  GlobalIndex first_row_;
  Index own_rows_;
  GlobalIndex global_rows_;
  GlobalIndex global_entries_;
  Offset hub_length_ = 0;
};

}  // namespace polychrome
