#include <limits>
#include <numeric>

#include <polychrome/comm/halo.hpp>
#include <polychrome/comm/local_numbers.hpp>
#include <polychrome/parallel/loops.hpp>
#include <polychrome/parallel/sort.hpp>

namespace polychrome {
namespace {

void to_own_rows(const Execution& exec, const ConstArray<GlobalIndex>& global_rows,
                 GlobalIndex first_row, const Array<Index>& own_rows) {
  for_each(
      exec, "polychrome::halo::to_own_rows", length(own_rows),
      KOKKOS_LAMBDA(Index i) { own_rows(i) = static_cast<Index>(global_rows(i) - first_row); });
}

/// The base-2 logarithm of the least power of two, from 2 to 2^30, that reaches `count`.
int bits_for(Offset count) {
  int bits = 1;
  while (bits < 30 && Offset{1} << bits < count) ++bits;
  return bits;
}

Array<Index> table_of_places(const Execution& exec, const ConstArray<GlobalIndex>& rows, int bits) {
  const Index slots = Index{1} << bits;
  if (length(rows) >= slots) throw Error("A rank refers to 2^30 rows of others. Use more ranks.");
  const auto table = allocate_filled(exec, "polychrome::halo::places", slots, no_index);
  for_each(
      exec, "polychrome::halo::places", length(rows), KOKKOS_LAMBDA(Index i) {
        Index slot = hash_slot(rows(i), bits);
        while (Kokkos::atomic_compare_exchange(&table(slot), Index{no_index}, i) != no_index)
          slot = (slot + 1) & (slots - 1);
      });
  return table;
}

/// `rows` without no_index, and without most repeats, which is much quicker than sorting them.
Array<GlobalIndex> thinned(const Execution& exec, const ConstArray<GlobalIndex>& rows) {
  const char* const label = "polychrome::halo::thin";
  const int bits = bits_for(length(rows) / 2);
  // Whichever row writes a slot last is kept, and its repeats are not.
  const auto witnesses = allocate<Index>(label, Offset{1} << bits);
  for_each(
      exec, label, length(rows), KOKKOS_LAMBDA(Index i) {
        if (rows(i) != no_index) witnesses(hash_slot(rows(i), bits)) = i;
      });
  return gather(exec, label, rows,
                indices_where(
                    exec, label, length(rows), KOKKOS_LAMBDA(Index i) {
                      if (rows(i) == no_index) return false;
                      const Index witness = witnesses(hash_slot(rows(i), bits));
                      return witness == i || rows(witness) != rows(i);
                    }));
}

}  // namespace

std::vector<int> count_by_owner(const Execution& exec, const RowPartition& partition,
                                const ConstArray<GlobalIndex>& ascending) {
  const auto starts = to_device(exec, "polychrome::halo::partition", partition.starts());
  return to_host(exec, tabulate<int>(
                           exec, "polychrome::halo::count_by_owner", partition.comm().size(),
                           KOKKOS_LAMBDA(Index rank) {
                             return count_below(ascending, starts(rank + 1)) -
                                    count_below(ascending, starts(rank));
                           }));
}

std::vector<Neighbour> neighbours_in(const std::vector<int>& count_by_rank) {
  std::vector<Neighbour> neighbours;
  for (std::size_t rank = 0; rank < count_by_rank.size(); ++rank) {
    if (count_by_rank[rank] > 0)
      neighbours.push_back({static_cast<int>(rank), count_by_rank[rank]});
  }
  return neighbours;
}

Array<GlobalIndex> distinct_ascending(const Execution& exec, const ConstArray<GlobalIndex>& given) {
  const auto rows = thinned(exec, given);
  if (length(rows) == 0) return {};
  const auto order = sorted_order<GlobalIndex>(exec, rows);
  const auto starts = run_starts<GlobalIndex>(exec, rows, order);
  return tabulate<GlobalIndex>(
      exec, "polychrome::halo::slot_rows", length(starts),
      KOKKOS_LAMBDA(Index i) { return rows(order(starts(i))); });
}

RowPlaces::RowPlaces(const Execution& exec, const ConstArray<GlobalIndex>& rows) : rows_(rows) {
  if (length(rows) == 0) return;
  bits_ = bits_for(Offset{3} * length(rows));
  table_ = table_of_places(exec, rows, bits_);
}

Array<Index> LocalNumbers::of_each(const Execution& exec,
                                   const ConstArray<GlobalIndex>& rows) const {
  const LocalNumbers number = *this;
  return tabulate<Index>(
      exec, "polychrome::halo::local_numbers", length(rows),
      KOKKOS_LAMBDA(Index i) { return number(rows(i)); });
}

Array<GlobalIndex> LocalNumbers::unknown_among(const Execution& exec,
                                               const ConstArray<GlobalIndex>& rows) const {
  if (owns_all_) return {};
  const LocalNumbers number = *this;
  return distinct_ascending(
      exec, tabulate<GlobalIndex>(
                exec, "polychrome::halo::unknown_rows", length(rows), KOKKOS_LAMBDA(Index i) {
                  return number(rows(i)) == no_index ? rows(i) : GlobalIndex{no_index};
                }));
}

HaloPlan plan_halo(const Execution& exec, const RowPartition& partition,
                   const ConstArray<GlobalIndex>& columns) {
  const Communicator& comm = partition.comm();
  HaloPlan plan;
  if (comm.size() == 1) return plan;

  std::vector<int> wanted;
  comm.all_or_none([&] {
    plan.slot_rows = distinct_ascending(exec, columns);
    wanted = count_by_owner(exec, partition, plan.slot_rows);
  });
  const std::vector<int> asked = comm.all_to_all(wanted);
  plan.sources = neighbours_in(wanted);
  plan.destinations = neighbours_in(asked);

  // Requests travel against the direction that the values will take.
  Messages<GlobalIndex> requests;
  comm.all_or_none([&] {
    const Offset total = std::accumulate(asked.begin(), asked.end(), Offset{0});
    if (total > std::numeric_limits<Index>::max()) {
      throw Error(message("Other ranks ask for ", total, " halo values; the limit is 2^31 - 1."));
    }
    plan.send_rows = allocate<Index>("polychrome::halo::send_rows", total);
    requests = {comm,
                {comm, plan.sources, plan.slot_rows},
                {comm, plan.destinations, allocate<GlobalIndex>("polychrome::halo::asked", total)}};
  });
  requests.start(exec);
  requests.finish(exec);
  to_own_rows(exec, requests.incoming.values(), partition.first_row(), plan.send_rows);
  exec.fence();
  return plan;
}

Array<Index> halo_slots(const Execution& exec, const HaloPlan& plan,
                        const ConstArray<GlobalIndex>& columns) {
  const RowPlaces slot_of(exec, plan.slot_rows);
  return tabulate<Index>(
      exec, "polychrome::halo::slots", length(columns),
      KOKKOS_LAMBDA(Index i) { return slot_of(columns(i)); });
}

template <class Scalar>
HaloExchange<Scalar>::HaloExchange(const Execution& exec, const Communicator& comm,
                                   const HaloPlan& plan, const ConstArray<Index>& positions)
    : has_neighbours_(!plan.sources.empty() || !plan.destinations.empty()) {
  if (!has_neighbours_) return;
  send_positions_ = length(positions) == 0 ? plan.send_rows
                                           : gather(exec, "polychrome::halo::send_positions",
                                                    positions, plan.send_rows);
  const auto packed = allocate<Scalar>("polychrome::halo::packed", length(plan.send_rows));
  const auto halo =
      allocate_filled(exec, "polychrome::halo::values", length(plan.slot_rows) + 1, Scalar{0});
  messages_ = {comm, {comm, plan.destinations, packed}, {comm, plan.sources, halo}};
}

template <class Scalar>
void HaloExchange<Scalar>::start(const Execution& exec, const ConstArray<Scalar>& x) const {
  if (!has_neighbours_) return;
  const auto positions = send_positions_;
  const auto packed = messages_.outgoing.values();
  for_each(
      exec, "polychrome::halo::pack", length(packed),
      KOKKOS_LAMBDA(Index i) { packed(i) = x(positions(i)); });
  messages_.start(exec);
}

template <class Scalar>
ConstArray<Scalar> HaloExchange<Scalar>::finish(const Execution& exec) const {
  if (has_neighbours_) messages_.finish(exec);
  return messages_.incoming.values();
}

template <class Scalar>
void HaloExchange<Scalar>::extend(const Execution& exec, const Array<Scalar>& x) const {
  if (!has_neighbours_) return;
  start(exec, x);
  const ConstArray<Scalar> halo = finish(exec);
  const Index slots = length(halo) - 1;
  Kokkos::deep_copy(exec, part(x, length(x) - slots, slots), part(halo, 0, slots));
}

#define POLYCHROME_INSTANTIATE(Scalar) template class HaloExchange<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)
POLYCHROME_INSTANTIATE(Index)
POLYCHROME_INSTANTIATE(GlobalIndex)

}  // namespace polychrome
