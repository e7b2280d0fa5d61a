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

/// Turns numbers that count from a rank's first own one, and go on with the halo's slots, into
/// global ones.
struct GlobalNumbers {
  GlobalNumbers(const RowPartition& partition, const HaloPlan& halo)
      : first_own(partition.first_row()),
        own_count(partition.own_rows()),
        slots(halo.slot_rows.data()) {}

  KOKKOS_INLINE_FUNCTION GlobalIndex operator()(Index local) const {
    return local < own_count ? first_own + local : slots[local - own_count];
  }

  GlobalIndex first_own;
  Index own_count;
  const GlobalIndex* slots;
};

/// How many of the `ascending` rows each rank owns.
std::vector<int> count_by_owner(const Execution& exec, const RowPartition& partition,
                                const ConstArray<GlobalIndex>& ascending);
/// The ranks whose count is not zero.
std::vector<Neighbour> neighbours_in(const std::vector<int>& count_by_rank);

/// Each of the `given` rows once, ascending, but for no_index.
Array<GlobalIndex> distinct_ascending(const Execution& exec, const ConstArray<GlobalIndex>& given);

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
  /// Both, for a vector that ends with an element for each slot, which this fills.
  void extend(const Execution& exec, const Array<Scalar>& x) const;

 private:
  Array<Index> send_positions_;
  Messages<Scalar> messages_;
  bool has_neighbours_ = false;
};

}  // namespace polychrome
