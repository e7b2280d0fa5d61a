#include "serial.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <set>

namespace serial {
namespace {

void make_dominant(Matrix& matrix) {
  for (std::size_t row = 0; row < matrix.size(); ++row) {
    double sum = 0;
    for (const auto& [column, value] : matrix[row]) sum += std::abs(value);
    // In two parts, so that the diagonal is a repeated entry too.
    matrix[row].emplace_back(row, sum);
    matrix[row].emplace_back(row, 0.5);
  }
}

/// Each row refers to the one `distance` before it, and if symmetric to the one as far after it.
Matrix chain(int rows, int distance, Symmetry symmetry) {
  Matrix matrix(rows);
  for (int row = distance; row < rows; ++row) {
    matrix[row].emplace_back(row - distance, -1);
    if (symmetry == Symmetry::symmetric) matrix[row - distance].emplace_back(row, -1);
  }
  make_dominant(matrix);
  return matrix;
}

}  // namespace

std::vector<Sample> samples() {
  return {{"no rows", {}},
          {"one row", diagonal_matrix({4})},
          {"three rows", clique(3)},
          {"diagonal", diagonal_matrix(random_vector(70, 1))},
          {"tridiagonal", chain(300, 1, Symmetry::symmetric)},
          {"lower bidiagonal", chain(900, 7, Symmetry::unsymmetric)},
          {"clique", clique(130)},
          {"grid", grid(37, 23)},
          {"hubs", with_hubs(1300, 5)},
          {"symmetric", random_matrix(2500, Symmetry::symmetric, 2)},
          {"unsymmetric", random_matrix(1100, Symmetry::unsymmetric, 3)}};
}

Matrix random_matrix(int rows, Symmetry symmetry, unsigned seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> values(-1, 1);
  Matrix matrix(rows);
  for (int row = 0; row < rows; ++row) {
    const unsigned entries = random() % 97 == 0 ? 100 : random() % 5;
    for (unsigned entry = 0; entry < entries; ++entry) {
      const auto reach = random() % 20 == 0 ? rows : 40;
      const int column = (row + static_cast<int>(random() % reach)) % rows;
      if (column == row) continue;
      const double value = values(random);
      const bool mirrored = symmetry == Symmetry::symmetric;
      const bool flipped = random() % 2 == 0;
      if (mirrored || !flipped) matrix[row].emplace_back(column, value);
      if (mirrored || flipped) matrix[column].emplace_back(row, value);
    }
  }
  make_dominant(matrix);
  for (auto& row : matrix) std::shuffle(row.begin(), row.end(), random);
  return matrix;
}

Matrix grid(int width, int height) {
  Matrix matrix(static_cast<std::size_t>(width) * height);
  for (int row = 0; row < width * height; ++row) {
    for (const int step : {1, width}) {
      if (row < step || (step == 1 && row % width == 0)) continue;
      const double value = -1 - 0.1 * (row % 7);
      matrix[row].emplace_back(row - step, value);
      matrix[row - step].emplace_back(row, value);
    }
  }
  make_dominant(matrix);
  return matrix;
}

Matrix with_hubs(int rows, unsigned seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> values(-1, 1);
  Matrix matrix(rows);
  for (int rank = 1; rank < rows; ++rank) {
    const int row = static_cast<int>(random() % rows);
    for (int entry = 0; entry < rows / rank; ++entry) {
      const int column = static_cast<int>(random() % rows);
      if (column == row) continue;
      const double value = values(random);
      matrix[row].emplace_back(column, value);
      matrix[column].emplace_back(row, value);
    }
  }
  make_dominant(matrix);
  return matrix;
}

Matrix shuffled(const Matrix& matrix, unsigned seed) {
  std::vector<int> places = natural_order(matrix.size());
  std::shuffle(places.begin(), places.end(), std::mt19937(seed));
  Matrix result(matrix.size());
  for (std::size_t row = 0; row < matrix.size(); ++row) {
    for (const auto& [column, value] : matrix[row])
      result[places[row]].emplace_back(places[column], value);
  }
  return result;
}

Matrix clique(int rows) {
  Matrix matrix(rows);
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < rows; ++column) {
      if (column != row) matrix[row].emplace_back(column, -1.0 / (1 + row + column));
    }
  }
  make_dominant(matrix);
  return matrix;
}

Matrix diagonal_matrix(const Vector& diagonal) {
  Matrix matrix(diagonal.size());
  for (std::size_t row = 0; row < matrix.size(); ++row)
    matrix[row].emplace_back(row, diagonal[row]);
  return matrix;
}

Vector random_vector(std::size_t size, unsigned seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> values(0.5, 2);
  Vector vector(size);
  for (double& value : vector) value = values(random);
  return vector;
}

Starts uneven_starts(int rows, int ranks) {
  Starts starts{0};
  for (int rank = 1; rank <= ranks; ++rank) {
    const bool empty = rank == 2 && ranks > 2;
    starts.push_back(empty ? starts.back() : rows * rank * (rank + 3) / (ranks * (ranks + 3)));
  }
  return starts;
}

std::vector<std::vector<int>> neighbours(const Matrix& matrix) {
  std::vector<std::vector<int>> lists(matrix.size());
  for (int row = 0; row < static_cast<int>(matrix.size()); ++row) {
    for (const auto& [column, value] : matrix[row]) {
      if (column == row) continue;
      lists[row].push_back(column);
      lists[column].push_back(row);
    }
  }
  return lists;
}

std::vector<int> greedy_colours(const Matrix& matrix, const std::vector<int>& order) {
  const auto lists = neighbours(matrix);
  std::vector<int> colours(matrix.size(), -1);
  for (const int row : order) {
    std::set<int> taken;
    for (const int other : lists[row]) taken.insert(colours[other]);
    for (colours[row] = 0; taken.count(colours[row]) > 0;) ++colours[row];
  }
  return colours;
}

std::vector<int> greedy_colours(const Matrix& matrix) {
  return greedy_colours(matrix, natural_order(matrix.size()));
}

std::vector<int> natural_order(std::size_t rows) {
  std::vector<int> order(rows);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

std::vector<int> order_by(const std::vector<int>& keys) {
  std::vector<int> order = natural_order(keys.size());
  std::sort(order.begin(), order.end(),
            [&](int a, int b) { return std::pair(keys[a], a) < std::pair(keys[b], b); });
  return order;
}

Vector multiply(const Matrix& matrix, const Vector& x) {
  Vector y(matrix.size());
  for (std::size_t row = 0; row < matrix.size(); ++row) {
    for (const auto& [column, value] : matrix[row]) y[row] += value * x[column];
  }
  return y;
}

Vector residual(const Matrix& matrix, const Vector& b, const Vector& x) {
  Vector r = multiply(matrix, x);
  for (std::size_t row = 0; row < r.size(); ++row) r[row] = b[row] - r[row];
  return r;
}

double dot(const Vector& x, const Vector& y) {
  return std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
}

Vector gauss_seidel(const Matrix& matrix, const Starts& starts, const std::vector<int>& order,
                    const Vector& b, Vector x) {
  const Vector frozen = x;
  const auto owner = [&](int row) { return std::upper_bound(starts.begin(), starts.end(), row); };
  const auto relax = [&](int row) {
    double sum = b[row];
    double diagonal = 0;
    for (const auto& [column, value] : matrix[row]) {
      if (column == row) {
        diagonal += value;
      } else {
        sum -= value * (owner(column) == owner(row) ? x[column] : frozen[column]);
      }
    }
    x[row] = sum / diagonal;
  };
  std::for_each(order.begin(), order.end(), relax);
  std::for_each(order.rbegin(), order.rend(), relax);
  return x;
}

Vector inject(const Vector& fine, const std::vector<int>& fine_rows) {
  Vector coarse(fine_rows.size());
  for (std::size_t row = 0; row < coarse.size(); ++row) coarse[row] = fine[fine_rows[row]];
  return coarse;
}

Vector prolong(const Vector& coarse, const std::vector<int>& fine_rows, Vector fine) {
  for (std::size_t row = 0; row < coarse.size(); ++row) fine[fine_rows[row]] += coarse[row];
  return fine;
}

Vector dense_solve(const Matrix& matrix, Vector b) {
  const std::size_t n = matrix.size();
  std::vector<Vector> dense(n, Vector(n));
  for (std::size_t row = 0; row < n; ++row) {
    for (const auto& [column, value] : matrix[row]) dense[row][column] += value;
  }
  for (std::size_t pivot = 0; pivot < n; ++pivot) {
    for (std::size_t row = 0; row < n; ++row) {
      if (row == pivot) continue;
      const double factor = dense[row][pivot] / dense[pivot][pivot];
      for (std::size_t column = pivot; column < n; ++column) {
        dense[row][column] -= factor * dense[pivot][column];
      }
      b[row] -= factor * b[pivot];
    }
  }
  for (std::size_t row = 0; row < n; ++row) b[row] /= dense[row][row];
  return b;
}

}  // namespace serial
