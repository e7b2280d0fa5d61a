// ILU0 as the textbook gives it, as an independent answer.
#pragma once

#include <complex>
#include <map>

namespace polychrome::test {

/// Values by row and column.
using SparseRows = std::map<int, std::map<int, std::complex<double>>>;

/// In place, with a unit L.
inline void factor_ilu0(SparseRows& rows) {
  for (auto& [i, row] : rows) {
    for (auto& [k, multiplier] : row) {
      if (k >= i) break;
      const auto& earlier = rows[k];
      multiplier /= earlier.at(k);
      for (auto entry = earlier.upper_bound(k); entry != earlier.end(); ++entry) {
        if (const auto own = row.find(entry->first); own != row.end())
          own->second -= multiplier * entry->second;
      }
    }
  }
}

}  // namespace polychrome::test
