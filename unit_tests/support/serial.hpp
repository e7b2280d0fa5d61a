// Plain serial versions of the kernels, on whole matrices, as independent answers.
#pragma once

#include <string>
#include <utility>
#include <vector>

namespace serial {

using Vector = std::vector<double>;
/// Each row's (column, value) pairs, in any order and with repeats.
using Matrix = std::vector<std::vector<std::pair<int, double>>>;

/// Rank r owns the rows from starts[r] up to starts[r + 1].
using Starts = std::vector<int>;

struct Sample {
  std::string name;
  Matrix matrix;
};

/// Diagonally dominant matrices that are awkward in different ways.
std::vector<Sample> samples();

enum class Symmetry { symmetric, unsymmetric };

/// Diagonally dominant, with shuffled rows of very different lengths and some repeated entries.
Matrix random_matrix(int rows, Symmetry symmetry, unsigned seed);
/// Five-point, with varying values.
Matrix grid(int width, int height);
/// Symmetric and diagonally dominant. The k-th longest row has about rows / k entries.
Matrix with_hubs(int rows, unsigned seed);
/// With the rows and columns renumbered alike.
Matrix shuffled(const Matrix& matrix, unsigned seed);
Matrix clique(int rows);
Matrix diagonal_matrix(const Vector& diagonal);
Vector random_vector(std::size_t size, unsigned seed);

/// Uneven shares. From three ranks on, the second owns nothing.
Starts uneven_starts(int rows, int ranks);

/// Each row's neighbours, whichever of the two rows holds the entry.
std::vector<std::vector<int>> neighbours(const Matrix& matrix);
/// Gives each row in `order` the lowest colour that its neighbours so far do not have.
std::vector<int> greedy_colours(const Matrix& matrix, const std::vector<int>& order);
/// The same, in natural order.
std::vector<int> greedy_colours(const Matrix& matrix);
std::vector<int> natural_order(std::size_t rows);
std::vector<int> order_by(const std::vector<int>& keys);

Vector multiply(const Matrix& matrix, const Vector& x);
Vector residual(const Matrix& matrix, const Vector& b, const Vector& x);
double dot(const Vector& x, const Vector& y);

/// Relaxes the rows in `order` and then in reverse. A row sees other ranks' values as they were.
Vector gauss_seidel(const Matrix& matrix, const Starts& starts, const std::vector<int>& order,
                    const Vector& b, Vector x);

/// Coarse row i is fine row fine_rows[i]. Prolongation adds to `fine`.
Vector inject(const Vector& fine, const std::vector<int>& fine_rows);
Vector prolong(const Vector& coarse, const std::vector<int>& fine_rows, Vector fine);

/// Gaussian elimination on a dense copy, with no pivoting.
Vector dense_solve(const Matrix& matrix, Vector b);

}  // namespace serial
