// How a GPU's team adds up a row of R A, and then that row times P: it deals the products out over
// its threads.
#pragma once

#include <polychrome/sparse/spgemm/row_sums.hpp>
#include <polychrome/sparse/spgemm/triple_product_factors.hpp>

#if POLYCHROME_GPU

namespace polychrome::triple {

/// Both stages leave it to the table to tell whether the row fitted.
template <class Scalar>
struct Stages {
  Factors<Scalar> given;

  using Sum = Wide<Scalar>;
  using Table = RowSums<Sum>;

  /// What the terms of a row are multiplied by.
  KOKKOS_FORCEINLINE_FUNCTION double units_of(Index row) const {
    const auto& left = given.left;
    const Subgroup warp = Subgroup::warp();
    double bound = 0;
    for (Offset k = left.offsets[row] + warp.member(); k < left.offsets[row + 1]; k += warp.size())
      bound += magnitude_bound(left.values[k]) * given.bounds[left.columns[k]];
    return units_for(warp.sum(bound));
  }

  /// The warps take runs of left-hand entries in turn. A very long middle row, which only a table
  /// in the device's memory has room for, is shared among them all.
  KOKKOS_FORCEINLINE_FUNCTION bool add_middle_rows(int rank, int team_size, Index row, double units,
                                                   TableMemory where, Table& table) const {
    constexpr Index longest_unshared = 2048;
    const bool shares = where == TableMemory::device;
    const auto& left = given.left;
    const Subgroup warp = Subgroup::warp();
    const Offset begin = left.offsets[row];
    const auto length = static_cast<Index>(left.offsets[row + 1] - begin);
    const int warps = team_size / tuning::warp_size;
    const Index run = length < team_size ? (length + warps - 1) >> lowest_bit(warps) : warp.size();
    for (Index k = rank / tuning::warp_size * run; k < length; k += warps * run) {
      const bool has_entry = warp.member() < run && k + warp.member() < length;
      const Offset entry = begin + k + (has_entry ? warp.member() : 0);
      const Offset* const span = given.middle.offsets + left.columns[entry];
      const auto size = static_cast<Index>(span[1] - span[0]);
      add_products(span[0], has_entry && !(shares && size > longest_unshared) ? size : 0,
                   left.values[entry], units, table);
    }
    for (Index k = 0; shares && k < length; k += warp.size()) {
      const bool has_entry = k + warp.member() < length;
      const Offset entry = begin + k + (has_entry ? warp.member() : 0);
      const Offset* const span = given.middle.offsets + left.columns[entry];
      const Offset size = has_entry && span[1] - span[0] > longest_unshared ? span[1] - span[0] : 0;
      const auto share_of = [&](int turn) { return size * turn >> lowest_bit(warps); };
      const int own = rank / tuning::warp_size;
      add_products(span[0] + share_of(own), static_cast<Index>(share_of(own + 1) - share_of(own)),
                   left.values[entry], units, table);
    }
    return true;
  }

  /// Adds the first table's row times the right factor to the second, and empties the first.
  KOKKOS_FORCEINLINE_FUNCTION bool pass_on(int rank, int team_size, Table& first,
                                           Table& second) const {
    const int width = given.width;
    const Index size = first.size();
    for (; rank < size; rank += team_size) {
      const Index slot = first.slot(rank);
      const Index column = first.column(slot);
      const Sum sum = first.sum(slot);
      first.take(slot);
      if (!second.has_room_for(0)) continue;
      if (width == 0) second.add(column, sum);
      for (int done = 0; done < width; done += EvenRun<Index>::size) {
        const auto columns = load_run(given.right_columns + column * width + done);
        const auto values = load_run(given.right_values + column * width + done);
        POLYCHROME_UNROLL
        for (int i = 0; i < EvenRun<Index>::size; ++i) {
          if (values.items[i] != Single<Scalar>{0})
            second.add(columns.items[i], sum * scalar_cast<Sum>(values.items[i]));
        }
      }
    }
    return true;
  }

 private:
  /// Each thread of a warp brings a middle row and its factor. All take equal shares of the
  /// products.
  KOKKOS_FORCEINLINE_FUNCTION void add_products(Offset first, Index length, Single<Scalar> factor,
                                                double units, Table& table) const {
    constexpr int batch = 4;
    const Subgroup warp = Subgroup::warp();
    const Index through = warp.running_sum(length);
    const Index total = warp.value_of(through, warp.size() - 1);
    const Offset origin = first - (through - length);
    for (Index done = 0; done < total && !warp.any(!table.has_room_for(0));
         done += batch * warp.size()) {
      Index columns[batch];
      Scalar values[batch];
      Single<Scalar> factors[batch];
      POLYCHROME_UNROLL
      for (int j = 0; j < batch; ++j) {
        columns[j] = no_index;
        if (done + j * warp.size() >= total) continue;
        const Index product = done + j * warp.size() + warp.member();
        int owner = 0;
        POLYCHROME_UNROLL
        for (int step = tuning::warp_size / 2; step > 0; step /= 2)
          owner += warp.value_of(through, owner + step - 1) <= product ? step : 0;
        const Offset entry = warp.value_of(origin, owner) + product;
        factors[j] = warp.value_of(factor, owner);
        if (product >= total) continue;
        columns[j] = given.middle.columns[entry];
        values[j] = given.middle.values[entry];
      }
      POLYCHROME_UNROLL
      for (int j = 0; j < batch; ++j) {
        if (columns[j] != no_index)
          table.add(columns[j],
                    scalar_cast<Sum>(factors[j]) * (units * scalar_cast<Sum>(values[j])));
      }
    }
  }
};

}  // namespace polychrome::triple

#endif
