// Model problems from networks with hubs. Any link can be computed alone, so that many threads can
// share a hub's row. A row's links may repeat, and may lead back to the row.
#pragma once

#include <cmath>

#include <polychrome/gallery/model_random.hpp>

namespace polychrome::gallery {

/// Most links are weak and a few strong, over four decades. With even weights a random network is
/// far easier to solve than a real one. Sums of these are exact, so their order does not matter.
KOKKOS_INLINE_FUNCTION double link_weight(std::uint64_t seed, std::uint64_t counter) {
  const double x = uniform_random(seed, counter) + 0.01;
  return ::floor(0x1p20 / (x * x)) * 0x1p-26;
}

/// The link ends that belong to one vertex.
struct Ends {
  GlobalIndex first;
  GlobalIndex count;
};

/// Deals about 15.5 link ends a vertex, so that degree d has a frequency of d^(-7/3). The vertex
/// in k-th place has a share of (k + damping)^(-3/4), and places are given out at random.
class PowerLaw {
 public:
  PowerLaw(GlobalIndex vertices, double damping, std::uint64_t seed)
      : places_(vertices, seed),
        damping_(damping),
        origin_(root(0)),
        scale_(15.5 * static_cast<double>(vertices) / (root(vertices) - origin_)),
        total_(ends_before(vertices)) {}

  KOKKOS_INLINE_FUNCTION GlobalIndex total() const { return total_; }

  KOKKOS_INLINE_FUNCTION Ends ends_of(GlobalIndex vertex) const {
    const GlobalIndex place = places_.forward(vertex);
    return {ends_before(place), ends_before(place + 1) - ends_before(place)};
  }

  KOKKOS_INLINE_FUNCTION GlobalIndex owner(GlobalIndex end) const {
    const double x = (static_cast<double>(end) + 1) / scale_ + origin_;
    auto place = static_cast<GlobalIndex>(x * x * x * x - damping_);
    // Rounding may leave the estimate one place out.
    while (ends_before(place) > end) --place;
    while (ends_before(place + 1) <= end) ++place;
    return places_.backward(place);
  }

 private:
  /// Square roots round the same on every back end, which other powers do not.
  KOKKOS_INLINE_FUNCTION double root(GlobalIndex place) const {
    return ::sqrt(::sqrt(static_cast<double>(place) + damping_));
  }
  KOKKOS_INLINE_FUNCTION GlobalIndex ends_before(GlobalIndex place) const {
    return static_cast<GlobalIndex>((root(place) - origin_) * scale_);
  }

  Shuffle places_;
  double damping_;
  double origin_;
  double scale_;
  GlobalIndex total_;
};

/// Pairs all link ends at random: the configuration model.
struct ScaleFreeGraph {
  ScaleFreeGraph(GlobalIndex vertices, std::uint64_t seed)
      : rows(vertices),
        degrees(vertices, 2, seed),
        pairs(degrees.total(), seed + 1),
        key(seed + 2) {}

  KOKKOS_INLINE_FUNCTION GlobalIndex target(GlobalIndex row, const Ends& ends,
                                            GlobalIndex link) const {
    const GlobalIndex partner = pairs.forward(ends.first + link) ^ 1;
    return partner < degrees.total() ? degrees.owner(pairs.backward(partner)) : row;
  }
  KOKKOS_INLINE_FUNCTION double weight(GlobalIndex row, GlobalIndex column) const {
    return link_weight(key, scramble(row) + scramble(column));
  }
  KOKKOS_INLINE_FUNCTION static double diagonal(double weights) { return weights + 1e-4; }

  GlobalIndex rows;
  PowerLaw degrees;
  Shuffle pairs;
  std::uint64_t key;
};

/// A page's first links mostly stay near it, and the others lead to pages by their popularity.
struct Web {
  Web(GlobalIndex pages, std::uint64_t seed)
      : rows(pages), degrees(pages, 100, seed), popularity(pages, 2, seed + 1), key(seed + 2) {}

  KOKKOS_INLINE_FUNCTION GlobalIndex target(GlobalIndex row, const Ends& ends,
                                            GlobalIndex link) const {
    const std::uint64_t bits = scramble(scramble(key) + ends.first + link);
    const auto draw = static_cast<GlobalIndex>(bits >> 8);
    if (link >= 24 || bits % 8 == 0) return popularity.owner(draw % popularity.total());
    const GlobalIndex reach = GlobalIndex{8} << (bits >> 5 & 7);
    return (row + draw % (2 * reach + 1) + reach * (rows - 1)) % rows;
  }
  KOKKOS_INLINE_FUNCTION double weight(GlobalIndex row, GlobalIndex column) const {
    return link_weight(key + 1, scramble(row) + column);
  }
  /// A reader follows a link 99 times in 100.
  KOKKOS_INLINE_FUNCTION static double diagonal(double weights) {
    return weights > 0 ? weights / 0.99 : 1;
  }

  GlobalIndex rows;
  PowerLaw degrees;
  PowerLaw popularity;
  std::uint64_t key;
};

}  // namespace polychrome::gallery
