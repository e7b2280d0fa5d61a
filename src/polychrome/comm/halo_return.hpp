// The reverse of a halo exchange: what a rank has for its slots is added to their owners' elements.
#pragma once

#include <polychrome/comm/halo.hpp>
#include <polychrome/parallel/loops.hpp>
#include <polychrome/parallel/sort.hpp>

namespace polychrome {

/// The places in the plan's send_rows, by row. Values for one row arrive in the order of the ranks.
inline Array<Index> arrivals_by_row(const Execution& exec, const HaloPlan& plan, Index rows) {
  return length(plan.send_rows) > 0 ? sorted_order<Index>(exec, plan.send_rows, rows)
                                    : Array<Index>();
}

template <class Scalar>
static void add_arrivals(const Execution& exec, const Array<Index>& rows, const Array<Index>& order,
                         const Scalar* arrived, Scalar* own) {
  for_each(
      exec, "polychrome::halo::add_arrivals", length(order), KOKKOS_LAMBDA(Index i) {
        const Index row = rows(order(i));
        if (i > 0 && rows(order(i - 1)) == row) return;
        for (; i < length(order) && rows(order(i)) == row; ++i) own[row] += arrived[order(i)];
      });
}

template <class Scalar>
class HaloReturn {
 public:
  HaloReturn() = default;
  /// `arrivals` is arrivals_by_row(). Does not communicate.
  HaloReturn(const Communicator& comm, const HaloPlan& plan, const Array<Index>& arrivals)
      : rows_(plan.send_rows),
        arrivals_(arrivals),
        has_neighbours_(!plan.sources.empty() || !plan.destinations.empty()) {
    if (!has_neighbours_) return;
    const char* const label = "polychrome::halo::returned";
    messages_ = {comm,
                 {comm, plan.sources, allocate<Scalar>(label, length(plan.slot_rows))},
                 {comm, plan.destinations, allocate<Scalar>(label, length(plan.send_rows))}};
  }

  /// To be written before start().
  Scalar* slots() const { return messages_.outgoing.values().data(); }

  void start(const Execution& exec) const {
    if (has_neighbours_) messages_.start(exec);
  }

  /// Waits for the messages, and queues the additions.
  void finish(const Execution& exec, Scalar* own) const {
    if (has_neighbours_) add_arrivals<Scalar>(exec, rows_, arrivals_, arrivals(exec), own);
  }

  /// In place of finish(), on a rank with neighbours: a value for each of the plan's send_rows.
  const Scalar* arrivals(const Execution& exec) const {
    messages_.finish(exec);
    return messages_.incoming.values().data();
  }

 private:
  Array<Index> rows_;
  Array<Index> arrivals_;
  Messages<Scalar> messages_;
  bool has_neighbours_ = false;
};

}  // namespace polychrome
