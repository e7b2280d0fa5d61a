#include "flows.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace systems {
namespace {

using Triples = polychrome::io::HostCoo<Complex>;
using polychrome::io::to_csr;

/// Five points on a grid of nx by ny, from row `first`, with zero beyond the edge.
void add_transport(Triples& triples, int first, int nx, int ny, const Flow& flow) {
  for (int i = 0; i < nx * ny; ++i) {
    const int at[] = {i % nx, i / nx};
    const double x = 2 * (at[0] + 0.5) / nx - 1;
    const double y = 2 * (at[1] + 0.5) / ny - 1;
    const double wind[] = {flow.wind * y * (1 - x * x), -flow.wind * x * (1 - y * y)};
    triples.add(first + i, first + i, flow.inertia);
    for (int axis = 0; axis < 2; ++axis) {
      for (const int step : {-1, 1}) {
        const double weight = flow.viscosity + std::max(0.0, -step * wind[axis]);
        triples.add(first + i, first + i, weight);
        if (at[axis] + step < 0 || at[axis] + step >= (axis == 0 ? nx : ny)) continue;
        triples.add(first + i, first + i + step * (axis == 0 ? 1 : nx), -weight);
      }
    }
  }
}

void add_pair(Triples& triples, int one, int other, double value) {
  triples.add(one, other, value);
  triples.add(other, one, value);
}

}  // namespace

Entries staggered(const Flow& flow) {
  const int n = flow.side;
  const int faces = n * (n - 1);
  const int first_pressure = 2 * faces;
  Triples triples;
  add_transport(triples, 0, n - 1, n, flow);
  add_transport(triples, faces, n, n - 1, flow);
  for (int face = 0; face < 2 * faces; ++face) {
    const int before = face < faces ? face + face / (n - 1) : face - faces;
    if (before > 0 || !flow.is_pinned) add_pair(triples, face, first_pressure + before, -1);
    add_pair(triples, face, first_pressure + before + (face < faces ? 1 : n), 1);
  }
  if (flow.is_pinned) triples.add(first_pressure, first_pressure, 1);
  return to_csr(first_pressure + n * n, first_pressure + n * n, std::move(triples));
}

Entries collocated(int side) {
  const int cells = side * side;
  Triples triples;
  for (const int field : {0, 1}) add_transport(triples, field * cells, side, side, {side});
  add_transport(triples, 2 * cells, side, side, {side, -0.05});
  for (int cell = 0; cell < cells; ++cell) {
    for (const int axis : {0, 1}) {
      const int next = cell + (axis == 0 ? 1 : side);
      if (axis == 0 ? next % side == 0 : next >= cells) continue;
      add_pair(triples, axis * cells + cell, 2 * cells + next, 0.5);
      add_pair(triples, axis * cells + next, 2 * cells + cell, -0.5);
    }
  }
  return to_csr(3 * cells, 3 * cells, std::move(triples));
}

Entries eddy(int side, double wind) {
  Triples triples;
  add_transport(triples, 0, side, side, {.side = side, .wind = wind});
  return to_csr(side * side, side * side, std::move(triples));
}

Entries reservoir(int side, int saturations) {
  const int size = saturations + 1;
  const Entries pressure = grid(side);
  Triples triples;
  for (int row = 0; row < size * pressure.rows; ++row) {
    const int cell = row / size;
    const int phase = row % size;
    for (auto k = pressure.offsets[cell]; k < pressure.offsets[cell + 1]; ++k)
      triples.add(row, size * pressure.columns[k] + saturations,
                  pressure.values[k] * (0.1 + 0.1 * phase));
    for (int s = 0; s < saturations; ++s) {
      // The last phase fills what the others leave.
      const double share = phase == s ? 1 : phase == saturations ? -1 : 0;
      triples.add(row, size * cell + s, 4 * share);
      if (cell % side > 0) triples.add(row, size * (cell - 1) + s, -3 * share);
    }
  }
  return to_csr(size * pressure.rows, size * pressure.rows, std::move(triples));
}

Maxwell maxwell(int side, double sigma) {
  const int nodes = side * side * side;
  const std::array strides{1, side, side * side};
  const auto place = [&](int node, int axis) { return node / strides[axis] % side; };
  Maxwell all;
  Triples gradient;
  Triples matrix;
  std::vector<std::array<int, 3>> edge_from(nodes);
  int edges = 0;
  for (int node = 0; node < nodes; ++node) {
    for (int axis = 0; axis < 3; ++axis) {
      all.coordinates.push_back(place(node, axis));
      if (place(node, axis) == side - 1) continue;
      gradient.add(edges, node, -1);
      gradient.add(edges, node + strides[axis], 1);
      matrix.add(edges, edges, sigma);
      edge_from[node][axis] = edges++;
    }
  }
  for (int face = 0; face < 3 * nodes; ++face) {
    const int node = face / 3;
    const int a = face % 3;
    const int b = (a + 1) % 3;
    if (place(node, a) == side - 1 || place(node, b) == side - 1) continue;
    const int around[] = {edge_from[node][a], edge_from[node + strides[a]][b],
                          edge_from[node + strides[b]][a], edge_from[node][b]};
    for (int i = 0; i < 16; ++i)
      matrix.add(around[i / 4], around[i % 4], i / 8 == i % 4 / 2 ? 1 : -1);
  }
  all.matrix = to_csr(edges, edges, std::move(matrix));
  all.gradient = to_csr(edges, nodes, std::move(gradient));
  return all;
}

std::vector<int> field_by_field(int rows, int node_size) {
  std::vector<int> places(rows);
  for (int row = 0; row < rows; ++row)
    places[row] = row % node_size * (rows / node_size) + row / node_size;
  return places;
}

}  // namespace systems
