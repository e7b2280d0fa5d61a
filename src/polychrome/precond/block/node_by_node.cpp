#include <algorithm>

#include <polychrome/comm/halo.hpp>
#include <polychrome/linalg/matrix_product.hpp>
#include <polychrome/linalg/product.hpp>
#include <polychrome/linalg/transposition.hpp>
#include <polychrome/parallel/loops.hpp>
#include <polychrome/precond/block/node_by_node.hpp>

namespace polychrome {
namespace {

const char* const renumbering_label = "polychrome::node_by_node";

struct RenumberedColumn {
  GlobalNumbers global;
  ConstArray<Index> columns;
  Nodes nodes;

  KOKKOS_INLINE_FUNCTION GlobalIndex operator()(Offset k) const {
    const GlobalIndex old = global(columns(k));
    return nodes.node_of(old) * nodes.size + nodes.field_of(old);
  }
};

struct OldRow {
  GlobalIndex first_node;
  Nodes nodes;

  KOKKOS_INLINE_FUNCTION GlobalIndex operator()(Index row) const {
    return nodes.row_of(first_node + row / nodes.size, row % nodes.size);
  }
};

/// Collective. The patterns of the permutation P, and of A P^T.
struct Renumbering {
  Renumbering(const Pattern& pattern, const Nodes& nodes) {
    const Execution& exec = pattern.exec;
    const RowPartition& old = pattern.partition;
    const auto first = divide_up<GlobalIndex>(old.first_row(), nodes.size);
    const auto end = divide_up<GlobalIndex>(old.first_row() + old.own_rows(), nodes.size);
    const auto rows = static_cast<Index>((end - first) * nodes.size);
    Graph graph;
    Array<GlobalIndex> new_columns;
    Array<Offset> offsets;
    Array<GlobalIndex> old_rows;
    old.comm().all_or_none([&] {
      graph = joined_graph(pattern);
      new_columns = tabulate<GlobalIndex, Offset>(
          exec, renumbering_label, graph.entries(),
          RenumberedColumn{{old, pattern.halo}, graph.columns, nodes});
      offsets = tabulate<Offset>(exec, renumbering_label, rows + 1, IndexMap());
      old_rows = tabulate<GlobalIndex>(exec, renumbering_label, rows, OldRow{first, nodes});
    });
    permutation = std::make_shared<Pattern>(exec, old.comm(), offsets, old_rows, std::nullopt,
                                            MatrixForm{0, old.own_rows()});
    with_new_columns = std::make_shared<Pattern>(exec, old.comm(), graph.offsets, new_columns,
                                                 std::nullopt, MatrixForm{0, rows});
  }

  std::shared_ptr<const Pattern> permutation;
  std::shared_ptr<const Pattern> with_new_columns;
};

template <class Scalar>
Matrix<Scalar> ones_on(const std::shared_ptr<const Pattern>& pattern) {
  Array<Scalar> ones;
  pattern->partition.comm().all_or_none([&] {
    ones = allocate_filled(pattern->exec, renumbering_label, pattern->entries(), Scalar{1});
  });
  return {pattern, ones};
}

template <class Scalar>
class NodeByNode final : public LinearOperator<Scalar> {
 public:
  NodeByNode(const Matrix<Scalar>& matrix, const VectorSpace<Scalar>& vectors, const Nodes& nodes,
             const InverseMaker<Scalar>& make)
      : LinearOperator<Scalar>(vectors),
        patterns_(*matrix.pattern(), nodes),
        permutation_(ones_on<Scalar>(patterns_.permutation)),
        move_rows_(patterns_.permutation, patterns_.with_new_columns),
        inner_(make(renumbered(matrix), {matrix.exec(), permutation_.partition()})),
        there_(permutation_, vectors, *inner_),
        back_(conjugate_transpose(permutation_), *inner_, vectors) {
    this->comm().all_or_none([&] {
      r_ = inner_->make_vector();
      z_ = inner_->make_vector();
    });
  }

  void apply(const ConstArray<Scalar>& r, const Array<Scalar>& z) const override {
    there_.apply(r, r_);
    inner_->apply(r_, z_);
    back_.apply(z_, z);
  }
  void update_values(const Matrix<Scalar>& matrix) override {
    inner_->update_values(renumbered(matrix));
  }
  bool is_capturable() const override {
    return this->comm().size() == 1 && inner_->is_capturable();
  }
  std::vector<LevelSummary> levels() const override { return inner_->levels(); }

 private:
  Matrix<Scalar> renumbered(const Matrix<Scalar>& matrix) const {
    ConstArray<Scalar> values;
    matrix.comm().all_or_none([&] { values = joined_values(matrix); });
    return move_rows_(permutation_, Matrix<Scalar>(patterns_.with_new_columns, values));
  }

  Renumbering patterns_;
  Matrix<Scalar> permutation_;
  MatrixProduct move_rows_;
  SharedOperator<Scalar> inner_;
  Product<Scalar> there_;
  Product<Scalar> back_;
  Array<Scalar> r_;
  Array<Scalar> z_;
};

}  // namespace

template <class Scalar>
SharedOperator<Scalar> make_node_by_node(const Matrix<Scalar>& matrix,
                                         const VectorSpace<Scalar>& vectors, const Nodes& nodes,
                                         const InverseMaker<Scalar>& make) {
  const auto starts_node = [&](GlobalIndex row) { return row % nodes.size == 0; };
  if (!nodes.is_by_field && std::ranges::all_of(matrix.partition().starts(), starts_node))
    return make(matrix, vectors);
  return std::make_shared<NodeByNode<Scalar>>(matrix, vectors, nodes, make);
}

#define POLYCHROME_INSTANTIATE(Scalar)                                                        \
  template SharedOperator<Scalar> make_node_by_node(const Matrix<Scalar>&,                    \
                                                    const VectorSpace<Scalar>&, const Nodes&, \
                                                    const InverseMaker<Scalar>&);
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
