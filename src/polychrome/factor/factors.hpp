// LU factorisations with fill, on the host. Value is double or io::Complex.
#pragma once

#include <memory>
#include <vector>

#include <polychrome/factor/arrangement.hpp>

namespace polychrome::factor {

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

 protected:
  Arrangement arrangement;

 private:
  /// The same, for the arranged matrix.
  virtual void substitute(std::vector<Value>& vector) = 0;

  std::vector<Value> work_;
};

struct Dropping {
  /// Entries below this share of their pivot are dropped.
  double tolerance;
  /// The factors have at most this many times the entries of the matrix.
  double fill;
};

/// Threshold ILU with column pivoting (Saad's ILUTP), after balancing and a minimum degree order.
/// It takes singular matrices too. Throws if its work grows out of proportion to its size.
template <class Value>
std::unique_ptr<Factors<Value>> factor_incompletely(const io::HostCsr<Value>& matrix,
                                                    const Dropping& dropping);

/// Sparse LU with partial pivoting. Throws for a singular matrix, whose rows it numbers from
/// `first_row`. Throws before it starts if the factors could have more than `most_entries`, or take
/// more than 1,000 operations for each of those.
template <class Value>
std::unique_ptr<Factors<Value>> factor_completely(const io::HostCsr<Value>& matrix,
                                                  double most_entries, GlobalIndex first_row);

}  // namespace polychrome::factor
