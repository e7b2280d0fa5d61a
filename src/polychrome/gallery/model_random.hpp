// The random choices that model problems make, each computed from its place alone.
#pragma once

#include <polychrome/core/hash.hpp>
#include <polychrome/core/index.hpp>

namespace polychrome::gallery {

/// A multiple of 2^-30 in [0.5, 1.5). Small multiples of it add up exactly on any back end.
KOKKOS_INLINE_FUNCTION double random_weight(std::uint64_t seed, std::uint64_t counter) {
  return 0.5 + static_cast<double>(scramble(scramble(seed) + counter) >> 34) * 0x1p-30;
}

/// A random order of the numbers below `count` that needs no table: a Feistel network on their
/// bits, applied again while the result is too large.
class Shuffle {
 public:
  Shuffle(GlobalIndex count, std::uint64_t seed) : count_(count), key_(scramble(seed)) {
    int bits = 2;
    while ((GlobalIndex{1} << bits) < count) ++bits;
    low_ = (std::uint64_t{1} << (bits / 2)) - 1;
    high_ = (std::uint64_t{1} << bits) - 1 - low_;
  }

  KOKKOS_INLINE_FUNCTION GlobalIndex forward(GlobalIndex number) const { return walk(number, 0); }
  KOKKOS_INLINE_FUNCTION GlobalIndex backward(GlobalIndex number) const {
    return walk(number, rounds - 1);
  }

 private:
  static constexpr int rounds = 4;

  /// Each round undoes itself, so the rounds in reverse undo the whole.
  KOKKOS_INLINE_FUNCTION GlobalIndex walk(GlobalIndex number, int first_round) const {
    auto bits = static_cast<std::uint64_t>(number);
    do {
      for (int step = 0; step < rounds; ++step) {
        const int round = step ^ first_round;
        const std::uint64_t changed = round % 2 == 0 ? low_ : high_;
        bits ^= scramble(key_ + (bits & ~changed) * rounds + round) & changed;
      }
    } while (static_cast<GlobalIndex>(bits) >= count_);
    return static_cast<GlobalIndex>(bits);
  }

  GlobalIndex count_;
  std::uint64_t key_;
  std::uint64_t low_;
  std::uint64_t high_;
};

}  // namespace polychrome::gallery
