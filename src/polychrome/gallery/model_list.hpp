// The names of the model problems. Needs no Kokkos and no library.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <polychrome/core/error.hpp>

namespace polychrome::gallery {

enum class Model {
  poisson5,
  poisson7,
  poisson27,
  anisotropic,
  jumps,
  convection,
  elasticity,
  mesh,
  shuffled,
  powerlaw,
  web,
  porous,
  rotated,
  pipe,
  grounded,
  eddies,
  stokes,
  two_phase
};

struct ModelInfo {
  std::string name;
  std::string description;
  Model model;
  /// Each symmetric model that is elliptic is also positive definite.
  bool is_symmetric;
  /// In a large matrix, on average.
  int entries_per_row;
  /// False where diffusion does not rule, and plain multigrid fails.
  bool is_elliptic = true;
};

inline const std::vector<ModelInfo>& model_list() {
  static const std::vector<ModelInfo> models{
      {"poisson5", "Poisson's equation on a square, 5 points", Model::poisson5, true, 5},
      {"poisson7", "Poisson's equation in a cube, 7 points", Model::poisson7, true, 7},
      {"poisson27", "Poisson's equation in a cube, 27 points", Model::poisson27, true, 27},
      {"anisotropic", "3D diffusion, 1000 times weaker along one axis", Model::anisotropic, true,
       7},
      {"jumps", "3D diffusion through blocks whose coefficients differ by 1e6", Model::jumps, true,
       7},
      {"convection", "3D convection and diffusion in a swirling flow, unsymmetric",
       Model::convection, false, 7},
      {"elasticity", "3D linear elasticity on hexahedra, 3 unknowns a node", Model::elasticity,
       true, 81},
      {"mesh", "Laplacian on random points in 3D, numbered by neighbourhood", Model::mesh, true,
       15},
      {"shuffled", "The same mesh, numbered at random", Model::shuffled, true, 15},
      {"powerlaw", "Shifted Laplacian of a scale-free graph with scattered hubs", Model::powerlaw,
       true, 16},
      {"web", "Page ranking on a web of near links and popular pages, unsymmetric", Model::web,
       false, 15},
      {"porous", "3D flow through layered rock, whose permeability varies from cell to cell by 1e4",
       Model::porous, true, 7},
      {"rotated", "2D diffusion on bilinear elements, 100 times stronger at 30 degrees to the grid",
       Model::rotated, true, 9},
      {"pipe", "A time step of 1D diffusion with random coefficients: one chain of rows",
       Model::pipe, true, 3},
      {"grounded",
       "A sheet of resistors, with one last node that is tied to an eighth of the others",
       Model::grounded, true, 5},
      {"eddies", "2D upwind transport in four eddies, with a Peclet number of 1e5", Model::eddies,
       false, 5, false},
      {"stokes", "3D Stokes flow on a staggered grid: a saddle point", Model::stokes, true, 8,
       false},
      {"two_phase", "Water and oil in layered rock, with a pressure and a saturation in each cell",
       Model::two_phase, false, 9, false}};
  return models;
}

/// Throws an Error that lists the names, unless `name` is one.
inline ModelInfo find_model(std::string_view name) {
  std::string names;
  for (const ModelInfo& info : model_list()) {
    if (info.name == name) return info;
    names += (names.empty() ? "" : ", ") + info.name;
  }
  throw Error(message("there is no model called '", name, "'; the models are ", names));
}

}  // namespace polychrome::gallery
