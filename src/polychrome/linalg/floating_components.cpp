// Each rank joins its rows and halo slots by a lock-free union-find (Jaiganesh and Burtscher,
// 2018). The sets then pass their least labels between ranks until none changes.
#include <algorithm>
#include <limits>

#include <polychrome/backend/sync_free_flag.hpp>
#include <polychrome/comm/halo_return.hpp>
#include <polychrome/linalg/floating_components.hpp>
#include <polychrome/linalg/matrix_rows.hpp>

namespace polychrome {
namespace {

const char* const label = "polychrome::floating_components";

/// A floating component's label is its first global row. This one is that of all the others.
constexpr GlobalIndex grounded = -1;

/// A parent never comes after its child, so a root is the first of its set. A stale parent is still
/// an ancestor, so reads may come from a cache.
struct Forest {
  Index* parents;

  KOKKOS_INLINE_FUNCTION Index root_of(Index vertex) const {
    for (Index parent = peek(parents + vertex); parent != vertex;) {
      const Index grandparent = peek(parents + parent);
      if (grandparent != parent) publish(parents + vertex, grandparent);
      vertex = parent;
      parent = grandparent;
    }
    return vertex;
  }

  KOKKOS_INLINE_FUNCTION void join(Index one, Index other) const {
    for (one = root_of(one), other = root_of(other); one != other;) {
      const Index later = one < other ? other : one;
      one = one < other ? one : other;
      other = Kokkos::atomic_compare_exchange(parents + later, later, one);
      if (other == later) return;
      other = root_of(other);
    }
  }

  template <class Scalar>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const MatrixRows<Scalar>& rows, Index row,
                                              const Subgroup& subgroup) const {
    rows.for_each_entry(row, subgroup, [&](Index column, const Scalar& value) {
      if (column != row && value != Scalar{0}) join(row, column);
    });
  }
};

/// The sets of one rank, over its rows and then its halo's slots.
struct LabelledSets {
  Execution exec;
  Array<Index> roots;
  /// Only those of roots count.
  Array<GlobalIndex> labels;

  /// Lowers the label of each vertex(i) to arrived[i]. Returns how many were higher.
  template <class Vertex>
  Index lower(Index count, const Vertex& vertex, const GlobalIndex* arrived) const {
    const auto root_of = roots;
    const auto own = labels;
    return sum_of<Index>(
        exec, label, count, KOKKOS_LAMBDA(Index i) {
          GlobalIndex* const known = &own(root_of(vertex(i)));
          return arrived[i] < *known && arrived[i] < Kokkos::atomic_fetch_min(known, arrived[i]);
        });
  }

  /// Copies the labels of `count` vertices from `first`.
  void read(Index first, Index count, GlobalIndex* to) const {
    const auto root_of = roots;
    const auto own = labels;
    for_each(exec, label, count, KOKKOS_LAMBDA(Index i) { to[i] = own(root_of(first + i)); });
  }
};

Array<Index> singletons(const Execution& exec, Index count) {
  return tabulate<Index>(exec, label, count, KOKKOS_LAMBDA(Index i) { return i; });
}

LabelledSets label_sets(const Pattern& pattern, const Array<Index>& parents,
                        const ConstArray<std::uint8_t>& kinds) {
  const Execution& exec = pattern.exec;
  const Forest forest{parents.data()};
  const GlobalNumbers global(pattern.partition, pattern.halo);
  const auto roots = tabulate<Index>(
      exec, label, length(parents), KOKKOS_LAMBDA(Index i) { return forest.root_of(i); });
  const auto labels = tabulate<GlobalIndex>(exec, label, length(parents), global);
  for_each(
      exec, label, length(kinds), KOKKOS_LAMBDA(Index row) {
        if (!has_kind(kinds(row), zero_sum) && labels(roots(row)) != grounded)
          labels(roots(row)) = grounded;
      });
  return {exec, roots, labels};
}

/// Collective. Returns each row's label. An edge may be stored on one side only, so labels travel
/// both to the slots and back from them.
Array<GlobalIndex> spread_labels(const Pattern& pattern, const LabelledSets& sets) {
  const Execution& exec = pattern.exec;
  const Communicator& comm = pattern.partition.comm();
  const Index rows = pattern.partition.own_rows();
  const Index slots = length(pattern.halo.slot_rows);
  const auto sent_rows = pattern.halo.send_rows;
  Array<GlobalIndex> of_rows;
  HaloExchange<GlobalIndex> to_slots;
  HaloReturn<GlobalIndex> to_owners;
  comm.all_or_none([&] {
    of_rows = allocate<GlobalIndex>(label, rows);
    to_slots = {exec, comm, pattern.halo, {}};
    to_owners = {comm, pattern.halo, {}};
  });
  for (GlobalIndex changes = 1; changes > 0; changes = comm.reduce(Reduction::sum, changes)) {
    sets.read(0, rows, of_rows.data());
    changes = 0;
    if (!to_slots.has_neighbours()) continue;
    to_slots.start(exec, of_rows);
    changes += sets.lower(
        slots, KOKKOS_LAMBDA(Index slot) { return rows + slot; }, to_slots.finish(exec).data());
    sets.read(rows, slots, to_owners.slots());
    to_owners.start(exec);
    changes += sets.lower(length(sent_rows), sent_rows, to_owners.arrivals(exec));
  }
  return of_rows;
}

/// Returns the components' labels, ascending.
std::vector<GlobalIndex> group_rows(const Execution& exec, const Array<GlobalIndex>& labels,
                                    const Array<Index>& floating, FloatingComponents& components) {
  constexpr Index piece_length = 1024;
  const Index count = length(floating);
  const ConstArray<GlobalIndex> keys = gather(exec, label, labels, floating);
  const auto order = sorted_order<GlobalIndex>(exec, keys);
  const auto rows = gather(exec, label, floating, order);
  const auto starts = run_starts<GlobalIndex>(exec, keys, order);
  const auto cuts = indices_where(
      exec, label, count + 1, KOKKOS_LAMBDA(Index i) {
        return i % piece_length == 0 || i == count || keys(order(i)) != keys(order(i - 1));
      });
  const auto of_row = components.of_row = allocate_filled(exec, label, length(labels), no_index);
  for_each(
      exec, label, count,
      KOKKOS_LAMBDA(Index i) { of_row(rows(i)) = count_below(starts, i + 1) - 1; });
  components.pieces = {tabulate<Offset>(exec, label, length(cuts), cuts), rows};
  components.pieces_of_components = {tabulate<Offset>(
                                         exec, label, length(starts) + 1,
                                         KOKKOS_LAMBDA(Index i) {
                                           return count_below(
                                               cuts, i < length(starts) ? starts(i) : count);
                                         }),
                                     singletons(exec, length(cuts) - 1)};
  return to_host(exec, gather(exec, label, keys, gather(exec, label, order, starts)));
}

/// Collective. A component spans ranks if one of them lacks its first row.
void number_spanning(const RowPartition& partition, const std::vector<GlobalIndex>& labels,
                     FloatingComponents& components) {
  const Communicator& comm = partition.comm();
  const auto first_own = std::lower_bound(labels.begin(), labels.end(), partition.first_row());
  for (auto own = first_own; own != labels.end(); ++own) {
    components.first_rows.push_back(static_cast<Index>(*own - partition.first_row()));
  }
  std::vector<GlobalIndex> all = comm.gather(std::vector<GlobalIndex>(labels.begin(), first_own));
  std::sort(all.begin(), all.end());
  all.erase(std::unique(all.begin(), all.end()), all.end());
  all.resize(comm.broadcast(all.size()));
  components.spanning_count = static_cast<Index>(all.size());
  comm.reduce(Reduction::max, all.data(), components.spanning_count);
  for (Index common = 0; common < components.spanning_count; ++common) {
    const auto found = std::lower_bound(labels.begin(), labels.end(), all[common]);
    if (found == labels.end() || *found != all[common]) continue;
    components.spanning.push_back({static_cast<Index>(found - labels.begin()), common});
  }
}

FloatingComponents from_forest(const Pattern& pattern, const Array<Index>& parents,
                               const ConstArray<std::uint8_t>& kinds) {
  const Execution& exec = pattern.exec;
  const Communicator& comm = pattern.partition.comm();
  LabelledSets sets;
  comm.all_or_none([&] { sets = label_sets(pattern, parents, kinds); });
  const Array<GlobalIndex> labels = spread_labels(pattern, sets);
  const auto floats = KOKKOS_LAMBDA(Index row) {
    return labels(row) != grounded;
  };
  Array<Index> floating;
  comm.all_or_none([&] { floating = indices_where(exec, label, length(labels), floats); });
  FloatingComponents components;
  components.exist = comm.reduce(Reduction::max, GlobalIndex{length(floating)}) > 0;
  if (!components.exist) return components;
  std::vector<GlobalIndex> own_labels;
  comm.all_or_none([&] { own_labels = group_rows(exec, labels, floating, components); });
  number_spanning(pattern.partition, own_labels, components);
  return components;
}

}  // namespace

template <class Scalar>
FloatingComponents find_floating_components(const Matrix<Scalar>& matrix,
                                            const RowSurvey<Scalar>& survey) {
  // A component has a first row and a last. On most meshes those lie on the boundary, so this
  // spares the search wherever that is held.
  if (survey.counts[zero_sum_first] == 0 || survey.counts[zero_sum_last] == 0) return {};
  Array<Index> parents;
  matrix.comm().all_or_none([&] {
    parents = singletons(matrix.exec(), matrix.rows() + length(matrix.halo().slot_rows));
    for_each_matrix_row(label, matrix, Forest{parents.data()});
  });
  return from_forest(*matrix.pattern(), parents, survey.kinds);
}

#define POLYCHROME_INSTANTIATE(Scalar)                                        \
  template FloatingComponents find_floating_components(const Matrix<Scalar>&, \
                                                       const RowSurvey<Scalar>&);
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
