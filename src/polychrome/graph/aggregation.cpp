#include <limits>
#include <utility>

#include <polychrome/backend/device.hpp>
#include <polychrome/backend/scratch.hpp>
#include <polychrome/core/hash.hpp>
#include <polychrome/graph/aggregation.hpp>

namespace polychrome {
namespace {

/// A node's state is one of these, or its random priority between them while it is undecided.
constexpr Index no_root = 0;
constexpr Index root = std::numeric_limits<Index>::max();

/// A rank's nodes, of which the first and the last may be partial. Every row of a node holds the
/// node's values, so that the rows' halo serves the nodes too.
struct Nodes {
  Index rows;
  int size;
  /// The rows of the first node that earlier ranks own.
  int shift;

  Index count() const { return rows > 0 ? divide_up(rows + shift, size) : 0; }
  KOKKOS_FORCEINLINE_FUNCTION Index of_row(Index row) const {
    return size == 1 ? row : (row + shift) / size;
  }

  KOKKOS_FORCEINLINE_FUNCTION Index first_row(Index node) const {
    if (size == 1) return node;
    const Offset row = Offset{node} * size - shift;
    return row < 0 ? 0 : (row < rows ? static_cast<Index>(row) : rows);
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void store(T* values, Index node, T value) const {
    for (Index row = first_row(node); row < first_row(node + 1); ++row) values[row] = value;
  }
};

/// Edges run from nodes to rows.
struct NodeGraph {
  Nodes nodes;
  Graph graph;
  GlobalNumbers global;

  /// The largest of `own` and value(row) over the node's edges.
  template <class T, class Value>
  KOKKOS_FORCEINLINE_FUNCTION T largest(Index node, const Subgroup& subgroup, T own,
                                        const Value& value) const {
    constexpr int batch = tuning::on_gpu ? 8 : 1;
    const Offset end = graph.offsets(node + 1);
    for (Offset k = graph.offsets(node) + subgroup.member(); k < end;
         k += batch * subgroup.size()) {
      Index rows[batch];
      T values[batch];
      POLYCHROME_UNROLL
      for (int j = 0; j < batch; ++j)
        rows[j] = k + j * subgroup.size() < end ? graph.columns(k + j * subgroup.size())
                                                : Index{no_index};
      POLYCHROME_UNROLL
      for (int j = 0; j < batch; ++j) values[j] = rows[j] != no_index ? value(rows[j]) : own;
      POLYCHROME_UNROLL
      for (const T other : values) own = other > own ? other : own;
    }
    return subgroup.max(own);
  }
};

/// Queues body(node, subgroup) for the nodes whose first row is_open(). A member takes many more
/// entries than usual, since in most rounds few nodes are open.
template <class IsOpen, class Body>
void for_each_open(const Execution& exec, const char* label, const NodeGraph& net,
                   const IsOpen& is_open, const Body& body) {
  constexpr Offset thinning = 8;
  const Nodes nodes = net.nodes;
  const RowLengths lengths = net.graph.lengths();
  for_each_row(
      exec, label, nodes.count(), subgroup_size_for(net.graph.entries() / thinning, nodes.count()),
      KOKKOS_LAMBDA(Index node) {
        return is_open(nodes.first_row(node)) ? lengths(node) / thinning : 0;
      },
      KOKKOS_LAMBDA(Index node, const Subgroup& subgroup) {
        if (is_open(nodes.first_row(node))) body(node, subgroup);
      });
}

struct IsUndecided {
  const Index* states;

  KOKKOS_FORCEINLINE_FUNCTION bool operator()(Index row) const {
    return states[row] != root && states[row] != no_root;
  }
};

Graph graph_of_nodes(const Execution& exec, const Nodes& nodes, const Graph& rows) {
  if (nodes.size == 1 || nodes.rows == 0) return rows;
  return {tabulate<Offset>(
              exec, "polychrome::aggregation::node_offsets", nodes.count() + 1,
              KOKKOS_LAMBDA(Index node) { return rows.offsets(nodes.first_row(node)); }),
          rows.columns};
}

void draw_priorities(const Execution& exec, const NodeGraph& net, const std::uint8_t* takes_part,
                     Index* states, Index* nearby) {
  const Nodes nodes = net.nodes;
  const GlobalNumbers global = net.global;
  for_each(
      exec, "polychrome::aggregation::priorities", nodes.count(), KOKKOS_LAMBDA(Index node) {
        const Index first = nodes.first_row(node);
        Index state = no_root;
        for (Index row = first; row < nodes.first_row(node + 1); ++row) {
          if (takes_part[row] != 0) state = 1 + static_cast<Index>(scramble(global(first)) >> 34);
        }
        nodes.store(states, node, state);
        nodes.store(nearby, node, state);
      });
}

/// A CPU's head start, which spares most nodes the rounds. Each thread walks a run of nodes, and
/// makes a root of any whose neighbours are all in the run and unclaimed. It claims them.
void claim_in_order(const Execution& exec, const NodeGraph& net, Index* states, Index* nearby,
                    Index* claimants) {
  const Nodes nodes = net.nodes;
  const Index count = nodes.count();
  const Index runs = host_thread_count();
  const Offset* const offsets = net.graph.offsets.data();
  const Index* const columns = net.graph.columns.data();
  for_each(
      exec, "polychrome::aggregation::claim", runs, KOKKOS_LAMBDA(Index run) {
        const auto begin = static_cast<Index>(Offset{count} * run / runs);
        const auto end = static_cast<Index>(Offset{count} * (run + 1) / runs);
        const Index low = nodes.first_row(begin);
        const Index high = nodes.first_row(end);
        for (Index row = low; row < high; ++row) claimants[row] = no_index;
        for (Index node = begin; node < end; ++node) {
          const Index first = nodes.first_row(node);
          if (states[first] == no_root) continue;
          bool is_inside = true;
          Offset k = offsets[node];
          for (; k < offsets[node + 1]; ++k) {
            const Index row = columns[k] == no_index ? first : columns[k];
            if (row < low || row >= high) {
              is_inside = false;
            } else if (nearby[row] == root) {
              break;
            }
          }
          if (k < offsets[node + 1]) nodes.store(states, node, Index{no_root});
          if (k < offsets[node + 1] || !is_inside) continue;
          for (k = offsets[node]; k < offsets[node + 1]; ++k) {
            if (columns[k] == no_index || nearby[columns[k]] == no_root) continue;
            const Index other = nodes.of_row(columns[k]);
            nodes.store(states, other, Index{no_root});
            nodes.store(nearby, other, Index{root});
            nodes.store(claimants, other, first);
          }
          nodes.store(states, node, Index{root});
          nodes.store(nearby, node, Index{root});
        }
      });
}

/// Finds the highest state within one edge of each node, unless that is final.
void look_around(const Execution& exec, const NodeGraph& net, const Index* states, Index* nearby) {
  for_each_open(
      exec, "polychrome::aggregation::look_around", net, IsUndecided{nearby},
      KOKKOS_LAMBDA(Index node, const Subgroup& subgroup) {
        const Index first = net.nodes.first_row(node);
        const Index highest =
            net.largest(node, subgroup, states[first], [&](Index row) { return states[row]; });
        if (subgroup.leads()) net.nodes.store(nearby, node, highest);
      });
}

/// Settles the nodes that are the highest within two edges, or that near to a root. Writes `round`
/// to `last_open` if any is left.
void decide(const Execution& exec, const NodeGraph& net, const Index* nearby, Index* states,
            Index round, Index* last_open) {
  for_each_open(
      exec, "polychrome::aggregation::decide", net, IsUndecided{states},
      KOKKOS_LAMBDA(Index node, const Subgroup& subgroup) {
        const Index first = net.nodes.first_row(node);
        const Index state = states[first];
        const Index highest =
            net.largest(node, subgroup, nearby[first], [&](Index row) { return nearby[row]; });
        if (!subgroup.leads()) return;
        if (highest == root || highest == state) {
          net.nodes.store(states, node, highest == root ? Index{no_root} : Index{root});
        } else if (*last_open != round) {
          *last_open = round;
        }
      });
}

/// Collective. The final state of each row, in an array of `extent`.
Scratch<Index> choose_roots(const Execution& exec, const Communicator& comm, const HaloPlan& halo,
                            const NodeGraph& net, const std::uint8_t* takes_part, Offset extent,
                            Index* claimants) {
  // Rounds before the first test for open nodes. On a GPU that test costs more than a round, and
  // few graphs need fewer rounds than this.
  constexpr Index blind_rounds = tuning::on_gpu ? 5 : 0;
  Scratch<Index> states;
  Scratch<Index> nearby;
  Scratch<Index> last_open;
  HaloExchange<Index> exchange;
  comm.all_or_none([&] {
    states = {exec, extent};
    nearby = {exec, extent};
    last_open = {exec, 1};
    exchange = {exec, comm, halo, {}};
  });
  Kokkos::deep_copy(exec, last_open.view(), 0);
  draw_priorities(exec, net, takes_part, states.data(), nearby.data());
  if (claimants != nullptr) claim_in_order(exec, net, states.data(), nearby.data(), claimants);
  for (Index round = 1;; ++round) {
    exchange.extend(exec, states.view());
    look_around(exec, net, states.data(), nearby.data());
    exchange.extend(exec, nearby.view());
    decide(exec, net, nearby.data(), states.data(), round, last_open.data());
    if (round <= blind_rounds) continue;
    const GlobalIndex open = read_element(exec, last_open.view(), 0);
    if (comm.reduce(Reduction::max, open) < round) return states;
  }
}

/// Collective. Gives each root its number, and the other rows no_index.
RowPartition number_roots(const Execution& exec, const Communicator& comm, const Nodes& nodes,
                          const Index* states, const IndexMap& visited, GlobalIndex* labels) {
  const auto count = sum_of<Index>(
      exec, "polychrome::aggregation::count_roots", nodes.count(), KOKKOS_LAMBDA(Index node) {
        nodes.store(labels, node, GlobalIndex{no_index});
        return states[nodes.first_row(node)] == root ? 1 : 0;
      });
  RowPartition roots(comm, count);
  const GlobalIndex first = roots.first_row();
  exclusive_scan<Index>(
      exec, "polychrome::aggregation::number_roots", nodes.rows,
      KOKKOS_LAMBDA(Index i) {
        const Index row = visited(i);
        return states[row] == root && nodes.first_row(nodes.of_row(row)) == row ? 1 : 0;
      },
      KOKKOS_LAMBDA(Index i, Index before, Index is_root) {
        if (is_root != 0) nodes.store(labels, nodes.of_row(visited(i)), first + before);
      });
  return roots;
}

/// Each node with no aggregate joins that of a random neighbour, so most likely the one that it has
/// most edges to. One that has been claimed joins its claimant.
void join_neighbours(const Execution& exec, const NodeGraph& net, const Index* claimants,
                     const GlobalIndex* before, GlobalIndex* after) {
  constexpr GlobalIndex label_mask = (GlobalIndex{1} << 44) - 1;
  for_each_open(
      exec, "polychrome::aggregation::join", net, KOKKOS_LAMBDA(Index) { return true; },
      KOKKOS_LAMBDA(Index node, const Subgroup& subgroup) {
        const Index first = net.nodes.first_row(node);
        const bool is_claimed = claimants != nullptr && claimants[first] != no_index;
        GlobalIndex label = before[is_claimed ? claimants[first] : first];
        if (label == no_index) {
          const std::uint64_t seed = scramble(net.global(first));
          label = net.largest(node, subgroup, label, [&](Index row) {
            if (before[row] == no_index) return before[row];
            const auto lot = static_cast<GlobalIndex>(scramble(seed + net.global(row)) >> 1);
            return (lot & ~label_mask) | before[row];
          });
          if (label != no_index) label &= label_mask;
        }
        if (subgroup.leads()) net.nodes.store(after, node, label);
      });
}

}  // namespace

Aggregates aggregate(const Execution& exec, const RowPartition& partition, const HaloPlan& halo,
                     const AggregationGraph& given) {
  const Communicator& comm = partition.comm();
  const Nodes nodes{partition.own_rows(), given.block_size,
                    static_cast<int>(partition.first_row() % given.block_size)};
  const Offset extent = Offset{nodes.rows} + length(halo.slot_rows);
  NodeGraph net{nodes, {}, {partition, halo}};
  Array<GlobalIndex> labels;
  Scratch<GlobalIndex> first_ring;
  Scratch<Index> claimants;
  HaloExchange<GlobalIndex> exchange;
  comm.all_or_none([&] {
    net.graph = graph_of_nodes(exec, nodes, given.graph);
    labels = allocate<GlobalIndex>("polychrome::aggregation::labels", extent);
    first_ring = {exec, extent};
    // With several unknowns a node, mixing greedy and random aggregates costs iterations.
    if (!tuning::on_gpu && nodes.size == 1) claimants = {exec, nodes.rows};
    exchange = {exec, comm, halo, {}};
  });
  const auto states =
      choose_roots(exec, comm, halo, net, given.takes_part.data(), extent, claimants.data());
  RowPartition roots =
      number_roots(exec, comm, nodes, states.data(), IndexMap(given.visit_order), labels.data());
  exchange.extend(exec, labels);
  join_neighbours(exec, net, claimants.data(), labels.data(), first_ring.data());
  exchange.extend(exec, first_ring.view());
  join_neighbours(exec, net, nullptr, first_ring.data(), labels.data());
  return {labels, std::move(roots)};
}

}  // namespace polychrome
