// Model problems from differential equations, with zero on the boundary. Each has rows(), and
// visit(row, add), which calls add(column, value) once for each entry of the row, in any order.
#pragma once

#include <algorithm>
#include <cmath>

#include <polychrome/gallery/model_list.hpp>
#include <polychrome/gallery/model_random.hpp>

namespace polychrome::gallery {

using Site = Kokkos::Array<GlobalIndex, 3>;

/// Sites in a box, numbered along x first.
struct Lattice {
  Site sides;

  /// Nearly a square or a cube, of about `count` sites.
  static Lattice of_about(double count, int dimensions) {
    Lattice lattice{{{1, 1, 1}}};
    for (int axis = 0; axis < dimensions; ++axis) {
      const double side = std::max(1.0, std::round(std::pow(count, 1.0 / (dimensions - axis))));
      lattice.sides[axis] = static_cast<GlobalIndex>(side);
      count /= side;
    }
    return lattice;
  }

  KOKKOS_INLINE_FUNCTION GlobalIndex count() const { return sides[0] * sides[1] * sides[2]; }
  KOKKOS_INLINE_FUNCTION GlobalIndex number(const Site& site) const {
    return site[0] + sides[0] * (site[1] + sides[1] * site[2]);
  }
  KOKKOS_INLINE_FUNCTION Site site(GlobalIndex number) const {
    return {{number % sides[0], number / sides[0] % sides[1], number / sides[0] / sides[1]}};
  }
  KOKKOS_INLINE_FUNCTION bool contains(const Site& site) const {
    return site[0] >= 0 && site[0] < sides[0] && site[1] >= 0 && site[1] < sides[1] &&
           site[2] >= 0 && site[2] < sides[2];
  }
};

/// One of the 27 sites around `centre`, of which the 13th is the centre itself.
KOKKOS_INLINE_FUNCTION Site around(const Site& centre, int which) {
  return {{centre[0] + which % 3 - 1, centre[1] + which / 3 % 3 - 1, centre[2] + which / 9 - 1}};
}

/// Finite differences in which a site meets those across its faces.
class Diffusion {
 public:
  Diffusion(Model model, double rows, std::uint64_t seed)
      : model_(model),
        dimensions_(model == Model::poisson5 ? 2 : 3),
        lattice_(Lattice::of_about(rows, dimensions_)),
        seed_(seed) {}

  GlobalIndex rows() const { return lattice_.count(); }

  template <class Add>
  KOKKOS_INLINE_FUNCTION void visit(GlobalIndex row, const Add& add) const {
    const Site here = lattice_.site(row);
    double diagonal = 0;
    for (int face = -dimensions_; face < dimensions_; ++face) {
      const int axis = face < 0 ? -face - 1 : face;
      Site there = here;
      there[axis] += face < 0 ? -1 : 1;
      const double weight = coupling(here, there, axis);
      diagonal += weight;
      if (lattice_.contains(there)) add(lattice_.number(there), -weight);
    }
    add(row, diagonal);
  }

 private:
  KOKKOS_INLINE_FUNCTION double coupling(const Site& here, const Site& there, int axis) const {
    if (model_ == Model::anisotropic) return axis == 2 ? 1e-3 : 1;
    if (model_ == Model::jumps || model_ == Model::porous) {
      return (model_ == Model::porous && axis == 2 ? 0.2 : 2) /
             (resistance(here) + resistance(lattice_.contains(there) ? there : here));
    }
    if (model_ == Model::convection) {
      // Upwind: only the side that the flow comes from gains.
      const double inflow = static_cast<double>(here[axis] - there[axis]) * wind(here, axis);
      return 1 + (inflow > 0 ? inflow : 0);
    }
    return 1;
  }

  /// In rock, each layer and each cell has a random factor. Otherwise half of the 8 x 8 x 8 blocks,
  /// at random, conduct well.
  KOKKOS_INLINE_FUNCTION double resistance(const Site& site) const {
    if (model_ == Model::porous) {
      return ::pow(100.0, uniform_random(seed_ + 1, site[2] / 4) +
                              uniform_random(seed_, lattice_.number(site)) - 2);
    }
    GlobalIndex block = 0;
    for (int axis = 0; axis < 3; ++axis) block = 8 * block + 8 * site[axis] / lattice_.sides[axis];
    return uniform_random(seed_, block) < 0.5 ? 1e-6 : 1;
  }

  /// A helix about the z axis, with a Peclet number of about 100 over the whole box.
  KOKKOS_INLINE_FUNCTION double wind(const Site& site, int axis) const {
    const Site& sides = lattice_.sides;
    const GlobalIndex speed = axis == 0   ? 2 * site[1] + 1 - sides[1]
                              : axis == 1 ? sides[0] - 1 - 2 * site[0]
                                          : sides[2] / 2;
    return static_cast<double>(100 * speed) / static_cast<double>(sides[0] * sides[0]);
  }

  Model model_;
  int dimensions_;
  Lattice lattice_;
  std::uint64_t seed_;
};

struct Poisson27 {
  Lattice lattice;

  GlobalIndex rows() const { return lattice.count(); }

  template <class Add>
  KOKKOS_INLINE_FUNCTION void visit(GlobalIndex row, const Add& add) const {
    const Site here = lattice.site(row);
    for (int which = 0; which < 27; ++which) {
      const Site there = around(here, which);
      if (lattice.contains(there)) add(lattice.number(there), which == 13 ? 26.0 : -1.0);
    }
  }
};

/// Bilinear elements on unit squares, for a conductivity that does not follow the grid.
struct RotatedDiffusion {
  Lattice lattice;

  GlobalIndex rows() const { return lattice.count(); }

  template <class Add>
  KOKKOS_INLINE_FUNCTION void visit(GlobalIndex row, const Add& add) const {
    // Of 1 along the direction at 30 degrees, and 0.01 across it.
    constexpr double xx = 0.7525;
    constexpr double yy = 0.2575;
    constexpr double xy = 0.99 * 0.4330127018922193;
    const Site here = lattice.site(row);
    for (int which = 9; which < 18; ++which) {
      const Site there = around(here, which);
      if (!lattice.contains(there)) continue;
      const auto dx = static_cast<double>(there[0] - here[0]);
      const auto dy = static_cast<double>(there[1] - here[1]);
      const double along_x = (2 - 3 * dx * dx) * (4 - 3 * dy * dy) / 6;
      const double along_y = (2 - 3 * dy * dy) * (4 - 3 * dx * dx) / 6;
      add(lattice.number(there), xx * along_x + yy * along_y - xy * dx * dy / 2);
    }
  }
};

/// Link i joins cells i - 1 and i.
struct Pipe {
  GlobalIndex cells;
  std::uint64_t seed;

  GlobalIndex rows() const { return cells; }

  template <class Add>
  KOKKOS_INLINE_FUNCTION void visit(GlobalIndex row, const Add& add) const {
    constexpr double capacity = 0x1p-12;
    const double before = random_weight(seed, row);
    const double after = random_weight(seed, row + 1);
    if (row > 0) add(row - 1, -before);
    add(row, before + after + capacity);
    if (row + 1 < cells) add(row + 1, -after);
  }
};

/// Like a circuit's supply net, it has one row that is as long as a share of all the others.
struct GroundedSheet {
  static constexpr GlobalIndex tie_spacing = 8;
  static constexpr double tie = 0x1p-10;

  Lattice sheet;
  std::uint64_t seed;

  GlobalIndex rows() const { return sheet.count() + 1; }

  template <class Add>
  KOKKOS_INLINE_FUNCTION void visit(GlobalIndex row, const Add& add) const {
    const GlobalIndex ground = sheet.count();
    double diagonal = 0;
    const auto join = [&](GlobalIndex other, double weight) {
      add(other, -weight);
      diagonal += weight;
    };
    if (row == ground) {
      for (GlobalIndex node = 0; node < ground; node += tie_spacing) join(node, tie);
      diagonal += 1;
    } else {
      for (int which = 10; which < 18; which += 2) {
        const Site there = around(sheet.site(row), which);
        if (!sheet.contains(there)) continue;
        const GlobalIndex other = sheet.number(there);
        join(other, random_weight(seed, row + other));
      }
      if (row % tie_spacing == 0) join(ground, tie);
    }
    add(row, diagonal);
  }
};

/// Trilinear elements on unit cubes, each with a random stiffness and Poisson's ratio 0.3.
struct Elasticity {
  Lattice nodes;
  std::uint64_t seed;

  GlobalIndex rows() const { return 3 * nodes.count(); }

  template <class Add>
  KOKKOS_INLINE_FUNCTION void visit(GlobalIndex row, const Add& add) const {
    const Site here = nodes.site(row / 3);
    const auto force = static_cast<int>(row % 3);
    const Lattice elements{{{nodes.sides[0] + 1, nodes.sides[1] + 1, nodes.sides[2] + 1}}};
    for (int which = 0; which < 27; ++which) {
      const Site there = around(here, which);
      if (!nodes.contains(there)) continue;
      double sums[3] = {};
      // A corner of an element is three bits. Element e lies between nodes e - 1 and e.
      for (int corner = 0; corner < 8; ++corner) {
        Site element = here;
        int other = 0;
        bool is_shared = true;
        for (int axis = 0; axis < 3; ++axis) {
          element[axis] += 1 - (corner >> axis & 1);
          const GlobalIndex side = there[axis] + 1 - element[axis];
          is_shared = is_shared && (side == 0 || side == 1);
          other |= (side == 1 ? 1 : 0) << axis;
        }
        if (!is_shared) continue;
        const double modulus = random_weight(seed, elements.number(element));
        for (int move = 0; move < 3; ++move) {
          sums[move] += modulus * stiffness(corner, force, other, move);
        }
      }
      for (int move = 0; move < 3; ++move) add(3 * nodes.number(there) + move, sums[move] / 432);
    }
  }

  /// 216 times the integral of corner p's slope along axis a times corner q's along axis b.
  KOKKOS_INLINE_FUNCTION static int slopes(int p, int a, int q, int b) {
    int product = 1;
    for (int axis = 0; axis < 3; ++axis) {
      const int p_slope = 2 * (p >> axis & 1) - 1;
      const int q_slope = 2 * (q >> axis & 1) - 1;
      if (axis == a) {
        product *= axis == b ? 6 * p_slope * q_slope : 3 * p_slope;
      } else {
        product *= axis == b ? 3 * q_slope : (p_slope == q_slope ? 2 : 1);
      }
    }
    return product;
  }

  /// 432 times an entry of the element's matrix, for the Lame constants 1.5 and 1.
  KOKKOS_INLINE_FUNCTION static int stiffness(int p, int a, int q, int b) {
    const int trace = a == b ? slopes(p, 0, q, 0) + slopes(p, 1, q, 1) + slopes(p, 2, q, 2) : 0;
    return 3 * slopes(p, a, q, b) + 2 * (slopes(p, b, q, a) + trace);
  }
};

/// Random points, four in each cell of a grid, joined where they are near. They are numbered brick
/// by brick of 4 x 4 x 4 cells, much as a mesh generator works through space, or else at random.
class PointCloud {
 public:
  PointCloud(double rows, bool is_shuffled, std::uint64_t seed)
      : bricks_(Lattice::of_about(rows / brick_points, 3)),
        is_shuffled_(is_shuffled),
        shuffle_(bricks_.count() * brick_points, seed),
        key_(scramble(seed + 1)) {}

  GlobalIndex rows() const { return bricks_.count() * brick_points; }

  template <class Add>
  KOKKOS_INLINE_FUNCTION void visit(GlobalIndex row, const Add& add) const {
    const GlobalIndex point = is_shuffled_ ? shuffle_.backward(row) : row;
    const Site brick = bricks_.site(point / brick_points);
    const GlobalIndex cell = point % brick_points / cell_points;
    const Site here{
        {4 * brick[0] + cell % 4, 4 * brick[1] + cell / 4 % 4, 4 * brick[2] + cell / 16}};
    const Lattice cells{{{4 * bricks_.sides[0], 4 * bricks_.sides[1], 4 * bricks_.sides[2]}}};
    // The shift keeps the matrix definite even if a few points are cut off from the rest.
    double diagonal = 1e-4;
    for (int which = 0; which < 27; ++which) {
      const Site there = around(here, which);
      const bool is_inside = cells.contains(there);
      // Beyond the boundary are points whose value is zero.
      const GlobalIndex first =
          is_inside ? first_point(there) : -cell_points * (27 * point + which + 1);
      for (GlobalIndex other = first; other < first + cell_points; ++other) {
        const GlobalIndex square = squared_distance(point, here, other, there);
        if (other == point || square >= reach * reach) continue;
        const double weight =
            double{reach * reach} / static_cast<double>(4 * square + reach * reach);
        diagonal += weight;
        if (is_inside) add(is_shuffled_ ? shuffle_.forward(other) : other, -weight);
      }
    }
    add(row, diagonal);
  }

 private:
  static constexpr GlobalIndex cell_points = 4;
  static constexpr GlobalIndex brick_points = 64 * cell_points;
  /// Coordinates are whole numbers, so that both ends of an edge agree on it exactly.
  static constexpr int cell_bits = 20;
  static constexpr GlobalIndex cell_width = GlobalIndex{1} << cell_bits;
  static constexpr GlobalIndex reach = cell_width * 96 / 100;

  KOKKOS_INLINE_FUNCTION GlobalIndex first_point(const Site& cell) const {
    return bricks_.number({{cell[0] / 4, cell[1] / 4, cell[2] / 4}}) * brick_points +
           (cell[0] % 4 + cell[1] % 4 * 4 + cell[2] % 4 * 16) * cell_points;
  }

  KOKKOS_INLINE_FUNCTION GlobalIndex coordinate(GlobalIndex point, const Site& cell,
                                                int axis) const {
    const std::uint64_t within = scramble(key_ + point) >> (cell_bits * axis) & (cell_width - 1);
    return cell[axis] * cell_width + static_cast<GlobalIndex>(within);
  }

  KOKKOS_INLINE_FUNCTION GlobalIndex squared_distance(GlobalIndex p, const Site& p_cell,
                                                      GlobalIndex q, const Site& q_cell) const {
    GlobalIndex sum = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const GlobalIndex step = coordinate(p, p_cell, axis) - coordinate(q, q_cell, axis);
      sum += step * step;
    }
    return sum;
  }

  Lattice bricks_;
  bool is_shuffled_;
  Shuffle shuffle_;
  std::uint64_t key_;
};

}  // namespace polychrome::gallery
