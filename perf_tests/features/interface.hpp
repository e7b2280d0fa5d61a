// What a program can ask of the library, in terms that its C++ and C interfaces share.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include <polychrome/common.h>

namespace polychrome::bench {

/// CSR, or COO if `starts` has each entry's row. Indices have 32 bits.
struct MatrixArrays {
  std::int64_t rows;
  std::int64_t columns;
  polychrome_array starts;
  polychrome_array column_indices;
  polychrome_array values;
};

/// A system as an application holds it. Arrays are on the device, unless their names say otherwise.
struct Inputs {
  MatrixArrays csr;
  MatrixArrays host_csr;
  /// In no order.
  MatrixArrays host_coo;
  /// Each joins a few neighbouring rows, down to a level that is small enough to invert.
  std::vector<MatrixArrays> prolongations;
  polychrome_array b;
  polychrome_array x;
  polychrome_array host_b;
  polychrome_array host_x;
  polychrome_array ones;
  /// Empty unless the matrix is a body's.
  polychrome_array coordinates;
  bool is_symmetric;
};

enum class Given { csr, host_csr, host_coo };

/// What a solver gets beside its options.
enum class Extra { nothing, preconditioner, product, levels, constant_vector, coordinates };

using OptionTexts = std::map<std::string, std::string>;

struct Outcome {
  int iterations;
  double relative_residual;
  bool converged;
};

/// Each call works on the matrix, product or solver that the latest call before it made.
class Interface {
 public:
  virtual ~Interface() = default;

  virtual void make_matrix(Given given) = 0;
  /// x = A b. The first call after make_matrix() also sets the product up.
  virtual void multiply() = 0;
  virtual void update_matrix() = 0;

  virtual void make_solver(const OptionTexts& options, Extra extra) = 0;
  virtual Outcome solve(polychrome_memory vectors) = 0;
  virtual void update_solver() = 0;

  /// Frees all that the calls above have made.
  virtual void clear() = 0;
};

/// What only C++ has.
class Algebra {
 public:
  virtual ~Algebra() = default;

  virtual void test_symmetry() = 0;
  virtual void transpose() = 0;
  /// The matrix times the first prolongation.
  virtual void multiply_matrices() = 0;
};

}  // namespace polychrome::bench
