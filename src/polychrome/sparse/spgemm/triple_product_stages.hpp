// How a team adds up a row of R A, and then that row times P. A GPU deals the products out over its
// threads. A CPU's one thread queues them, so that it adds them in runs of one length.
#pragma once

#include <algorithm>
#include <utility>

#include <polychrome/sparse/spgemm/row_sums.hpp>
#include <polychrome/sparse/spgemm/triple_product.hpp>

namespace polychrome::triple {

template <class Value>
struct CsrPointers {
  explicit CsrPointers(const Csr<Value>& rows)
      : offsets(rows.offsets.data()),
        columns(rows.columns.data()),
        values(rows.values.data()),
        entries(rows.entries()) {}

  const Offset* offsets;
  const Index* columns;
  const Value* values;
  Offset entries;
};

template <class Scalar>
struct Factors {
  CsrPointers<Single<Scalar>> left;
  CsrPointers<Scalar> middle;
  const Index* right_columns;
  const Single<Scalar>* right_values;
  int width;
  /// On a GPU, for each row of the middle factor, a bound on what it adds to any sum.
  const double* bounds;
};

#if POLYCHROME_GPU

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

#else

/// Terms on their way to a table.
template <class Sum>
struct TermQueue {
  static constexpr int run = 8;
  static constexpr int room = 512;

  /// Adds the first `waiting`, unless the table may have no room.
  bool flush(int waiting, RowSums<Sum>& table) {
    if (!table.has_room_for(waiting)) return false;
    if (waiting == 0) return true;
    for (int i = 0; i < run; ++i) {
      columns[waiting + i] = columns[0];
      terms[waiting + i] = Sum{0};
    }
    RowSums<Sum> local = table;
    for (int i = 0; i < waiting; i += run) local.template add<run>(columns + i, terms + i);
    table = local;
    return true;
  }

  Index columns[room + 2 * run];
  Sum terms[room + 2 * run];
};

/// Both stages return false if the row did not fit.
template <class Scalar>
struct Stages {
  Factors<Scalar> given;

  using Sum = Wide<Scalar>;
  using Table = RowSums<Sum>;
  using Queue = TermQueue<Sum>;

  double units_of(Index /*row*/) const { return 1; }

  bool add_middle_rows(int /*rank*/, int /*team_size*/, Index row, double /*units*/,
                       TableMemory /*where*/, Table& table) const {
    const auto left = given.left;
    const auto middle = given.middle;
    Queue queue;
    int count = 0;
    for (Offset k = left.offsets[row]; k < left.offsets[row + 1]; ++k) {
      const Offset* const span = middle.offsets + left.columns[k];
      const auto factor = scalar_cast<Sum>(left.values[k]);
      for (Offset entry = span[0]; entry < span[1]; entry += Queue::run) {
        const auto taken = static_cast<int>(std::min<Offset>(span[1] - entry, Queue::run));
        const auto copy = [&](int length) {
          for (int i = 0; i < length; ++i) {
            queue.columns[count + i] = middle.columns[entry + i];
            queue.terms[count + i] = factor * scalar_cast<Sum>(middle.values[entry + i]);
          }
        };
        // A whole run is one vector instruction, and the next overwrites what was too much.
        if (entry + Queue::run <= middle.entries) {
          copy(Queue::run);
        } else {
          copy(taken);
        }
        count += taken;
        if (count >= Queue::room && !queue.flush(std::exchange(count, 0), table)) return false;
      }
    }
    return queue.flush(count, table);
  }

  /// Adds the first table's row times the right factor to the second, and empties the first.
  bool pass_on(int /*rank*/, int /*team_size*/, Table& first, Table& second) const {
    constexpr int run = EvenRun<Index>::size;
    const int width = given.width;
    const Index size = first.size();
    Queue queue;
    int count = 0;
    bool fits = true;
    const auto advance = [&](int terms) {
      count += terms;
      if (count >= Queue::room) fits = queue.flush(std::exchange(count, 0), second) && fits;
    };
    for (Index rank = 0; rank < size; ++rank) {
      const Index column = first.column(first.slot(rank));
      const Sum sum = first.sum(first.slot(rank));
      if (width == 0) {
        queue.columns[count] = column;
        queue.terms[count] = sum;
        advance(1);
      }
      for (int done = 0; done < width; done += run) {
        const auto columns = load_run(given.right_columns + column * width + done);
        const auto values = load_run(given.right_values + column * width + done);
        if (columns.items[0] == no_index) break;
        for (int i = 0; i < run; ++i) {
          queue.columns[count + i] = columns.items[i];
          queue.terms[count + i] = sum * scalar_cast<Sum>(values.items[i]);
        }
        advance(run);
      }
    }
    for (Index rank = 0; rank < size; ++rank) first.take(first.slot(rank));
    return queue.flush(count, second) && fits;
  }
};

#endif

}  // namespace polychrome::triple
