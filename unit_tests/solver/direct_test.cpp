#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

#include <polychrome/factor/factors.hpp>
#include <polychrome/factor/fill_count.hpp>

#include "systems.hpp"

namespace polychrome::factor {
namespace {

using namespace systems;

constexpr double no_limit = 1e8;

/// Of the x that the factors find for b = A x.
double error_of_direct_solve(const Entries& matrix, double most_entries = no_limit) {
  const Vector expected = random_vector(matrix.rows, 1);
  Vector x = product_of(matrix, expected);
  factor_completely(matrix, most_entries, 0)->solve(x);
  return relative_error(x, expected);
}

struct Border {
  int count;
  bool comes_first;
  bool has_rows = true;
  bool has_columns = true;
  double diagonal = 1;
  /// Each touches one in so many of the others.
  int period = 1;
};

Entries bordered(const Entries& inner, const Border& border) {
  const Index shift = border.comes_first ? border.count : 0;
  io::HostCoo<Complex> entries;
  for (Offset k = 0; k < inner.entries(); ++k)
    entries.add(inner.row_of(k) + shift, inner.columns[k] + shift, inner.values[k]);
  for (int line = 0; line < border.count; ++line) {
    const Index hub = border.comes_first ? line : inner.rows + line;
    const Vector weights = random_vector(inner.rows, 10 + line);
    entries.add(hub, hub, border.diagonal);
    for (Index i = line % border.period; i < inner.rows; i += border.period) {
      if (border.has_rows) entries.add(hub, i + shift, 2.0 + weights[i]);
      if (border.has_columns) entries.add(i + shift, hub, 2.0 + weights[i]);
    }
  }
  return io::to_csr(inner.rows + border.count, inner.rows + border.count, entries);
}

using Table = std::vector<std::vector<bool>>;

/// Eliminates the nodes of a graph one by one, joining the later neighbours of each.
Cost cost_by_elimination(Table joined) {
  Cost cost;
  for (std::size_t node = 0; node < joined.size(); ++node) {
    std::vector<std::size_t> later;
    for (std::size_t i = node + 1; i < joined.size(); ++i) {
      if (joined[node][i] || joined[i][node]) later.push_back(i);
    }
    for (const std::size_t i : later) {
      for (const std::size_t j : later) joined[i][j] = true;
    }
    const auto count = static_cast<double>(later.size());
    cost.entries += 2 * count + 1;
    cost.operations += 2 * count * count;
  }
  return cost;
}

TEST(FillCount, IsThatOfEliminatingTheGraph) {
  std::mt19937 random(1);
  for (Index size = 1; size < 60; ++size) {
    std::vector<Index> order(size);
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), random);
    const auto places = inverse_of(order);
    Sparsity matrix;
    Table plain(size, std::vector<bool>(size));
    Table squared = plain;
    for (Index row = 0; row < size; ++row) {
      for (Index column = 0; column < size; ++column) {
        if (random() % size >= 2) continue;
        plain[places[row]][places[column]] = true;
        for (auto k = matrix.columns.begin() + matrix.offsets[row]; k != matrix.columns.end(); ++k)
          squared[places[*k]][places[column]] = true;
        matrix.columns.push_back(column);
      }
      matrix.offsets.push_back(static_cast<Index>(matrix.columns.size()));
    }
    for (const auto& [found, graph] : {std::pair(cost_with_diagonal_pivots(matrix, order), plain),
                                       std::pair(cost_with_any_pivots(matrix, order), squared)}) {
      EXPECT_EQ(found.entries, cost_by_elimination(graph).entries) << size;
      EXPECT_EQ(found.operations, cost_by_elimination(graph).operations) << size;
    }
  }
}

TEST(Direct, IsRefusedJustWhereThePredictedCostIsTooMuch) {
  for (const Entries& matrix : {grid(30), bordered(identity(500), {1, true})}) {
    const double entries = predict_cost(matrix).entries;
    EXPECT_LT(error_of_direct_solve(matrix, entries), 1e-11);
    EXPECT_THROW(factor_completely(matrix, entries - 1, 0), TooLarge);
  }
}

TEST(Direct, FactorsAnArrowWithLittleFill) {
  for (const bool comes_first : {false, true}) {
    const Entries arrow = bordered(scaled_and_shifted(identity(20'000), 4, 0), {1, comes_first});
    EXPECT_LT(error_of_direct_solve(arrow, 2 * static_cast<double>(arrow.entries())), 1e-10);
  }
}

TEST(Direct, PaysForLongRowsAndColumnsInProportionToTheirEntries) {
  const Entries mesh = grid(50);
  const double most_entries = 2 * predict_cost(mesh).entries;
  for (const Border& border : {Border{3, true}, Border{3, false, true, false},
                               Border{3, true, false, true}, Border{8, false, true, true, 1, 6}}) {
    EXPECT_LT(error_of_direct_solve(bordered(mesh, border), most_entries), 1e-8);
  }
  // A Lagrange multiplier makes a singular mesh regular, and has no diagonal.
  EXPECT_LT(error_of_direct_solve(bordered(neumann(50), {1, true, true, true, 0}), most_entries),
            1e-9);
}

TEST(Direct, DoesNotDependOnTheScalesOfTheRows) {
  for (const Entries& matrix : {grid(20), saddle_point(12), bordered(grid(20), {2, true}),
                                with_rows_shuffled(random_sparse(300, 2, true), 3)}) {
    for (const double decades : {30, 150})
      EXPECT_LT(error_of_direct_solve(with_rows_scaled(matrix, decades, false)), 1e-10);
  }
}

TEST(Direct, TellsASingularMatrixByTheTypeOfItsError) {
  for (const Entries& matrix :
       {from_rows({{1, 0}, {1, 0}}), from_rows({{1, 1}, {1, 1}}),
        from_rows({{1, 2, 3}, {4, 5, 6}, {7, 8, 9}}), neumann(40), repeated(neumann(9), 3),
        bordered(neumann(30), {1, true, true, false}), bordered(neumann(30), {1, false, false})}) {
    for (const double decades : {0, 30}) {
      EXPECT_THROW(factor_completely(with_rows_scaled(matrix, decades, false), no_limit, 0),
                   SingularMatrix)
          << matrix.rows << " rows, " << decades << " decades";
    }
  }
}

}  // namespace
}  // namespace polychrome::factor
