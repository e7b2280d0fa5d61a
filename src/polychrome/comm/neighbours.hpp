// Which ranks an exchange involves, and how much goes to each.
#pragma once

#include <vector>

#include <polychrome/core/array.hpp>

namespace polychrome {

/// A rank, and how many consecutive values of a buffer go to it or come from it.
struct Neighbour {
  int rank;
  Index count;
};

/// A plan to send whole rows of a sparse matrix, which comm/row_exchange.hpp makes and carries out.
struct RowExchange {
  /// Counted in entries.
  std::vector<Neighbour> to;
  std::vector<Neighbour> from;
  /// The entries to send, in turn.
  ConstArray<Offset> sent_entries;
  /// The offsets of the rows that arrive.
  ConstArray<Offset> offsets;
};

}  // namespace polychrome
