// Whole systems of several fields, on uniform grids.
#pragma once

#include "systems.hpp"

namespace systems {

/// Incompressible flow in a closed square. The velocities come first.
struct Flow {
  int side;
  double viscosity = 1;
  /// On the velocities' diagonal, as from a time step or from drag.
  double inertia = 0;
  /// The top speed of an eddy that carries them, in cells.
  double wind = 0;
  bool is_pinned = true;
};
/// Staggered finite volumes, with side^2 pressures.
Entries staggered(const Flow& flow);
/// All unknowns at the cells' centres, with a Laplacian that stabilises the pressure.
Entries collocated(int side);

/// Upwind transport in an eddy.
Entries eddy(int side, double wind);

/// Cell by cell: `saturations` that are carried along the grid, and then a pressure. Each equation
/// holds all of them.
Entries reservoir(int side, int saturations);

/// Yee's edges in a cube of side^3 nodes, with natural boundaries.
struct Maxwell {
  /// curl curl + sigma.
  Entries matrix;
  Entries gradient;
  /// Node by node.
  std::vector<double> coordinates;
};
Maxwell maxwell(int side, double sigma);

/// For renumbered(): from node by node to field by field.
std::vector<int> field_by_field(int rows, int node_size);

}  // namespace systems
