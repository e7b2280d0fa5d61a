// The orders in which a sweep can relax or eliminate the rows of any matrix.
#pragma once

namespace polychrome {

enum class RowOrder {
  /// Whichever of the others suits the matrix and the back end.
  automatic,
  /// Colour by colour: the most parallelism.
  colour,
  /// As a serial code would, which often takes fewer iterations.
  natural
};

}  // namespace polychrome
