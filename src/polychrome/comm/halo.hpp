// The halo: the vector elements that a rank's rows refer to but other ranks own.
#pragma once

#include <vector>

#include <polychrome/comm/messages.hpp>
#include <polychrome/comm/row_partition.hpp>

namespace polychrome {

/// Who sends what to whom.
struct HaloPlan {
  /// The global row in each halo slot, ascending, and so grouped by owner.
  Array<GlobalIndex> slot_rows;
  std::vector<Neighbour> sources;
  /// The own rows to send, grouped by destination.
  Array<Index> send_rows;
  std::vector<Neighbour> destinations;
};

/// Each of `rows` once, ascending.
Array<GlobalIndex> distinct_ascending(const Execution& exec, const ConstArray<GlobalIndex>& rows);

/// Collective. `columns` holds valid global rows of other ranks, in any order and with repeats.
HaloPlan plan_halo(const Execution& exec, const RowPartition& partition,
                   const ConstArray<GlobalIndex>& columns);

/// The halo slot of each of `columns`.
Array<Index> halo_slots(const Execution& exec, const HaloPlan& plan,
                        const ConstArray<GlobalIndex>& columns);

/// Carries out a plan for vectors whose own rows have been moved.
template <class Scalar>
class HaloExchange {
 public:
  HaloExchange() = default;
  /// Own row i is element positions(i) of the vectors, or i if there are none. Does not
  /// communicate.
  HaloExchange(const Execution& exec, const Communicator& comm, const HaloPlan& plan,
               const ConstArray<Index>& positions);

  /// False if this rank neither sends nor receives, so that start() and finish() do nothing.
  bool has_neighbours() const { return has_neighbours_; }

  /// Packs x on the device, and posts the messages.
  void start(const Execution& exec, const ConstArray<Scalar>& x) const;
  /// Waits for the messages. Returns the halo's slots, followed by one that holds zero.
  ConstArray<Scalar> finish(const Execution& exec) const;

 private:
  Array<Index> send_positions_;
  Messages<Scalar> messages_;
  bool has_neighbours_ = false;
};

}  // namespace polychrome
