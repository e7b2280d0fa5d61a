// The two eliminations that factor_completely() chooses from. Each takes a matrix with lines that
// balance and order it, and throws SingularMatrix at a pivot of zero.
#pragma once

#include <functional>

#include <polychrome/factor/factors.hpp>

namespace polychrome::factor {

[[noreturn]] inline void throw_singular() {
  throw SingularMatrix("The matrix is singular, to working precision.");
}

/// Is told the cost so far, and throws to stop.
using CostCheck = std::function<void(const Cost&)>;

/// With partial pivoting.
template <class Value>
std::unique_ptr<Factors<Value>> factor_by_supernodes(const io::HostCsr<Value>& matrix,
                                                     const Arrangement& lines);

/// With threshold pivoting, which keeps to the diagonal where it can.
template <class Value>
std::unique_ptr<Factors<Value>> factor_by_rows(const io::HostCsr<Value>& matrix,
                                               const Arrangement& lines, const CostCheck& check);

}  // namespace polychrome::factor
