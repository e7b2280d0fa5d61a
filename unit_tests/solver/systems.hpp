// Whole matrices of the kinds that trouble solvers, and dense algebra to check answers with.
#pragma once

#include <functional>
#include <vector>

#include <polychrome/io/host_matrix.hpp>

namespace systems {

using Complex = polychrome::io::Complex;
using Vector = std::vector<Complex>;
/// Real matrices are held in the same way.
using Entries = polychrome::io::HostCsr<Complex>;

/// Zeros are left out.
Entries from_rows(const std::vector<Vector>& rows);
Entries identity(int size);

/// Five points on a grid. `east` and `west` couple a point to its neighbours in one direction.
Entries grid(int side, Complex diagonal = 4, Complex east = -1, Complex west = -1);
/// Singular: every row adds up to zero.
Entries neumann(int side);
/// Three-dimensional diffusion whose coefficient jumps by `contrast` in the middle.
Entries layered(int side, double contrast);
/// A grid under constraints: symmetric, indefinite, and with no diagonal in the constraints' rows.
Entries saddle_point(int side);
/// A chain of elements that is positive definite, but gives ILU0 negative pivots (Kershaw, 1978).
Entries stiffness(int elements);
/// A long beam of bars on a grid, `length` by `height` nodes, that is held at one end. Each node
/// moves in two directions.
Entries truss(int length, int height);
/// Unsymmetric in pattern and values, with a dominant diagonal.
Entries random_sparse(int size, unsigned seed, bool is_complex = false);

/// Five points on a strip that is `width` wide, with every entry stored even if it is zero.
struct Strip {
  int length;
  int width;
  /// The diffusion along the strip and across it.
  double along = 1;
  double across = 1;
  /// Upwind convection along it.
  double wind = 0;
  double shift = 0;
  /// Whether one long side is held. Otherwise the rows add up to `shift`.
  bool is_held = true;
};
Entries strip(const Strip& form);
/// curl curl + sigma on the edges of a square grid. Half of its eigenvalues are sigma.
Entries curl_curl(int side, double sigma);
/// The fourth differences of a clamped beam.
Entries bending(int size);

/// Each value becomes change(row, column, value).
Entries changed(Entries matrix, const std::function<Complex(int, int, Complex)>& change);
/// One after the other along the diagonal, unconnected.
Entries side_by_side(const Entries& first, const Entries& second);
/// Row and column i move to places[i].
Entries renumbered(const Entries& matrix, const std::vector<int>& places);
/// Unconnected copies along the diagonal.
Entries repeated(const Entries& matrix, int copies);
/// Every row whose number is a multiple of `period` becomes the identity's. The columns stay.
Entries with_fixed_rows(const Entries& matrix, int period);
Entries with_rows_shuffled(const Entries& matrix, unsigned seed);
/// Rows and columns are multiplied by random powers of ten, up to `decades` either way.
Entries badly_scaled(const Entries& matrix, double decades, unsigned seed);
/// The same for rows alone, or for each row and its column alike.
Entries with_rows_scaled(const Entries& matrix, double decades, bool columns_too);
/// factor * matrix + shift * I, for a matrix that stores its whole diagonal.
Entries scaled_and_shifted(Entries matrix, double factor, double shift);

Vector random_vector(int size, unsigned seed, bool is_complex = false);
Vector product_of(const Entries& matrix, const Vector& x);
double relative_residual(const Entries& matrix, const Vector& b, const Vector& x);
double relative_error(const Vector& actual, const Vector& expected);
/// Gaussian elimination with partial pivoting.
Vector dense_solve(const Entries& matrix, Vector b);

}  // namespace systems
