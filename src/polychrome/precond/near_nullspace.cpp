#include <cmath>

#include <polychrome/parallel/loops.hpp>
#include <polychrome/precond/near_nullspace.hpp>

namespace polychrome {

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

template <class Scalar>
Array<Wide<Scalar>> checked_vectors(const Matrix<Scalar>& matrix,
                                    const NearNullspace<Scalar>& nullspace) {
  const char* const label = "polychrome::amg::vectors";
  const auto count = static_cast<GlobalIndex>(nullspace.vectors.size());
  const GlobalIndex most = matrix.comm().reduce(Reduction::max, count);
  Array<Wide<Scalar>> values;
  matrix.comm().all_or_none([&] {
    if (count != most) throw Error("The ranks disagree on the number of near-nullspace vectors.");
    if (count > nullspace.most_vectors) {
      throw Error(message("A near-nullspace has at most ", nullspace.most_vectors, " vectors, not ",
                          count, "."));
    }
    if (count > 0) values = allocate<Wide<Scalar>>(label, count * matrix.rows());
    Wide<Scalar>* first = values.data();
    for (const ConstArray<Scalar>& vector : nullspace.vectors) {
      if (length(vector) != matrix.rows()) {
        throw Error(message("A near-nullspace vector has ", vector.extent(0),
                            " elements, but this rank has ", matrix.rows(), " rows."));
      }
      const Index bad = find_first(
          matrix.exec(), label, matrix.rows(), KOKKOS_LAMBDA(Index row) {
            first[row] = scalar_cast<Wide<Scalar>>(vector(row));
            return !is_finite(vector(row));
          });
      if (bad != no_index) {
        throw Error(message("A near-nullspace vector has a NaN or an infinity in row ",
                            matrix.partition().first_row() + bad + matrix.base(), "."));
      }
      first += matrix.rows();
    }
  });
  return values;
}

#define POLYCHROME_INSTANTIATE(Scalar)                                              \
  template NearNullspace<Scalar> rigid_body_modes<Scalar>(                          \
      const Communicator&, const ConstArray<Real<Scalar>>&, int, const Execution&); \
  template Array<Wide<Scalar>> checked_vectors(const Matrix<Scalar>&, const NearNullspace<Scalar>&);
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
