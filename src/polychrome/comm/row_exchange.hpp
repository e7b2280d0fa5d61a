// Sends whole rows of a sparse matrix to other ranks: their lengths once, then their entries.
#pragma once

#include <limits>

#include <polychrome/comm/messages.hpp>
#include <polychrome/parallel/row_loops.hpp>

namespace polychrome {

/// Collective. Sends value(i) for each i, dealt out to `to` in turn, and returns what came `from`.
template <class T, class Value>
Array<T> exchange_values(const Execution& exec, const Communicator& comm,
                         const std::vector<Neighbour>& to, const std::vector<Neighbour>& from,
                         const Value& value) {
  const auto total = [](const std::vector<Neighbour>& neighbours) {
    Index sum = 0;
    for (const Neighbour& neighbour : neighbours) sum += neighbour.count;
    return sum;
  };
  Messages<T> messages;
  comm.all_or_none([&] {
    messages = {comm,
                {comm, to, tabulate<T>(exec, "polychrome::exchange::sent", total(to), value)},
                {comm, from, allocate<T>("polychrome::exchange::received", total(from))}};
  });
  messages.start(exec);
  messages.finish(exec);
  exec.fence();
  return messages.incoming.values();
}

/// A lambda would not do in a member that several files instantiate: see parallel/loops.hpp.
template <class Value>
struct ValueOfEntry {
  Value value;
  ConstArray<Offset> entries;

  KOKKOS_INLINE_FUNCTION auto operator()(Index i) const { return value(entries(i)); }
};

/// Collective. Sends value(entry) for the entries of each row that leaves.
template <class T, class Value>
Array<T> send_entries(const RowExchange& plan, const Execution& exec, const Communicator& comm,
                      const Value& value) {
  return exchange_values<T>(exec, comm, plan.to, plan.from,
                            ValueOfEntry<Value>{value, plan.sent_entries});
}

/// Turns each neighbour's count of rows into its count of entries.
inline std::vector<Neighbour> in_entries(const Execution& exec, std::vector<Neighbour> neighbours,
                                         const ConstArray<Offset>& offsets) {
  std::vector<Index> end_rows;
  end_rows.reserve(neighbours.size());
  Index rows = 0;
  for (const Neighbour& neighbour : neighbours) end_rows.push_back(rows += neighbour.count);
  const auto ends = to_host(exec, gather(exec, "polychrome::exchange::ends", offsets,
                                         to_device(exec, "polychrome::exchange::rows", end_rows)));
  if (!ends.empty() && ends.back() >= std::numeric_limits<Index>::max()) {
    throw Error(message("A rank would exchange ", ends.back(), " entries; the limit is 2^31 - 2."));
  }
  for (std::size_t i = 0; i < ends.size(); ++i) {
    neighbours[i].count = static_cast<Index>(ends[i] - (i > 0 ? ends[i - 1] : 0));
  }
  return neighbours;
}

/// Collective. Plans to send `count` rows of a matrix with these offsets. `to` and `from` count
/// rows.
static inline RowExchange plan_row_exchange(const Execution& exec, const Communicator& comm,
                                            const ConstArray<Offset>& offsets, IndexMap rows,
                                            Index count, const std::vector<Neighbour>& to,
                                            const std::vector<Neighbour>& from) {
  const auto sent_length = KOKKOS_LAMBDA(Index i) {
    return offsets(rows(i) + 1) - offsets(rows(i));
  };
  const auto lengths = exchange_values<Offset>(exec, comm, to, from, sent_length);
  RowExchange plan;
  comm.all_or_none([&] {
    plan.offsets = offsets_of<Offset>(
        exec, "polychrome::exchange::offsets", length(lengths),
        KOKKOS_LAMBDA(Index i) { return lengths(i); });
    plan.from = in_entries(exec, from, plan.offsets);
    const auto starts =
        offsets_of<Offset>(exec, "polychrome::exchange::starts", count, sent_length);
    plan.to = in_entries(exec, to, starts);
    const auto entries =
        allocate<Offset>("polychrome::exchange::entries", read_element(exec, starts, count));
    for_each_row(
        exec, "polychrome::exchange::entries", count, subgroup_size_for(length(entries), count),
        RowLengths{starts.data()}, KOKKOS_LAMBDA(Index i, const Subgroup& subgroup) {
          const Offset shift = offsets(rows(i)) - starts(i);
          for (Offset k = starts(i) + subgroup.member(); k < starts(i + 1); k += subgroup.size())
            entries(k) = k + shift;
        });
    plan.sent_entries = entries;
  });
  return plan;
}

}  // namespace polychrome
