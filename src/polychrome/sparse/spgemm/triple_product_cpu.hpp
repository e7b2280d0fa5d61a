// How a CPU thread adds up a row of R A, and then that row times P: it queues the products, so that
// it adds them in runs of one length.
#pragma once

#include <algorithm>
#include <utility>

#include <polychrome/sparse/spgemm/row_sums.hpp>
#include <polychrome/sparse/spgemm/triple_product_factors.hpp>

#if !POLYCHROME_GPU

namespace polychrome::triple {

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

}  // namespace polychrome::triple

#endif
