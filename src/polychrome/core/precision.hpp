// How exactly a preconditioner stores its values. The solver's own arithmetic never changes.
#pragma once

namespace polychrome {

enum class Precision {
  /// Whichever of the others suits the preconditioner.
  automatic,
  /// That of the matrix.
  full,
  /// 32 bits for each real number, scaled so that none overflows.
  single
};

}  // namespace polychrome
