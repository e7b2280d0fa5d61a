// With G as the gradient and t = G x as the edges' tangents, component k of a nodal field is
// interpolated by Pi_k = diag(t_k) |G| / 2. The sum of Pi_k^H A Pi_k over the d components is d - 1
// times a Laplacian, so one multigrid serves them all, as the columns of a Block.
#include <limits>
#include <optional>
#include <utility>

#include <polychrome/linalg/entrywise.hpp>
#include <polychrome/linalg/transposition.hpp>
#include <polychrome/precond/amg/smoother.hpp>
#include <polychrome/precond/auxiliary/ams.hpp>
#include <polychrome/precond/relaxation/jacobi.hpp>

namespace polychrome {
namespace {

const char* const ams_label = "polychrome::ams";

struct Magnitude {
  template <class Scalar>
  KOKKOS_INLINE_FUNCTION Scalar operator()(Index /*row*/, Index /*column*/, Scalar value) const {
    return scalar_cast<Scalar>(magnitude(value));
  }
};

/// a_ij (t_i . t_j) / (4 (d - 1)).
template <class Scalar>
struct AlongTangents {
  ConstBlock<Scalar> tangents;

  KOKKOS_INLINE_FUNCTION Scalar operator()(Index row, Index column, Scalar value) const {
    Real<Scalar> dot = 0;
    for (int k = 0; k < tangents.count; ++k)
      dot += real_part(tangents.columns[k][row]) * real_part(tangents.columns[k][column]);
    return value * (dot / static_cast<Real<Scalar>>(4 * (tangents.count - 1)));
  }
};

/// Where sigma is zero, G^H A G is only rounding. A shift above that keeps it definite.
template <class Scalar>
struct ShiftDiagonal {
  static constexpr Real<Scalar> share =
      (sizeof(Real<Scalar>) < 8 ? 30 : 1000) * std::numeric_limits<Real<Scalar>>::epsilon();

  const Scalar* terms;

  KOKKOS_INLINE_FUNCTION Scalar operator()(Index row, Index column, Scalar value) const {
    return row == column ? value + +share * terms[row] : value;
  }
};

template <class Scalar>
void check_mesh(const Matrix<Scalar>& matrix, const EdgeElements<Scalar>& mesh) {
  const Matrix<Scalar>& gradient = mesh.gradient;
  const GlobalIndex most = matrix.comm().reduce(Reduction::max, GlobalIndex{mesh.dimensions});
  matrix.comm().all_or_none([&] {
    if (mesh.dimensions != 2 && mesh.dimensions != 3)
      throw Error(message("dimensions is ", mesh.dimensions, ", not 2 or 3."));
    if (mesh.dimensions != most) throw Error("The ranks disagree on the dimensions.");
    check_same_shares(gradient.partition(), "rows of the gradient", matrix.partition(),
                      "rows of the matrix");
    if (length(mesh.coordinates) == Offset{gradient.columns()} * mesh.dimensions) return;
    throw Error(message("There are ", length(mesh.coordinates), " coordinates, but this rank has ",
                        gradient.columns(), " columns of the gradient, and ", mesh.dimensions,
                        " dimensions."));
  });
}

/// Returns the first node where it is not finite, or no_index.
template <class Scalar>
Index take_component(const VectorSpace<Scalar>& nodes, const EdgeElements<Scalar>& mesh, int k,
                     const Array<Scalar>& component) {
  const auto coordinates = mesh.coordinates;
  const Offset dimensions = mesh.dimensions;
  return find_first(
      nodes.exec(), ams_label, nodes.rows(), KOKKOS_LAMBDA(Index node) {
        component(node) = coordinates(node * dimensions + k);
        return !is_finite(component(node));
      });
}

/// parts_k = t_k r / 2.
template <class Scalar>
void split_edges(const VectorSpace<Scalar>& edges, const Block<Scalar>& tangents, const Scalar* r,
                 const Block<Scalar>& parts) {
  for_each(
      edges.exec(), ams_label, edges.size(), KOKKOS_LAMBDA(Index i) {
        for (int k = 0; k < parts.count; ++k)
          parts.columns[k][i] = real_part(tangents.columns[k][i]) / 2 * r[i];
      });
}

/// x += the sum of t_k parts_k / 2.
template <class Scalar>
void join_edges(const VectorSpace<Scalar>& edges, const Block<Scalar>& tangents,
                const Block<Scalar>& parts, Scalar* x) {
  for_each(
      edges.exec(), ams_label, edges.size(), KOKKOS_LAMBDA(Index i) {
        Scalar sum = x[i];
        for (int k = 0; k < parts.count; ++k)
          sum += real_part(tangents.columns[k][i]) / 2 * parts.columns[k][i];
        x[i] = sum;
      });
}

/// G or |G|, with what belongs to its nodal space.
template <class Scalar>
struct NodalSpace {
  NodalSpace(const Matrix<Scalar>& given, const Transposition& transposition,
             const VectorSpace<Scalar>& edges, const VectorSpace<Scalar>& nodes)
      : matrix(given),
        adjoint(transposition(given)),
        to_edges(matrix, nodes, edges),
        to_nodes(adjoint, edges, nodes) {}

  Matrix<Scalar> matrix;
  Matrix<Scalar> adjoint;
  Product<Scalar> to_edges;
  Product<Scalar> to_nodes;
  SharedOperator<Scalar> inverse = nullptr;
};

}  // namespace

template <class Scalar>
struct Ams<Scalar>::Spaces {
  Spaces(const Matrix<Scalar>& matrix, std::shared_ptr<SellOperator<Scalar>> given,
         const Matrix<Scalar>& gradient, int count)
      : product(std::move(given)),
        nodes(matrix.exec(), gradient.column_partition()),
        dimensions(count),
        transposition(*gradient.pattern()),
        scalars(gradient, transposition, *product, nodes),
        fields(map_entries(gradient, Magnitude{}), transposition, *product, nodes),
        right(matrix.pattern(), gradient.pattern()),
        left(transposition.pattern(), right.pattern()) {
    matrix.comm().all_or_none([&] {
      tangents = product->make_vector();
      parts = product->make_vector();
      r = nodes.make_vector();
      z = nodes.make_vector();
      for (BlockStorage<Scalar>* block : {&tangents, &parts, &r, &z})
        block->reserve(matrix.exec(), dimensions);
    });
  }

  void find_tangents(const Matrix<Scalar>& matrix, const EdgeElements<Scalar>& mesh) {
    for (int k = 0; k < dimensions; ++k) {
      matrix.comm().all_or_none([&] {
        const Index bad = take_component(nodes, mesh, k, z[0]);
        if (bad != no_index)
          throw Error(message("A coordinate of node ", nodes.first_row() + bad + matrix.base(),
                              " is not finite."));
      });
      scalars.to_edges.apply(z[0], tangents[k]);
      Array<Scalar> natural;
      matrix.comm().all_or_none([&] { natural = product->to_natural(tangents[k]); });
      column_tangents.push_back(with_halo<Scalar>(*matrix.pattern(), natural));
    }
  }

  /// Gives the smoother its values, and returns the matrices for the scalars and for the fields.
  std::pair<Matrix<Scalar>, Matrix<Scalar>> take_values(const Matrix<Scalar>& matrix) {
    const auto rows = amg::measured(amg::rows_of(matrix), /*is_scalar=*/true);
    matrix.comm().all_or_none([&] {
      check_diagonal<Scalar>(matrix, rows.diagonal, "AMS");
      // Rounded entries would not map gradients to nearly zero.
      if (!smoother) smoother.emplace(product->space(), rows, Precision::full);
      smoother->fill(rows, &product->own_pattern());
    });
    fields.to_nodes.apply(smoother->divisors(), r[0]);
    AlongTangents<Scalar> along;
    for (const ConstArray<Scalar>& tangent : column_tangents) along.tangents.append(tangent);
    return {map_entries(left(scalars.adjoint, right(matrix, scalars.matrix)),
                        ShiftDiagonal<Scalar>{r[0].data()}),
            left(fields.adjoint, right(map_entries(matrix, along), fields.matrix))};
  }

  void correct(const Iterate<Scalar>& iterate) const {
    const Block<Scalar> on_edges = parts.first(dimensions);
    scalars.to_nodes.apply(iterate.work[0], r[0]);
    scalars.inverse->apply(r[0], z[0]);
    scalars.to_edges.apply(z[0], iterate.x[0], 1, 1);
    split_edges<Scalar>(*product, tangents.first(dimensions), iterate.work.columns[0], on_edges);
    fields.to_nodes.apply_to_block(on_edges.as_const(), r.first(dimensions), {}, {});
    fields.inverse->apply_to_block(r.first(dimensions).as_const(), z.first(dimensions), {}, {});
    fields.to_edges.apply_to_block(z.first(dimensions).as_const(), on_edges, {}, {});
    join_edges<Scalar>(*product, tangents.first(dimensions), on_edges, iterate.x.columns[0]);
  }

  std::shared_ptr<SellOperator<Scalar>> product;
  VectorSpace<Scalar> nodes;
  int dimensions;
  Transposition transposition;
  NodalSpace<Scalar> scalars;
  NodalSpace<Scalar> fields;
  /// Form A G, and then G^H (A G).
  MatrixProduct right;
  MatrixProduct left;
  std::optional<amg::ChebyshevSmoother<Scalar>> smoother;
  /// As ordered vectors, and for the matrix's own columns and halo.
  BlockStorage<Scalar> tangents;
  std::vector<ConstArray<Scalar>> column_tangents;
  BlockStorage<Scalar> parts;
  BlockStorage<Scalar> r;
  BlockStorage<Scalar> z;
};

template <class Scalar>
Ams<Scalar>::Ams(const Matrix<Scalar>& matrix, std::shared_ptr<SellOperator<Scalar>> product,
                 const EdgeElements<Scalar>& mesh, int smoother_degree,
                 const InverseMaker<Scalar>& make_inverse)
    : LinearOperator<Scalar>(product->space()) {
  check_mesh(matrix, mesh);
  // The copy has a pattern that |G| can share.
  const Matrix<Scalar> gradient =
      map_entries(mesh.gradient.on(matrix.exec()), Scaled<Scalar>{1, nullptr});
  spaces_ = std::make_unique<Spaces>(matrix, std::move(product), gradient, mesh.dimensions);
  Spaces& all = *spaces_;
  all.find_tangents(matrix, mesh);
  const auto [of_scalars, of_fields] = all.take_values(matrix);
  all.scalars.inverse = make_inverse(of_scalars, all.nodes);
  all.fields.inverse = make_inverse(of_fields, all.nodes);
  matrix.comm().all_or_none([&] {
    all.smoother->fit(amg::step_sizes(smoother_degree, 0));
    all.fields.inverse->reserve_columns(all.dimensions);
  });
}

template <class Scalar>
Ams<Scalar>::~Ams() = default;

template <class Scalar>
void Ams<Scalar>::apply(const ConstArray<Scalar>& r, const Array<Scalar>& z) const {
  const Smoother<Scalar>& smoother = *spaces_->smoother;
  const Iterate<Scalar> iterate = smoother.presmooth(r, z);
  smoother.find_residual(r, iterate);
  spaces_->correct(iterate);
  smoother.postsmooth(r, iterate, {}, z);
}

template <class Scalar>
void Ams<Scalar>::update_values(const Matrix<Scalar>& matrix) {
  Spaces& all = *spaces_;
  const auto [of_scalars, of_fields] = all.take_values(matrix);
  all.scalars.inverse->update_values(of_scalars);
  all.fields.inverse->update_values(of_fields);
  matrix.comm().all_or_none([&] { all.fields.inverse->reserve_columns(all.dimensions); });
}

template <class Scalar>
bool Ams<Scalar>::is_capturable() const {
  return this->comm().size() == 1 && spaces_->fields.inverse->is_capturable();
}

template <class Scalar>
std::vector<LevelSummary> Ams<Scalar>::levels() const {
  return spaces_->fields.inverse->levels();
}

#define POLYCHROME_INSTANTIATE(Scalar) template class Ams<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
