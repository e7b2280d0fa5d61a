// Primitives that are given bad offsets or indices.
#pragma once

#include <polychrome/primitives/wait.hpp>

#include "support/fixtures.hpp"

namespace polychrome::test {

/// Whether `queue`, or else the wait after it, reports bad data with `part` in its text, just once.
inline testing::AssertionResult meets_bad_data(const std::function<void()>& queue,
                                               const std::string& part = "met bad data") {
  const testing::AssertionResult outcome = refuses<Error>(
      [&] {
        queue();
        primitives::wait(Execution());
      },
      part);
  primitives::wait(Execution());
  return outcome;
}

}  // namespace polychrome::test
