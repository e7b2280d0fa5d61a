#include "process_grid.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <tuple>

#include <polychrome/core/error.hpp>

namespace hpcg {
namespace {

using polychrome::Error;
using polychrome::message;

/// With repeats, ascending.
std::vector<GlobalIndex> prime_factors(GlobalIndex number) {
  std::vector<GlobalIndex> factors;
  for (GlobalIndex prime = 2; prime * prime <= number; ++prime) {
    for (; number % prime == 0; number /= prime) factors.push_back(prime);
  }
  if (number > 1) factors.push_back(number);
  return factors;
}

/// The divisors above 1, listed with the smallest prime's exponent varying fastest. The order
/// decides between grids of equal surface.
std::vector<GlobalIndex> divisors(GlobalIndex number) {
  std::map<GlobalIndex, std::size_t> exponents;
  for (const GlobalIndex prime : prime_factors(number)) ++exponents[prime];
  std::vector<GlobalIndex> list{1};
  for (const auto& [prime, exponent] : exponents) {
    const std::size_t added = list.size() * exponent;
    for (std::size_t i = 0; i < added; ++i) list.push_back(list[i] * prime);
  }
  list.erase(list.begin());
  return list;
}

Triple least_surface(GlobalIndex ranks) {
  Triple best;
  GlobalIndex least = std::numeric_limits<GlobalIndex>::max();
  for (const GlobalIndex a : divisors(ranks)) {
    for (const GlobalIndex b : divisors(ranks / a)) {
      const GlobalIndex c = ranks / a / b;
      const GlobalIndex surface = a * b + b * c + a * c;
      if (surface >= least) continue;
      least = surface;
      best = {a, b, c};
    }
  }
  return best;
}

/// The nearest count, up or down, whose default grid has an allowed shape.
GlobalIndex nearest_allowed_count(GlobalIndex ranks, int direction) {
  while (!has_allowed_shape(default_process_grid(static_cast<int>(ranks)))) ranks += direction;
  return ranks;
}

/// The grid that is nearest to a cube, among those with an allowed shape if there are any. It cuts
/// z least, since a chosen box has its largest faces there.
Triple roundest(GlobalIndex ranks) {
  const auto cost = [](const Triple& grid) {
    const auto [x, y, z] = grid;
    return std::tuple(!has_allowed_shape(grid), x * y + y * z + x * z, z, x);
  };
  Triple best{1, ranks, 1};
  for (const GlobalIndex layer : divisors(ranks)) {
    for (const GlobalIndex y : divisors(layer)) {
      const Triple grid{layer / y, y, ranks / layer};
      if (cost(grid) < cost(best)) best = grid;
    }
  }
  return best;
}

}  // namespace

Triple default_process_grid(int ranks) {
  const auto f = prime_factors(ranks);
  if (f.empty() || f.front() == f.back()) {
    GlobalIndex sides[] = {1, 1, 1};
    for (std::size_t i = 0; i < f.size(); ++i) sides[i % 3] *= f[i];
    return {sides[0], sides[1], sides[2]};
  }
  if (f.size() == 2) return {f[0], f[1], 1};
  if (f.size() == 3) return f[0] == f[1] ? Triple{f[0], f[2], f[0]} : Triple{f[0], f[1], f[2]};
  return least_surface(ranks);
}

Grid make_grid(const Parameters& parameters, int ranks) {
  Grid grid{parameters.ranks, parameters.box};
  const Triple automatic = parameters.automatic ? roundest(ranks) : default_process_grid(ranks);
  const auto [npx, npy, npz] = grid.ranks;
  if (grid.ranks == Triple{}) {
    grid.ranks = automatic;
  } else if (npx * npy > ranks || grid.ranks.volume() != ranks) {
    throw Error(message("A process grid of ", to_text({npx, npy, npz}), " does not hold the ",
                        ranks, " ranks that were started. Give npx, npy and npz whose product is ",
                        ranks, ", or give none and get ", to_text(automatic), "."));
  }
  if (parameters.first_upper_layer == 0) return grid;

  if (parameters.first_upper_layer >= grid.ranks.z) {
    throw Error(message("--pz must be below the ", grid.ranks.z, " z layers of the process grid ",
                        to_text(grid.ranks), ", not ", parameters.first_upper_layer, "."));
  }
  if (parameters.lower_thickness == 0 || parameters.upper_thickness == 0) {
    throw Error("--pz needs both --zl and --zu.");
  }
  grid.box.z = parameters.lower_thickness;
  grid.first_upper_layer = parameters.first_upper_layer;
  grid.upper_thickness = parameters.upper_thickness;
  return grid;
}

bool has_allowed_shape(const Triple& size) {
  const auto [shortest, longest] = std::minmax({size.x, size.y, size.z});
  return 8 * shortest >= longest;
}

std::string process_grid_objection(const Triple& ranks) {
  if (has_allowed_shape(ranks)) return {};
  const GlobalIndex count = ranks.volume();
  const GlobalIndex fewer = nearest_allowed_count(count, -1);
  const GlobalIndex more = nearest_allowed_count(count, 1);
  return message("HPCG allows no side of the process grid to be more than 8 times another, and ",
                 "this one is ", to_text(ranks), ". ",
                 fewer == count ? message("The default grid for ", count, " ranks meets the rule.")
                                : message(fewer, " or ", more, " ranks meet the rule."));
}

std::string to_text(const Triple& size) {
  return message(size.x, "x", size.y, "x", size.z);
}

}  // namespace hpcg
