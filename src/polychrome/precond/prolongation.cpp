#include <limits>

#include <polychrome/linalg/matrix_product.hpp>
#include <polychrome/linalg/transposition.hpp>
#include <polychrome/precond/prolongation.hpp>

namespace polychrome {
namespace {

/// For each square block G of `grams`, writes the upper triangle U with G = U^H U, and its inverse.
/// Both leave out the vectors that depend on earlier ones.
template <class Scalar>
void factor_blocks(const Execution& exec, Index blocks, int size, const Scalar* grams,
                   Scalar* factors, Scalar* inverses) {
  const double negligible = std::pow(double{std::numeric_limits<Real<Scalar>>::epsilon()}, 0.7);
  for_each(
      exec, "polychrome::amg::factor_blocks", blocks, KOKKOS_LAMBDA(Index block) {
        const Offset first = Offset{block} * size * size;
        const Scalar* const gram = grams + first;
        Scalar* const upper = factors + first;
        Scalar* const inverse = inverses + first;
        for (int i = 0; i < size; ++i) {
          Real<Scalar> scale = 0;
          for (int j = 0; j < size; ++j) {
            Scalar rest = gram[i * size + j];
            for (int k = 0; k < i; ++k)
              rest -= conjugate(upper[k * size + i]) * upper[k * size + j];
            if (j == i && real_part(rest) > negligible * real_part(gram[i * size + i]))
              scale = static_cast<Real<Scalar>>(1 / ::sqrt(double{real_part(rest)}));
            upper[i * size + j] = scale * rest;
          }
          for (int j = 0; j < size; ++j) {
            Scalar rest{j == i ? Real<Scalar>{1} : Real<Scalar>{0}};
            for (int k = j; k < i; ++k) rest -= inverse[j * size + k] * upper[k * size + i];
            inverse[j * size + i] = scale * rest;
          }
        }
      });
}

/// The values of `vectors` in the rows that have entries.
template <class Scalar>
Array<Scalar> aggregated_values(const Pattern& pattern, int count, const Scalar* vectors) {
  const auto values = allocate<Scalar>("polychrome::amg::tentative", pattern.entries());
  const auto offsets = pattern.own.offsets;
  for_each(
      pattern.exec, "polychrome::amg::tentative", pattern.own.rows(), KOKKOS_LAMBDA(Index row) {
        const Scalar* next = vectors + Offset{row} * count;
        for (Offset k = offsets(row); k < offsets(row + 1); ++k)
          values(k) = count > 0 ? *next++ : Scalar{1};
      });
  return values;
}

}  // namespace

template <class Scalar>
NearNullspace<Scalar> rigid_body_modes(const Communicator& comm,
                                       const ConstArray<Real<Scalar>>& coordinates, int dimensions,
                                       const Execution& exec) {
  const Index rows = length(coordinates);
  const GlobalIndex most = comm.reduce(Reduction::max, GlobalIndex{dimensions});
  // Turning about the centre keeps the rotations apart from the translations.
  double sums[4] = {};
  comm.all_or_none([&] {
    if (dimensions != 2 && dimensions != 3)
      throw Error(message("A body has 2 or 3 dimensions, not ", dimensions, "."));
    if (dimensions != most) throw Error("The ranks disagree on the dimensions.");
    if (rows % dimensions != 0) {
      throw Error(message("This rank has ", rows, " coordinates, which is no multiple of ",
                          dimensions, "."));
    }
    const Index nodes = rows / dimensions;
    sums[3] = nodes;
    for (int axis = 0; axis < dimensions; ++axis) {
      sums[axis] = sum_of<double>(
          exec, "polychrome::rigid_body_modes::centre", nodes,
          KOKKOS_LAMBDA(Index node) { return coordinates(node * dimensions + axis); });
      if (!std::isfinite(sums[axis])) throw Error("A coordinate is a NaN or an infinity.");
    }
  });
  comm.reduce(Reduction::sum, sums, 4);
  NearNullspace<Scalar> modes{{}, dimensions};
  comm.all_or_none([&] {
    for (int from = 0; from < dimensions; ++from) {
      for (int to = from; to < dimensions; ++to) {
        const double from_centre = sums[from] / sums[3];
        const double to_centre = sums[to] / sums[3];
        modes.vectors.push_back(tabulate<Scalar>(
            exec, "polychrome::rigid_body_modes", rows, KOKKOS_LAMBDA(Index row) {
              const int axis = row % dimensions;
              double move = 0;
              if (axis == from) move = from == to ? 1 : to_centre - coordinates(row - axis + to);
              if (axis == to && from != to) move = coordinates(row - axis + from) - from_centre;
              return scalar_cast<Scalar>(move);
            }));
      }
    }
    exec.fence();
  });
  return modes;
}

namespace amg {

template <class Scalar>
Array<Scalar> interleave(const Matrix<Scalar>& matrix, const NearNullspace<Scalar>& nullspace) {
  const auto count = static_cast<GlobalIndex>(nullspace.vectors.size());
  const GlobalIndex most = matrix.comm().reduce(Reduction::max, count);
  Array<Scalar> values;
  matrix.comm().all_or_none([&] {
    if (count != most) throw Error("The ranks disagree on the number of near-nullspace vectors.");
    if (count > nullspace.most_vectors) {
      throw Error(message("A near-nullspace has at most ", nullspace.most_vectors, " vectors, not ",
                          count, "."));
    }
    values = allocate<Scalar>("polychrome::amg::vectors", count * matrix.rows());
    Scalar* first = values.data();
    for (const ConstArray<Scalar>& vector : nullspace.vectors) {
      if (length(vector) != matrix.rows()) {
        throw Error(message("A near-nullspace vector has ", vector.extent(0),
                            " elements, but this rank has ", matrix.rows(), " rows."));
      }
      const Index bad = find_first(
          matrix.exec(), "polychrome::amg::interleave", matrix.rows(), KOKKOS_LAMBDA(Index row) {
            first[row * count] = vector(row);
            return !is_finite(vector(row));
          });
      if (bad != no_index) {
        throw Error(message("A near-nullspace vector has a NaN or an infinity in row ",
                            matrix.partition().first_row() + bad + matrix.base(), "."));
      }
      ++first;
    }
  });
  return values;
}

// An aggregate may span ranks, so its QR factors come from the Cholesky factor of a product.
template <class Scalar>
Matrix<Scalar> tentative_prolongation(const std::shared_ptr<const Pattern>& pattern, int count,
                                      Array<Scalar>& vectors) {
  const Communicator& comm = pattern->partition.comm();
  Array<Scalar> values;
  comm.all_or_none([&] { values = aggregated_values(*pattern, count, vectors.data()); });
  Matrix<Scalar> pieces(pattern, values);
  if (count == 0) return pieces;
  const auto adjoint = conjugate_transpose(pieces);
  const auto gram = MatrixProduct(adjoint.pattern(), pattern)(adjoint, pieces);
  Array<Scalar> inverses;
  comm.all_or_none([&] {
    vectors = allocate<Scalar>("polychrome::amg::vectors", gram.entries());
    inverses = allocate<Scalar>("polychrome::amg::inverses", gram.entries());
    factor_blocks(pattern->exec, gram.rows() / count, count, gram.own().values.data(),
                  vectors.data(), inverses.data());
  });
  return MatrixProduct(pattern, gram.pattern())(pieces, Matrix<Scalar>(gram.pattern(), inverses));
}

template <class Scalar>
void write_jacobi_step(const Execution& exec, const Csr<Scalar>& rows,
                       const ConstArray<Scalar>& diagonal, const Index* kept,
                       const Unknowns& unknowns, double damping, Scalar* values) {
  const Graph graph = rows.graph();
  const Scalar* const given = rows.values.data();
  for_each_row(
      exec, "polychrome::amg::jacobi_step", graph, KOKKOS_LAMBDA(Index row, const Crew& crew) {
        Scalar lumped{0};
        double kept_size = 0;
        double lumped_size = 0;
        Offset diagonal_entry = 0;
        const int unknown = unknowns(row);
        graph.for_each_entry(row, crew, [&](Offset k) {
          if (kept[k] == row) {
            diagonal_entry = k;
          } else if (kept[k] == no_index) {
            if (unknowns(graph.columns(k)) != unknown) return;
            lumped += given[k];
            lumped_size += magnitude(given[k]);
          } else {
            kept_size += magnitude(given[k]);
          }
        });
        const Scalar own = diagonal(row);
        const Scalar filtered = own + crew.sum(lumped);
        kept_size = crew.sum(kept_size);
        diagonal_entry = crew.max(diagonal_entry);
        // The filtered diagonal may vanish, so the given one shrinks as the whole row does.
        const double growth = (magnitude(own) + kept_size + crew.sum(lumped_size)) /
                              (magnitude(filtered) + kept_size);
        Scalar factor = scalar_cast<Scalar>(-damping * growth) / own;
        if (!is_finite(factor)) factor = Scalar{0};
        graph.for_each_entry(row, crew, [&](Offset k) {
          const Scalar on_diagonal =
              k == diagonal_entry ? Scalar{1} + factor * filtered : Scalar{0};
          values[k] = kept[k] == row ? on_diagonal : factor * given[k];
        });
      });
}

}  // namespace amg

#define POLYCHROME_INSTANTIATE(Scalar)                                                            \
  template NearNullspace<Scalar> rigid_body_modes<Scalar>(                                        \
      const Communicator&, const ConstArray<Real<Scalar>>&, int, const Execution&);               \
  template Array<Scalar> amg::interleave(const Matrix<Scalar>&, const NearNullspace<Scalar>&);    \
  template Matrix<Scalar> amg::tentative_prolongation(const std::shared_ptr<const Pattern>&, int, \
                                                      Array<Scalar>&);                            \
  template void amg::write_jacobi_step(const Execution&, const Csr<Scalar>&,                      \
                                       const ConstArray<Scalar>&, const Index*,                   \
                                       const amg::Unknowns&, double, Scalar*);
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
