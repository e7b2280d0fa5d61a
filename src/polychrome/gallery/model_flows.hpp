// Model problems of flow and transport, in the form that model_equations.hpp describes.
#pragma once

#include <polychrome/gallery/model_equations.hpp>

namespace polychrome::gallery {

/// Stokes flow in a closed box, on the staggered grid of Harlow and Welch (1965). A cell has the
/// velocities at its three lower faces, and then its pressure. That of the first cell is pinned.
class Stokes {
 public:
  explicit Stokes(double rows) : lattice_(Lattice::of_about(rows / 4, 3)) {}

  GlobalIndex rows() const { return 4 * lattice_.count(); }

  template <class Add>
  KOKKOS_INLINE_FUNCTION void visit(GlobalIndex row, const Add& add) const {
    const Site here = lattice_.site(row / 4);
    const int field = static_cast<int>(row % 4);
    const auto add_free = [&](Site site, int axis, int step, int other, double value) {
      site[axis] += step;
      if (is_free(site, other)) add(4 * lattice_.number(site) + other, value);
    };
    if (!is_free(here, field)) return add(row, 1.0);
    for (int axis = 0; axis < 3; ++axis) {
      add_free(here, axis, field == pressure ? 0 : -1, field == pressure ? axis : field,
               field == pressure ? 1 : -1);
      add_free(here, axis, 1, field == pressure ? axis : field, -1);
    }
    if (field == pressure) return;
    add(row, 6.0);
    add_free(here, field, 0, pressure, 1);
    add_free(here, field, -1, pressure, -1);
  }

 private:
  static constexpr int pressure = 3;

  KOKKOS_INLINE_FUNCTION bool is_free(const Site& site, int field) const {
    return lattice_.contains(site) &&
           (field == pressure ? lattice_.number(site) > 0 : site[field] > 0);
  }

  Lattice lattice_;
};

/// Upwind finite volumes for four eddies in a square, with a Peclet number of 1e5.
class Eddies {
 public:
  explicit Eddies(double rows) : lattice_(Lattice::of_about(rows, 2)) {}

  GlobalIndex rows() const { return lattice_.count(); }

  template <class Add>
  KOKKOS_INLINE_FUNCTION void visit(GlobalIndex row, const Add& add) const {
    const Site here = lattice_.site(row);
    double diagonal = 0;
    for (int face = 0; face < 4; ++face) {
      const int axis = face / 2;
      Site there = here;
      there[axis] += face % 2 == 0 ? -1 : 1;
      Site corner = face % 2 == 0 ? here : there;
      const double at_start = stream_function(corner);
      ++corner[1 - axis];
      const double inflow = (stream_function(corner) - at_start) * (face % 2 == axis ? 1 : -1);
      const double weight = 1 + (inflow > 0 ? inflow : 0);
      diagonal += weight;
      if (lattice_.contains(there)) add(lattice_.number(there), -weight);
    }
    add(row, diagonal);
  }

 private:
  KOKKOS_INLINE_FUNCTION double stream_function(const Site& corner) const {
    double value = 1e5 / (2 * M_PI);
    for (int axis = 0; axis < 2; ++axis)
      value *= ::sin(2 * M_PI * static_cast<double>(corner[axis]) /
                     static_cast<double>(lattice_.sides[axis]));
    return value;
  }

  Lattice lattice_;
};

/// A Newton step for water and oil in layered rock, which flow along x. A cell has a pressure and a
/// saturation, and a balance for each phase.
class TwoPhase {
 public:
  TwoPhase(double rows, std::uint64_t seed) : rock_(Model::porous, rows / 2, seed) {}

  GlobalIndex rows() const { return 2 * rock_.rows(); }

  template <class Add>
  KOKKOS_INLINE_FUNCTION void visit(GlobalIndex row, const Add& add) const {
    const GlobalIndex cell = row / 2;
    const bool is_water = row % 2 == 0;
    const double mobility = is_water ? 0.7 : 0.3;
    // Each phase's storage, and the Courant number of its flux.
    const double storage = is_water ? 1 : -1;
    const double flux = is_water ? 5 : -4.9;
    rock_.visit(cell, [&](GlobalIndex other, double value) {
      add(2 * other, mobility * value);
      if (other == cell - 1) add(2 * other + 1, -flux);
    });
    add(2 * cell + 1, storage + flux);
  }

 private:
  Diffusion rock_;
};

}  // namespace polychrome::gallery
