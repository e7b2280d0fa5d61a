// Brings what the files tell of a system's structure from the first rank to a solver on all.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include <polychrome/solver/solver.hpp>

#include "placed_system.hpp"

namespace polychrome::cli {

/// Collective. Each rank gets the next `count` of the first rank's values, as Element.
template <class Element, class Value>
Array<Element> place(const Communicator& comm, const std::vector<Value>& whole, Offset count) {
  const std::vector<Value> own = comm.scatter(whole, count);
  Array<Element> placed;
  comm.all_or_none([&] {
    std::vector<Element> elements(own.size());
    std::ranges::transform(own, elements.begin(),
                           [](Value value) { return static_cast<Element>(value); });
    placed = to_device(Execution(), "polychrome::hint", elements);
  });
  return placed;
}

/// Collective. The nodes are shared out evenly.
template <class Scalar, class Part>
EdgeElements<Scalar> place_mesh(const Matrix<Scalar>& matrix, const System& whole,
                                const std::vector<Part>& coordinates) {
  const Communicator& comm = matrix.comm();
  const io::HostCsr<double>& gradient = whole.gradient;
  const Offset nodes = comm.broadcast(gradient.column_count);
  const auto own_nodes = static_cast<Index>(nodes * (comm.rank() + 1) / comm.size() -
                                            nodes * comm.rank() / comm.size());
  std::vector<Offset> lengths(gradient.rows);
  for (Index row = 0; row < gradient.rows; ++row)
    lengths[row] = gradient.offsets[row + 1] - gradient.offsets[row];
  std::vector<Offset> offsets = comm.scatter(lengths, matrix.rows());
  offsets.push_back(0);
  std::exclusive_scan(offsets.begin(), offsets.end(), offsets.begin(), Offset{0});
  Array<Offset> own_offsets;
  comm.all_or_none([&] { own_offsets = to_device(matrix.exec(), "polychrome::hint", offsets); });
  const auto columns = place<Index>(comm, gradient.columns, offsets.back());
  const auto values = place<Scalar>(
      comm, std::vector<Part>(gradient.values.begin(), gradient.values.end()), offsets.back());
  return {{comm, own_offsets, columns, values, matrix.exec(), {0, own_nodes}},
          place<Part>(comm, coordinates, Offset{own_nodes} * whole.dimensions),
          whole.dimensions};
}

/// Collective.
template <class Value, class Scalar>
Solver<Scalar> make_solver(const Matrix<Scalar>& matrix, const Options& options, System& whole) {
  const Communicator& comm = matrix.comm();
  const auto& coordinates = whole.numbers<Value>().coordinates;
  switch (whole.hint) {
    case Hint::rigid_body:
      return {matrix, options,
              rigid_body_modes<Scalar>(comm, place<Real<Scalar>>(comm, coordinates, matrix.rows()),
                                       whole.dimensions, matrix.exec())};
    case Hint::edge_elements:
      return {matrix, options, place_mesh(matrix, whole, coordinates)};
    case Hint::fields:
      return {matrix, options, SaddlePoint<Scalar>{place<int>(comm, whole.fields, matrix.rows())}};
    case Hint::none:
      break;
  }
  return Solver(matrix, options);
}

}  // namespace polychrome::cli
