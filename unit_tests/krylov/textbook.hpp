// The Krylov methods and polynomials as the books give them, in serial and in complex doubles.
#pragma once

#include <complex>
#include <functional>
#include <map>
#include <vector>

namespace textbook {

using Number = std::complex<double>;
using Vector = std::vector<Number>;
/// Each row's values, by column.
using Matrix = std::vector<std::map<int, Number>>;
using LinearMap = std::function<Vector(const Vector&)>;

/// Random values have few digits, so that single precision holds them exactly.
Vector random_vector(int size, bool is_complex, unsigned seed);
/// Diagonally dominant, with a diagonal that varies widely.
Matrix random_matrix(int rows, bool is_hermitian, bool is_complex, unsigned seed);
Matrix diagonal_matrix(const Vector& diagonal);
/// The five-point Laplacian, or the three-point one if `height` is 1.
Matrix laplacian(int width, int height = 1);
Matrix scaled(Number factor, Matrix matrix);

Vector scaled(Number factor, Vector x);
Vector multiply(const Matrix& matrix, const Vector& x);
Number dot(const Vector& x, const Vector& y);
/// The norm of x - y, over that of y.
double distance(const Vector& x, const Vector& y);
/// Gaussian elimination with row exchanges.
Vector dense_solve(const Matrix& matrix, Vector b);

Vector jacobi(const Matrix& matrix, Vector r);
/// Damped Jacobi steps whose dampings are the reciprocals of the Chebyshev polynomial's roots.
Vector chebyshev(const Matrix& matrix, double lowest, double highest, int degree, const Vector& r);

/// Each gives x after every one of its first iterations from a zero guess.
std::vector<Vector> cg(const Matrix& a, const LinearMap& m, const Vector& b, int iterations);
std::vector<Vector> bicgstab(const Matrix& a, const LinearMap& m, const Vector& b, int iterations);
/// By its definition: the least residual over each cycle's Krylov space.
std::vector<Vector> gmres(const Matrix& a, const LinearMap& m, const Vector& b, int iterations,
                          int restart);

}  // namespace textbook
