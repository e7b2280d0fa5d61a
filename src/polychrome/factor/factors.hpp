// LU factorisations with fill, on the host. Value is double or io::Complex.
#pragma once

#include <memory>
#include <vector>

#include <polychrome/core/error.hpp>
#include <polychrome/factor/arrangement.hpp>

namespace polychrome::factor {

/// By its pattern, by a pivot of zero, or to working precision.
class SingularMatrix : public Error {
 public:
  using Error::Error;
};

/// The factors would take more memory or time than is allowed.
class TooLarge : public Error {
 public:
  using Error::Error;
};

/// Of L and U together.
struct Cost {
  double entries = 0;
  /// Additions and multiplications.
  double operations = 0;
};

template <class Value>
class Factors {
 public:
  virtual ~Factors() = default;

  /// Replaces a right-hand side by the solution, both in the given matrix's order.
  void solve(std::vector<Value>& vector) {
    const auto& [rows, columns, unmatched_row] = arrangement;
    work_.resize(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) work_[i] = vector[rows[i].index] * rows[i].scale;
    substitute(work_);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      vector[columns[i].index] = work_[i] * columns[i].scale;
    }
  }

  /// The same, for the arranged matrix.
  virtual void substitute(std::vector<Value>& vector) = 0;

 protected:
  Arrangement arrangement;

 private:
  std::vector<Value> work_;
};

struct Dropping {
  /// Entries below this share of their pivot are dropped.
  double tolerance;
  /// The factors have at most this many times the entries of the matrix.
  double fill;
};

/// Threshold ILU with column pivoting (Saad's ILUTP), after balancing and a minimum degree order.
/// It takes singular matrices too. Throws TooLarge if its work grows out of proportion to its size.
template <class Value>
std::unique_ptr<Factors<Value>> factor_incompletely(const io::HostCsr<Value>& matrix,
                                                    const Dropping& dropping);

/// What factor_completely() would take, for the time of an ordering. It is a bound, unless the
/// matrix has dense rows or columns: then it holds if the pivots stay on the diagonal.
template <class Value>
Cost predict_cost(const io::HostCsr<Value>& matrix);

/// Sparse LU with pivoting. Throws SingularMatrix, whose text numbers the rows from `first_row`.
/// Throws TooLarge if the factors have more than `most_entries`, or take more than 1,000 operations
/// for each of those: before it starts, if predict_cost() says so.
template <class Value>
std::unique_ptr<Factors<Value>> factor_completely(const io::HostCsr<Value>& matrix,
                                                  double most_entries, GlobalIndex first_row);

}  // namespace polychrome::factor
