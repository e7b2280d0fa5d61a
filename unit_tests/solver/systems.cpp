#include "systems.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <utility>

namespace systems {
namespace {

using Triples = polychrome::io::HostCoo<Complex>;

Entries square(int size, Triples triples) {
  return polychrome::io::to_csr(size, size, std::move(triples));
}

Triples triples_of(const Entries& matrix) {
  Triples triples{{}, matrix.columns, matrix.values};
  for (int row = 0; row < matrix.rows; ++row) triples.rows.resize(matrix.offsets[row + 1], row);
  return triples;
}

void add_spring(Triples& triples, int a, int b, double strength) {
  for (const auto& [from, to] : {std::pair(a, b), std::pair(b, a)}) {
    triples.add(from, from, strength);
    triples.add(from, to, -strength);
  }
}

/// `powers` holds the rows', and then the columns'.
Entries scaled_by_powers(const Entries& matrix, double decades, const Vector& powers) {
  Triples triples = triples_of(matrix);
  for (std::size_t i = 0; i < triples.rows.size(); ++i) {
    const Complex power = powers[triples.rows[i]] + powers[matrix.rows + triples.columns[i]];
    triples.values[i] *= std::pow(10.0, decades * power.real());
  }
  return square(matrix.rows, triples);
}

}  // namespace

Entries from_rows(const std::vector<Vector>& rows) {
  const auto size = static_cast<int>(rows.size());
  Triples triples;
  for (int i = 0; i < size * size; ++i) {
    if (rows[i / size][i % size] != 0.0) triples.add(i / size, i % size, rows[i / size][i % size]);
  }
  return square(size, triples);
}

Entries identity(int size) {
  Triples triples;
  for (int row = 0; row < size; ++row) triples.add(row, row, 1);
  return square(size, triples);
}

Entries grid(int side, Complex diagonal, Complex east, Complex west) {
  Triples triples;
  for (int point = 0; point < side * side; ++point) {
    triples.add(point, point, diagonal);
    if (point % side > 0) {
      triples.add(point, point - 1, west);
      triples.add(point - 1, point, east);
    }
    if (point >= side) {
      triples.add(point, point - side, -1);
      triples.add(point - side, point, -1);
    }
  }
  return square(side * side, triples);
}

Entries neumann(int side) {
  Triples triples;
  for (int point = 0; point < side * side; ++point) {
    if (point % side > 0) add_spring(triples, point, point - 1, 1);
    if (point >= side) add_spring(triples, point, point - side, 1);
  }
  return square(side * side, triples);
}

Entries layered(int side, double contrast) {
  Triples triples;
  for (int point = 0; point < side * side * side; ++point) {
    const int layer = point / (side * side);
    const double strength = (layer > side / 3 && layer < side - 2 ? contrast : 1) / 3;
    if (layer == 0) triples.add(point, point, 1);
    for (const int stride : {1, side, side * side}) {
      if (point / stride % side > 0) add_spring(triples, point, point - stride, strength);
    }
  }
  return square(side * side * side, triples);
}

Entries saddle_point(int side) {
  Triples triples = triples_of(grid(side));
  int size = side * side;
  for (int point = 0; point + 2 < side * side; point += 3, ++size) {
    for (const auto& [other, weight] : {std::pair(point, 1.0), std::pair(point + 2, -0.5)}) {
      triples.add(size, other, weight);
      triples.add(other, size, weight);
    }
  }
  return square(size, triples);
}

Entries stiffness(int elements) {
  Triples triples;
  for (int first = 0; first < 4 * elements; first += 4) {
    for (int corner = 0; corner < 4; ++corner) {
      const int next = first + (corner + 1) % 4;
      triples.add(first + corner, first + corner, 3);
      triples.add(first + corner, next, corner == 3 ? 2 : -2);
      triples.add(next, first + corner, corner == 3 ? 2 : -2);
    }
    if (first > 0) add_spring(triples, first, first - 1, 0.05);
  }
  return square(4 * elements, triples);
}

Entries truss(int length, int height) {
  Triples triples;
  for (int node = 0; node < length * height; ++node) {
    for (int axis = 0; node < height && axis < 2; ++axis)
      triples.add(2 * node + axis, 2 * node + axis, 1);
    for (const auto& [x, y] : {std::pair(0, 1), {1, -1}, {1, 0}, {1, 1}}) {
      const int up = node % height + y;
      if (node / height + x == length || up < 0 || up == height) continue;
      const int ends[] = {node, node + x * height + y};
      const double stretch[] = {1.0 * x, 1.0 * y, -1.0 * x, -1.0 * y};
      for (int i = 0; i < 16; ++i) {
        triples.add(2 * ends[i / 8] + i / 4 % 2, 2 * ends[i % 4 / 2] + i % 2,
                    stretch[i / 4] * stretch[i % 4]);
      }
    }
  }
  return square(2 * length * height, triples);
}

Entries random_sparse(int size, unsigned seed, bool is_complex) {
  constexpr int per_row = 4;
  std::mt19937 random(seed);
  const Vector values = random_vector(size * per_row, seed, is_complex);
  Triples triples;
  for (int i = 0; i < size * per_row; ++i) {
    triples.add(i / per_row, static_cast<int>(random() % size), values[i]);
    triples.add(i / per_row, i / per_row, 1.1 * std::abs(values[i]));
  }
  return square(size, triples);
}

Entries strip(const Strip& form) {
  Triples triples;
  for (int point = 0; point < form.length * form.width; ++point) {
    const bool is_at_side = point % form.width == 0;
    triples.add(point, point, form.shift + (is_at_side && form.is_held ? form.across : 0));
    if (!is_at_side) add_spring(triples, point, point - 1, form.across);
    if (point < form.width) continue;
    add_spring(triples, point, point - form.width, form.along);
    triples.add(point, point, form.wind);
    triples.add(point, point - form.width, -form.wind);
  }
  return square(form.length * form.width, triples);
}

Entries curl_curl(int side, double sigma) {
  const int of_one_direction = side * (side + 1);
  Triples triples;
  for (int edge = 0; edge < 2 * of_one_direction; ++edge) triples.add(edge, edge, sigma);
  for (int cell = 0; cell < side * side; ++cell) {
    const int left = of_one_direction + cell + cell / side;
    const int edges[] = {cell, left + 1, cell + side, left};
    for (int i = 0; i < 16; ++i)
      triples.add(edges[i / 4], edges[i % 4], i / 8 == i % 4 / 2 ? 1 : -1);
  }
  return square(2 * of_one_direction, triples);
}

Entries bending(int size) {
  constexpr double stencil[] = {6, -4, 1};
  Triples triples;
  for (int row = 0; row < size; ++row) {
    for (int column = std::max(row - 2, 0); column <= std::min(row + 2, size - 1); ++column)
      triples.add(row, column, stencil[std::abs(row - column)]);
  }
  return square(size, triples);
}

Entries changed(Entries matrix, const std::function<Complex(int, int, Complex)>& change) {
  for (int row = 0; row < matrix.rows; ++row) {
    for (auto k = matrix.offsets[row]; k < matrix.offsets[row + 1]; ++k)
      matrix.values[k] = change(row, matrix.columns[k], matrix.values[k]);
  }
  return matrix;
}

Entries side_by_side(const Entries& first, const Entries& second) {
  Triples triples = triples_of(first);
  const Triples more = triples_of(second);
  for (std::size_t i = 0; i < more.rows.size(); ++i)
    triples.add(first.rows + more.rows[i], first.rows + more.columns[i], more.values[i]);
  return square(first.rows + second.rows, triples);
}

Entries renumbered(const Entries& matrix, const std::vector<int>& places) {
  Triples triples = triples_of(matrix);
  for (int& row : triples.rows) row = places[row];
  for (int& column : triples.columns) column = places[column];
  return square(matrix.rows, triples);
}

Entries repeated(const Entries& matrix, int copies) {
  const Triples one = triples_of(matrix);
  Triples triples;
  for (int first = 0; first < copies * matrix.rows; first += matrix.rows) {
    for (std::size_t i = 0; i < one.rows.size(); ++i)
      triples.add(first + one.rows[i], first + one.columns[i], one.values[i]);
  }
  return square(copies * matrix.rows, triples);
}

Entries with_fixed_rows(const Entries& matrix, int period) {
  const Triples given = triples_of(matrix);
  Triples triples;
  for (std::size_t i = 0; i < given.rows.size(); ++i) {
    if (given.rows[i] % period != 0) triples.add(given.rows[i], given.columns[i], given.values[i]);
  }
  for (int row = 0; row < matrix.rows; row += period) triples.add(row, row, 1);
  return square(matrix.rows, triples);
}

Entries with_rows_shuffled(const Entries& matrix, unsigned seed) {
  std::vector<int> places(matrix.rows);
  std::iota(places.begin(), places.end(), 0);
  std::shuffle(places.begin(), places.end(), std::mt19937(seed));
  Triples triples = triples_of(matrix);
  for (int& row : triples.rows) row = places[row];
  return square(matrix.rows, triples);
}

Entries badly_scaled(const Entries& matrix, double decades, unsigned seed) {
  return scaled_by_powers(matrix, decades, random_vector(2 * matrix.rows, seed));
}

Entries with_rows_scaled(const Entries& matrix, double decades, bool columns_too) {
  Vector powers = random_vector(matrix.rows, 5);
  powers.resize(2 * powers.size());
  if (columns_too) std::copy_n(powers.begin(), matrix.rows, powers.begin() + matrix.rows);
  return scaled_by_powers(matrix, decades, powers);
}

Entries scaled_and_shifted(Entries matrix, double factor, double shift) {
  return changed(std::move(matrix), [&](int row, int column, Complex value) {
    return factor * value + (row == column ? shift : 0);
  });
}

Vector random_vector(int size, unsigned seed, bool is_complex) {
  std::mt19937 random(seed + 1000);
  std::uniform_real_distribution<double> part(-1, 1);
  Vector values(size);
  for (Complex& value : values) value = {part(random), is_complex ? part(random) : 0};
  return values;
}

Vector product_of(const Entries& matrix, const Vector& x) {
  const Triples triples = triples_of(matrix);
  Vector y(matrix.rows);
  for (std::size_t i = 0; i < triples.rows.size(); ++i) {
    y[triples.rows[i]] += triples.values[i] * x[triples.columns[i]];
  }
  return y;
}

double relative_residual(const Entries& matrix, const Vector& b, const Vector& x) {
  return relative_error(product_of(matrix, x), b);
}

double relative_error(const Vector& actual, const Vector& expected) {
  double error = 0;
  double size = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    error += std::norm(actual.at(i) - expected[i]);
    size += std::norm(expected[i]);
  }
  return std::sqrt(size > 0 ? error / size : error);
}

Vector dense_solve(const Entries& matrix, Vector b) {
  const int size = matrix.rows;
  std::vector<Vector> rows(size, Vector(size + 1));
  for (int i = 0; i < size * size; ++i)
    rows[i / size][i % size] = matrix.find(i / size, i % size).value_or(0);
  for (int i = 0; i < size; ++i) rows[i][size] = b[i];
  for (int k = 0; k < size; ++k) {
    std::swap(rows[k],
              *std::max_element(rows.begin() + k, rows.end(), [k](const auto& p, const auto& q) {
                return std::abs(p[k]) < std::abs(q[k]);
              }));
    for (int i = 0; i < size; ++i) {
      if (i == k || rows[i][k] == 0.0) continue;
      const Complex multiple = rows[i][k] / rows[k][k];
      for (int j = k; j <= size; ++j) rows[i][j] -= multiple * rows[k][j];
    }
  }
  for (int i = 0; i < size; ++i) b[i] = rows[i][size] / rows[i][i];
  return b;
}

}  // namespace systems
