// Sums of real or complex numbers over all ranks.
#pragma once

#include <cstddef>
#include <type_traits>

#include <polychrome/comm/communicator.hpp>
#include <polychrome/core/scalar.hpp>

namespace polychrome {

/// Collective, and in place, in host memory. A complex number goes as its two parts.
template <class Sum>
void sum_across_ranks(const Communicator& comm, Sum* values, std::size_t count = 1) {
  static_assert(std::is_same_v<Real<Sum>, double>);
  comm.reduce(Reduction::sum, reinterpret_cast<double*>(values),
              static_cast<int>(count * (is_complex<Sum> ? 2 : 1)));
}

}  // namespace polychrome
