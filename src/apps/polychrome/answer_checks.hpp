// Checks of an answer against the system as the files give it, in double precision on the host.
#pragma once

#include <optional>
#include <vector>

#include "system.hpp"

namespace polychrome::cli {

/// As in Result.
struct Residuals {
  double plain;
  double scaled;
};

/// Takes over the answer of a solve in single precision, and returns each column's residuals in the
/// system as it was before rounding.
std::vector<Residuals> adopt_single_answer(System& system);

/// |x - v| / |v|, if b was made as A v. Where A 1 = 0, a constant on a connected component is no
/// error.
std::optional<double> true_error(System& system);

}  // namespace polychrome::cli
