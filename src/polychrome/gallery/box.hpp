// One rank's grid points, as kernels see them.
#pragma once

#include <polychrome/backend/kokkos.hpp>
#include <polychrome/gallery/grid.hpp>

namespace polychrome::gallery {

struct Point {
  Index x;
  Index y;
  Index z;
};

struct Box {
  Index nx;
  Index ny;
  Index nz;

  explicit Box(const Triple& size)
      : nx(static_cast<Index>(size.x)),
        ny(static_cast<Index>(size.y)),
        nz(static_cast<Index>(size.z)) {}

  KOKKOS_INLINE_FUNCTION Index rows() const { return nx * ny * nz; }
  KOKKOS_INLINE_FUNCTION Point point(Index row) const {
    return {row % nx, row / nx % ny, row / (nx * ny)};
  }
  KOKKOS_INLINE_FUNCTION Index row(const Point& at) const { return at.x + nx * (at.y + ny * at.z); }
  KOKKOS_INLINE_FUNCTION bool contains(const Point& at) const {
    return at.x >= 0 && at.x < nx && at.y >= 0 && at.y < ny && at.z >= 0 && at.z < nz;
  }
};

}  // namespace polychrome::gallery
