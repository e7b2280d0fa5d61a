#include <algorithm>
#include <numeric>
#include <utility>

#include <polychrome/factor/fill_count.hpp>

namespace polychrome::factor {
namespace {

/// A list of nodes for each node.
class Lists {
 public:
  /// for_each_pair(add) calls add(node, item), and is called twice.
  template <class ForEachPair>
  Lists(Index size, const ForEachPair& for_each_pair) : offsets_(size + 2) {
    for_each_pair([&](Index node, Index /*item*/) { ++offsets_[node + 2]; });
    std::partial_sum(offsets_.begin(), offsets_.end(), offsets_.begin());
    items_.resize(offsets_.back());
    for_each_pair([&](Index node, Index item) { items_[offsets_[node + 1]++] = item; });
  }

  template <class Visit>
  void for_each_of(Index node, const Visit& visit) const {
    std::for_each(items_.begin() + offsets_[node], items_.begin() + offsets_[node + 1], visit);
  }

 private:
  std::vector<Index> offsets_;
  std::vector<Index> items_;
};

/// Disjoint sets, each named by its root.
class Forest {
 public:
  explicit Forest(Index size) : above_(size) { std::iota(above_.begin(), above_.end(), 0); }

  void attach(Index root, Index parent) { above_[root] = parent; }
  Index root_of(Index node) {
    while (above_[node] != node) node = above_[node] = above_[above_[node]];
    return node;
  }

 private:
  std::vector<Index> above_;
};

/// Each node's parent (Liu, 1986). That of a root is `size`.
std::vector<Index> elimination_tree(Index size, const Lists& earlier) {
  std::vector<Index> parents(size, size);
  Forest forest(size);
  for (Index node = 0; node < size; ++node) {
    earlier.for_each_of(node, [&](Index neighbour) {
      const Index root = forest.root_of(neighbour);
      if (root == node) return;
      parents[root] = node;
      forest.attach(root, node);
    });
  }
  return parents;
}

/// The nodes, with each subtree in one run that ends in its root.
std::vector<Index> postorder(const std::vector<Index>& parents) {
  const auto size = static_cast<Index>(parents.size());
  std::vector<Index> sizes(size + 1, 1);
  for (Index node = 0; node < size; ++node) sizes[parents[node]] += sizes[node];
  std::vector<Index> order(size);
  // For each node, the end of the places that are still free for its subtrees.
  std::vector<Index> ends(size + 1, size);
  for (Index node = size; node-- > 0;) {
    ends[node] = ends[parents[node]] - 1;
    order[ends[node]] = node;
    ends[parents[node]] -= sizes[node];
  }
  return order;
}

/// For the Cholesky factor of a graph and its transpose, by the column counts of Gilbert, Ng and
/// Peyton (1994). Row i of the factor is the union of the tree's paths from i's neighbours up to i.
/// Each adds 1 where it starts and takes 1 where it meets the one before, so that the sum over a
/// node's subtree counts the rows that hold the node.
template <class ForEachEdge>
Cost cost_of_graph(Index size, const ForEachEdge& for_each_edge) {
  const auto neighbours = [&](bool are_later) {
    return Lists(size, [&](const auto& add) {
      for_each_edge([&](Index a, Index b) {
        if (a != b) (a < b) == are_later ? add(a, b) : add(b, a);
      });
    });
  };
  const auto parents = elimination_tree(size, neighbours(false));
  const Lists later = neighbours(true);
  std::vector<Offset> counts(size + 1);
  std::vector<Index> last_starts(size, no_index);
  Forest finished(size + 1);
  Cost cost;
  for (const Index node : postorder(parents)) {
    const auto start_path = [&](Index row) {
      ++counts[node];
      const Index before = std::exchange(last_starts[row], node);
      if (before != no_index) --counts[finished.root_of(before)];
    };
    start_path(node);
    later.for_each_of(node, start_path);
    finished.attach(node, parents[node]);
    const Offset below_diagonal = counts[node] - 1;
    counts[parents[node]] += below_diagonal;
    cost.entries += static_cast<double>(2 * below_diagonal + 1);
    cost.operations += static_cast<double>(2 * below_diagonal * below_diagonal);
  }
  return cost;
}

}  // namespace

Cost cost_with_diagonal_pivots(const Sparsity& matrix, const std::vector<Index>& order) {
  const auto places = inverse_of(order);
  return cost_of_graph(matrix.size(), [&](const auto& join) {
    for (Index row = 0; row < matrix.size(); ++row) {
      for (Index entry = matrix.offsets[row]; entry < matrix.offsets[row + 1]; ++entry)
        join(places[row], places[matrix.columns[entry]]);
    }
  });
}

// In A^T A, a row joins all its columns. Joining its first to the others makes the same fill.
Cost cost_with_any_pivots(const Sparsity& matrix, const std::vector<Index>& order) {
  const auto places = inverse_of(order);
  return cost_of_graph(matrix.size(), [&](const auto& join) {
    for (Index row = 0; row < matrix.size(); ++row) {
      const auto begin = matrix.columns.begin() + matrix.offsets[row];
      const auto end = matrix.columns.begin() + matrix.offsets[row + 1];
      const auto first =
          std::min_element(begin, end, [&](Index a, Index b) { return places[a] < places[b]; });
      std::for_each(begin, end, [&](Index column) { join(places[*first], places[column]); });
    }
  });
}

}  // namespace polychrome::factor
