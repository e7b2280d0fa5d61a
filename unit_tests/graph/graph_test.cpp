#include <algorithm>

#include <polychrome/core/hash.hpp>

#include "support/fixtures.hpp"

namespace polychrome::test {
namespace {

/// The position's group, for each row. Checks that the ordering is a padded permutation.
std::vector<int> groups_of(const Ordering& ordering) {
  const auto positions = on_host(ordering.positions);
  const auto rows = on_host(ordering.rows);
  const auto& starts = ordering.group_starts;
  EXPECT_EQ(rows.size() - std::count(rows.begin(), rows.end(), no_index), positions.size());
  for (const Index start : starts) EXPECT_EQ(start % tuning::slice_width, 0);
  std::vector<int> groups;
  for (const Index position : positions) {
    EXPECT_EQ(rows.at(position), groups.size());
    groups.push_back(static_cast<int>(std::upper_bound(starts.begin(), starts.end(), position) -
                                      starts.begin()));
  }
  return groups;
}

// The tests run with 1, 2 and 8 threads, so this also shows that the thread count does not matter.
TEST(Colouring, IsGreedyInScrambledOrder) {
  for (const auto& [name, matrix] : serial::samples()) {
    std::vector<int> order = serial::natural_order(matrix.size());
    std::sort(order.begin(), order.end(), [](int a, int b) { return scramble(a) < scramble(b); });
    EXPECT_EQ(on_host(colour_graph(Execution(), whole_csr(matrix).graph())),
              serial::greedy_colours(matrix, order))
        << name;
  }
}

TEST(Colouring, HasNoCapOnColours) {
  auto colours = on_host(colour_graph(Execution(), whole_csr(serial::clique(130)).graph()));
  std::sort(colours.begin(), colours.end());
  EXPECT_EQ(colours, serial::natural_order(130));
}

TEST(Colouring, LevelsAreTheLongestChainsOfEarlierRows) {
  for (const auto& [name, matrix] : serial::samples()) {
    const auto neighbours = serial::neighbours(matrix);
    std::vector<int> levels(matrix.size());
    for (int row = 0; row < static_cast<int>(matrix.size()); ++row) {
      for (const int other : neighbours[row]) {
        if (other < row) levels[row] = std::max(levels[row], levels[other] + 1);
      }
    }
    EXPECT_EQ(on_host(level_sets(Execution(), whole_csr(matrix).graph())), levels) << name;
  }
}

TEST(Ordering, NeighboursKeepTheOrderOfTheirColours) {
  for (const auto& [name, matrix] : serial::samples()) {
    const auto colours = serial::greedy_colours(matrix);
    const auto neighbours = serial::neighbours(matrix);
    std::vector<int> backwards = serial::natural_order(matrix.size());
    std::reverse(backwards.begin(), backwards.end());
    for (const Wavefront& wavefront :
         {Wavefront::tuned(), Wavefront{1, 1, {}}, Wavefront{16, 40, {}},
          Wavefront{32, 32, on_device(backwards)}}) {
      const auto groups = groups_of(
          order_by_colour(Execution(), whole_csr(matrix).graph(), on_device(colours), wavefront));
      int out_of_order = 0;
      for (std::size_t row = 0; row < matrix.size(); ++row) {
        for (const int other : neighbours[row]) {
          out_of_order += colours[other] < colours[row] && groups[other] >= groups[row] ? 1 : 0;
        }
      }
      EXPECT_EQ(out_of_order, 0) << name << ", stages of " << wavefront.stage_rows;
    }
  }
}

TEST(Ordering, AWavefrontKeepsNeighboursNear) {
  serial::Matrix chain(20'000);
  std::vector<int> colours(chain.size());
  for (int row = 1; row < 20'000; ++row) {
    chain[row] = {{row - 1, 1.0}};
    colours[row] = row % 2;
  }
  const auto positions = on_host(
      order_by_colour(Execution(), whole_csr(chain).graph(), on_device(colours), {256, 256, {}})
          .positions);
  int farthest = 0;
  for (int row = 1; row < 20'000; ++row)
    farthest = std::max(farthest, std::abs(positions[row] - positions[row - 1]));
  EXPECT_LT(farthest, 4 * 256);
}

TEST(Ordering, RefusesBadColours) {
  const auto order = [](const std::vector<Index>& colours) {
    return [=] {
      order_by_colour(Execution(), whole_csr(serial::clique(3)).graph(), on_device(colours));
    };
  };
  EXPECT_TRUE(refuses<Error>(order({0, 1, 1}), "Row 1 has colour 1"));
  EXPECT_TRUE(refuses<Error>(order({0, 1, -2}), "negative"));
  EXPECT_TRUE(refuses<Error>(order({0, 1}), "2 colours for 3 rows"));
}

}  // namespace
}  // namespace polychrome::test
