// Chooses how to factor a matrix completely, and in what order.
#pragma once

#include <optional>
#include <vector>

#include <polychrome/factor/factors.hpp>

namespace polychrome::factor {

struct Analysis {
  Cost cost;
  /// The column at each place.
  std::vector<Index> order;
  /// Only for factor_by_rows(): the balance whose diagonal the order counts on.
  std::optional<Arrangement> balanced = std::nullopt;
};

template <class Value>
Analysis analyse(const io::HostCsr<Value>& matrix);

}  // namespace polychrome::factor
