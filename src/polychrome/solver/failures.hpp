// The failures of a set-up that are no fault in the form of the input.
#pragma once

#include <polychrome/core/error.hpp>

namespace polychrome {

/// A factorisation of the whole matrix found it singular.
class SingularMatrix : public CollectiveError {
 public:
  using CollectiveError::CollectiveError;
};

/// The factors would take more memory or time than the options allow.
class FactorsTooLarge : public CollectiveError {
 public:
  using CollectiveError::CollectiveError;
};

}  // namespace polychrome
