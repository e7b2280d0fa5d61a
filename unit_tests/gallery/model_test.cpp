#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include <polychrome/gallery/models.hpp>

#include "support/fixtures.hpp"

namespace polychrome::test {
namespace {

using gallery::model_list;
using gallery::model_matrix;

serial::Matrix rows_of(const Csr<double, GlobalIndex>& csr) {
  const auto offsets = on_host(csr.offsets);
  const auto columns = on_host(csr.columns);
  const auto values = on_host(csr.values);
  serial::Matrix rows(csr.rows());
  for (Index row = 0; row < csr.rows(); ++row) {
    for (Offset k = offsets[row]; k < offsets[row + 1]; ++k) {
      rows[row].emplace_back(columns[k], values[k]);
    }
  }
  return rows;
}

serial::Matrix whole(const std::string& name, GlobalIndex rows, std::uint64_t seed = 1) {
  return rows_of(gallery::model_rows(Communicator(), name, rows, seed));
}

serial::Matrix transposed(const serial::Matrix& matrix) {
  serial::Matrix columns(matrix.size());
  for (const int row : serial::natural_order(matrix.size())) {
    for (const auto& [column, value] : matrix[row]) columns.at(column).emplace_back(row, value);
  }
  return columns;
}

std::vector<int> sorted_lengths(const serial::Matrix& matrix) {
  std::map<int, int> counts;
  for (const auto& row : matrix) ++counts[static_cast<int>(row.size())];
  std::vector<int> lengths;
  for (const auto& [size, count] : counts) lengths.insert(lengths.end(), count, size);
  return lengths;
}

double mean(const std::vector<int>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

/// For a symmetric matrix, this is to be positive definite.
bool has_positive_pivots(const serial::Matrix& matrix) {
  const std::size_t size = matrix.size();
  serial::Vector dense(size * size);
  for (std::size_t row = 0; row < size; ++row) {
    for (const auto& [column, value] : matrix[row]) dense[row * size + column] = value;
  }
  for (std::size_t k = 0; k < size; ++k) {
    const double* pivot_row = &dense[k * size];
    if (!(pivot_row[k] > 1e-8)) return false;
    for (std::size_t i = k + 1; i < size; ++i) {
      double* row = &dense[i * size];
      const double factor = row[k] / pivot_row[k];
      for (std::size_t j = k; j < size && factor != 0; ++j) row[j] -= factor * pivot_row[j];
    }
  }
  return true;
}

TEST(Models, HaveSortedDistinctColumnsAndTheListedSymmetry) {
  for (const auto& info : model_list()) {
    for (const int size : {1, 2, 1000}) {
      SCOPED_TRACE(message(info.name, ' ', size));
      const auto matrix = whole(info.name, size);
      for (const auto& row : matrix) {
        for (std::size_t k = 1; k < row.size(); ++k) ASSERT_LT(row[k - 1].first, row[k].first);
      }
      if (size < 1000) continue;
      EXPECT_NEAR(static_cast<double>(matrix.size()), size, 0.1 * size);
      EXPECT_EQ(matrix == transposed(matrix), info.is_symmetric);
    }
  }
}

TEST(Models, HavePositivePivots) {
  for (const auto& info : model_list()) {
    if (!info.is_elliptic) continue;
    EXPECT_TRUE(has_positive_pivots(whole(info.name, 200))) << info.name;
  }
}

TEST(ModelsAcrossRanks, AreTheSameOnAnyRanks) {
  for (const auto& info : model_list()) {
    const auto all = whole(info.name, 500);
    const auto spread = model_matrix(world(), info.name, 500);
    EXPECT_EQ(spread.partition().global_rows(), static_cast<GlobalIndex>(all.size()));
    const auto first = all.begin() + spread.partition().first_row();
    EXPECT_TRUE(rows_of(gallery::model_rows(world(), info.name, 500)) ==
                serial::Matrix(first, first + spread.rows()))
        << info.name;
  }
}

TEST(Models, HaveTheTextbookStencils) {
  using Row = serial::Matrix::value_type;
  EXPECT_EQ(whole("poisson5", 9)[4], (Row{{1, -1}, {3, -1}, {4, 4}, {5, -1}, {7, -1}}));
  EXPECT_EQ(whole("poisson7", 27)[0], (Row{{0, 6}, {1, -1}, {3, -1}, {9, -1}}));
  EXPECT_EQ(whole("anisotropic", 27)[0].back(), (std::pair{9, -1e-3}));
  EXPECT_EQ(serial::multiply(whole("poisson27", 8), serial::Vector(8, 1)), serial::Vector(8, 19));
}

TEST(Models, ElasticityDoesNotResistARotation) {
  serial::Vector rotation;
  for (int node = 0; node < 27; ++node) {
    const auto [y, x] = std::div(node % 9, 3);
    rotation.insert(rotation.end(), {1.0 - y, 2.0 + x, 3.0});
  }
  const auto forces = serial::multiply(whole("elasticity", 81), rotation);
  for (int axis = 0; axis < 3; ++axis) EXPECT_NEAR(forces[3 * 13 + axis], 0, 1e-13);
}

TEST(Models, TheMeshHasUnevenRowsInEitherOrder) {
  const auto lengths = sorted_lengths(whole("mesh", 2048));
  EXPECT_NEAR(mean(lengths), 14, 1.5);
  EXPECT_GT(lengths.back() - lengths.front(), 12);
  EXPECT_EQ(sorted_lengths(whole("shuffled", 2048)), lengths);
  EXPECT_NE(sorted_lengths(whole("mesh", 2048, 2)), lengths);
}

TEST(Models, NetworksHaveHubs) {
  for (const auto& matrix : {whole("powerlaw", 5000), transposed(whole("web", 5000))}) {
    const auto lengths = sorted_lengths(matrix);
    EXPECT_NEAR(mean(lengths), 15, 2);
    EXPECT_GT(lengths.back(), 15 * lengths[lengths.size() / 2]);
  }
}

TEST(ModelsAcrossRanks, RefuseUnknownNamesAndImpossibleSizes) {
  EXPECT_TRUE(refuses([] { model_matrix(world(), "poison", 10); }, "poisson7"));
  EXPECT_TRUE(refuses([] { model_matrix(world(), "mesh", 0); }, "not 0"));
  EXPECT_TRUE(refuses([] { model_matrix(world(), "web", GlobalIndex{1} << 60); }, "from 1 to"));
}

}  // namespace
}  // namespace polychrome::test
