#include "textbook.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace textbook {
namespace {

Number random_number(std::mt19937& generator, bool is_complex) {
  const auto part = [&] { return static_cast<double>(generator() % 128) / 64 - 127.0 / 128; };
  const double real = part();
  return {real, is_complex ? part() : 0};
}

/// y + factor x.
Vector plus(Vector y, Number factor, const Vector& x) {
  for (std::size_t i = 0; i < y.size(); ++i) y[i] += factor * x[i];
  return y;
}

double norm(const Vector& x) {
  return std::sqrt(dot(x, x).real());
}

}  // namespace

Vector random_vector(int size, bool is_complex, unsigned seed) {
  std::mt19937 generator(seed);
  Vector values(size);
  for (Number& value : values) value = random_number(generator, is_complex);
  return values;
}

Matrix random_matrix(int rows, bool is_hermitian, bool is_complex, unsigned seed) {
  std::mt19937 generator(seed);
  Matrix matrix(rows);
  for (int entry = 0; entry < 3 * rows; ++entry) {
    const auto row = static_cast<int>(generator() % rows);
    const auto column = static_cast<int>(generator() % rows);
    if (row == column) continue;
    matrix[row][column] = random_number(generator, is_complex);
    if (is_hermitian) matrix[column][row] = std::conj(matrix[row][column]);
  }
  for (int row = 0; row < rows; ++row) {
    double sum = row % 7 == 0 ? 9 : 0.25;
    for (const auto& entry : matrix[row]) sum += std::abs(entry.second);
    matrix[row][row] = {std::ceil(4 * sum) / 4, is_complex && !is_hermitian ? 1.0 : 0.0};
  }
  return matrix;
}

Matrix diagonal_matrix(const Vector& diagonal) {
  Matrix matrix;
  for (const Number& value : diagonal) matrix.push_back({{static_cast<int>(matrix.size()), value}});
  return matrix;
}

Matrix laplacian(int width, int height) {
  Matrix matrix = diagonal_matrix(Vector(width * height, height > 1 ? 4 : 2));
  for (int row = 0; row < width * height; ++row) {
    if (row % width > 0) matrix[row][row - 1] = matrix[row - 1][row] = -1;
    if (row >= width) matrix[row][row - width] = matrix[row - width][row] = -1;
  }
  return matrix;
}

Matrix scaled(Number factor, Matrix matrix) {
  for (auto& row : matrix) {
    for (auto& entry : row) entry.second *= factor;
  }
  return matrix;
}

Vector scaled(Number factor, Vector x) {
  for (Number& value : x) value *= factor;
  return x;
}

Vector multiply(const Matrix& matrix, const Vector& x) {
  Vector y(matrix.size());
  for (std::size_t row = 0; row < y.size(); ++row) {
    for (const auto& [column, value] : matrix[row]) y[row] += value * x[column];
  }
  return y;
}

Number dot(const Vector& x, const Vector& y) {
  Number sum = 0;
  for (std::size_t i = 0; i < x.size(); ++i) sum += std::conj(x[i]) * y[i];
  return sum;
}

double distance(const Vector& x, const Vector& y) {
  return norm(plus(x, -1, y)) / norm(y);
}

Vector dense_solve(const Matrix& matrix, Vector b) {
  const std::size_t size = b.size();
  std::vector<Vector> rows(size, Vector(size));
  for (std::size_t i = 0; i < size; ++i) {
    for (const auto& [column, value] : matrix[i]) rows[i][column] = value;
    rows[i].push_back(b[i]);
  }
  for (std::size_t k = 0; k < size; ++k) {
    for (std::size_t i = k + 1; i < size; ++i) {
      if (std::abs(rows[i][k]) > std::abs(rows[k][k])) std::swap(rows[i], rows[k]);
    }
    for (std::size_t i = 0; i < size; ++i) {
      if (i != k && rows[i][k] != 0.0) rows[i] = plus(rows[i], -rows[i][k] / rows[k][k], rows[k]);
    }
  }
  for (std::size_t i = 0; i < size; ++i) b[i] = rows[i].back() / rows[i][i];
  return b;
}

Vector jacobi(const Matrix& matrix, Vector r) {
  for (std::size_t row = 0; row < r.size(); ++row) r[row] /= matrix[row].at(static_cast<int>(row));
  return r;
}

Vector chebyshev(const Matrix& matrix, double lowest, double highest, int degree, const Vector& r) {
  Vector z(r.size());
  for (int k = 0; k < degree; ++k) {
    const double angle = std::acos(-1.0) * (k + 0.5) / degree;
    const double root = (highest + lowest) / 2 + (highest - lowest) / 2 * std::cos(angle);
    z = plus(z, 1 / root, jacobi(matrix, plus(r, -1, multiply(matrix, z))));
  }
  return z;
}

std::vector<Vector> cg(const Matrix& a, const LinearMap& m, const Vector& b, int iterations) {
  std::vector<Vector> iterates;
  Vector x(b.size());
  Vector r = b;
  Vector p = m(r);
  for (int k = 0; k < iterations; ++k) {
    const Vector q = multiply(a, p);
    const Number rho = dot(r, m(r));
    const Number alpha = rho / dot(p, q);
    x = plus(x, alpha, p);
    r = plus(r, -alpha, q);
    p = plus(m(r), dot(r, m(r)) / rho, p);
    iterates.push_back(x);
  }
  return iterates;
}

std::vector<Vector> bicgstab(const Matrix& a, const LinearMap& m, const Vector& b, int iterations) {
  std::vector<Vector> iterates;
  Vector x(b.size());
  Vector r = b;
  Vector p = b;
  for (int k = 0; k < iterations; ++k) {
    const Vector v = multiply(a, m(p));
    const Number rho = dot(b, r);
    const Number alpha = rho / dot(b, v);
    const Vector s = plus(r, -alpha, v);
    const Vector t = multiply(a, m(s));
    const Number omega = dot(t, s) / dot(t, t);
    x = plus(plus(x, alpha, m(p)), omega, m(s));
    r = plus(s, -omega, t);
    p = plus(r, dot(b, r) / rho * alpha / omega, plus(p, -omega, v));
    iterates.push_back(x);
  }
  return iterates;
}

// Keeps directions whose products with the matrix are orthonormal.
std::vector<Vector> gmres(const Matrix& a, const LinearMap& m, const Vector& b, int iterations,
                          int restart) {
  std::vector<Vector> iterates;
  std::vector<Vector> directions;
  std::vector<Vector> products;
  Vector x(b.size());
  for (int k = 0; k < iterations; ++k) {
    if (k % restart == 0) directions = products = {};
    const Vector r = plus(b, -1, multiply(a, x));
    Vector z = m(products.empty() ? r : products.back());
    Vector w = multiply(a, z);
    for (std::size_t i = 0; i < products.size(); ++i) {
      const Number share = dot(products[i], w);
      z = plus(z, -share, directions[i]);
      w = plus(w, -share, products[i]);
    }
    directions.push_back(scaled(1 / norm(w), z));
    products.push_back(scaled(1 / norm(w), w));
    x = plus(x, dot(products.back(), r), directions.back());
    iterates.push_back(x);
  }
  return iterates;
}

}  // namespace textbook
