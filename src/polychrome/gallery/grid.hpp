// A box of grid points cut into one smaller box for each rank. Plain arithmetic, with no Kokkos.
#pragma once

#include <polychrome/core/index.hpp>

namespace polychrome::gallery {

/// Three sizes, or three coordinates.
struct Triple {
  GlobalIndex x = 0;
  GlobalIndex y = 0;
  GlobalIndex z = 0;

  GlobalIndex volume() const { return x * y * z; }
  bool operator==(const Triple& other) const {
    return x == other.x && y == other.y && z == other.z;
  }
};

/// Ranks and points are both numbered with x fastest.
struct Grid {
  /// Ranks along each axis.
  Triple ranks;
  /// Points of one rank along each axis.
  Triple box;
  /// If not zero, the z layers of ranks from this one up are `upper_thickness` points thick.
  GlobalIndex first_upper_layer = 0;
  GlobalIndex upper_thickness = 0;

  Triple place_of(GlobalIndex rank) const {
    return {rank % ranks.x, rank / ranks.x % ranks.y, rank / (ranks.x * ranks.y)};
  }

  /// The global z of a layer's first points.
  GlobalIndex layer_start(GlobalIndex layer) const {
    if (first_upper_layer == 0 || layer <= first_upper_layer) return layer * box.z;
    return first_upper_layer * box.z + (layer - first_upper_layer) * upper_thickness;
  }

  Triple box_in_layer(GlobalIndex layer) const {
    return {box.x, box.y, layer_start(layer + 1) - layer_start(layer)};
  }
  Triple box_of(GlobalIndex rank) const { return box_in_layer(place_of(rank).z); }
  Triple global() const { return {ranks.x * box.x, ranks.y * box.y, layer_start(ranks.z)}; }

  /// The points of all the ranks before the one at `place`.
  GlobalIndex points_before(const Triple& place) const {
    return global().x * global().y * layer_start(place.z) +
           (place.x + ranks.x * place.y) * box_in_layer(place.z).volume();
  }

  /// Every second point along each axis, on the same ranks.
  Grid coarsened() const {
    return {ranks, {box.x / 2, box.y / 2, box.z / 2}, first_upper_layer, upper_thickness / 2};
  }
};

/// The entries of the 27-point stencil on a box.
inline GlobalIndex stencil_entries(const Triple& box) {
  return Triple{3 * box.x - 2, 3 * box.y - 2, 3 * box.z - 2}.volume();
}

/// The entries of one rank's rows, and the points of other ranks that they refer to.
struct RankCounts {
  GlobalIndex entries;
  /// Also the number of values that the rank sends in one exchange.
  GlobalIndex halo_points;
  GlobalIndex neighbours;
};

inline RankCounts count_for_rank(const Grid& grid, GlobalIndex rank) {
  const Triple place = grid.place_of(rank);
  const Triple box = grid.box_of(rank);
  const auto shared_faces = [](GlobalIndex at, GlobalIndex ranks) -> GlobalIndex {
    return (at > 0 ? 1 : 0) + (at + 1 < ranks ? 1 : 0);
  };
  const Triple faces{shared_faces(place.x, grid.ranks.x), shared_faces(place.y, grid.ranks.y),
                     shared_faces(place.z, grid.ranks.z)};
  const auto grown = [&](const Triple& size) {
    return Triple{size.x + faces.x, size.y + faces.y, size.z + faces.z}.volume();
  };
  const GlobalIndex halo = grown(box) - box.volume();
  return {grown({3 * box.x - 2, 3 * box.y - 2, 3 * box.z - 2}), halo, grown({1, 1, 1}) - 1};
}

}  // namespace polychrome::gallery
