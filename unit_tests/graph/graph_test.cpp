#include <algorithm>

#include <polychrome/core/hash.hpp>
#include <polychrome/graph/locality.hpp>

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
TEST(Colouring, IsGreedyInTheBackEndsOrder) {
  for (const auto& [name, matrix] : serial::samples()) {
    std::vector<int> order = serial::natural_order(matrix.size());
    if (tuning::on_gpu) {
      std::sort(order.begin(), order.end(), [](int a, int b) { return scramble(a) < scramble(b); });
    }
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

TEST(Ordering, SeparatesNeighboursInAnyGraph) {
  auto samples = serial::samples();
  samples.push_back({"large levels", serial::grid(200, 200)});
  // One edge, which a sample of the rows misses, breaks every period.
  samples.push_back({"nearly a grid", serial::grid(70, 70)});
  for (int period = 2; period <= 64; ++period)
    samples.back().matrix[1234].emplace_back(1234 + period, 1);
  for (const auto& [name, matrix] : samples) {
    const auto neighbours = serial::neighbours(matrix);
    for (const RowOrder order : {RowOrder::automatic, RowOrder::colour, RowOrder::natural}) {
      const Ordering ordering = order_rows(Execution(), whole_csr(matrix).graph(), order);
      // The rows of a serial ordering take turns within their groups too.
      const auto groups = ordering.is_serial ? on_host(ordering.positions) : groups_of(ordering);
      int wrong = 0;
      for (int row = 0; row < static_cast<int>(matrix.size()); ++row) {
        for (const int other : neighbours[row]) {
          const bool is_reversed = other < row && groups[other] > groups[row];
          wrong +=
              groups[other] == groups[row] || (order == RowOrder::natural && is_reversed) ? 1 : 0;
        }
      }
      EXPECT_EQ(wrong, 0) << name;
    }
  }
}

TEST(Ordering, FindsAPeriodOnlyOnDiagonals) {
  const auto period = colour_period(Execution(), whole_csr(serial::grid(36, 20)).graph());
  ASSERT_TRUE(period);
  EXPECT_NE(36 % period->period, 0);
  EXPECT_EQ(period->reach, 36);
  EXPECT_FALSE(colour_period(Execution(), whole_csr(serial::with_hubs(3000, 1)).graph()));
}

TEST(Locality, BringsAShuffledMeshsNeighboursTogether) {
  const auto mesh = serial::grid(200, 200);
  EXPECT_EQ(length(find_locality(Execution(), whole_csr(mesh).graph(), 0).order), 0);
  const auto matrix = serial::shuffled(mesh, 1);
  const Locality locality = find_locality(Execution(), whole_csr(matrix).graph(), 0);
  ASSERT_FALSE(locality.has_hubs);
  auto order = on_host(locality.order);
  std::sort(order.begin(), order.end());
  ASSERT_EQ(order, serial::natural_order(matrix.size()));
  const auto places = on_host(places_in(Execution(), locality.order));
  std::size_t far = 0;
  for (std::size_t row = 0; row < matrix.size(); ++row) {
    for (const auto& entry : matrix[row])
      far += std::abs(places[entry.first] - places[row]) > 1000 ? 1 : 0;
  }
  EXPECT_LT(far, matrix.size() / 4);
}

TEST(Locality, PutsHubsFirst) {
  const auto matrix = serial::with_hubs(3000, 1);
  const auto order = on_host(find_locality(Execution(), whole_csr(matrix).graph(), 0, 0).order);
  ASSERT_EQ(order.size(), matrix.size());
  EXPECT_GT(matrix[order.front()].size(), 2000);
  EXPECT_LT(matrix[order.back()].size(), 30);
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
