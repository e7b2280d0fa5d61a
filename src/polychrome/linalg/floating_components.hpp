// The connected components of a matrix in which every row adds up to zero. Like a body with no
// Dirichlet condition, each floats: the vector that is constant on it is a null vector.
#pragma once

#include <vector>

#include <polychrome/linalg/row_survey.hpp>

namespace polychrome {

/// This rank's part of them.
struct FloatingComponents {
  /// Over all ranks.
  bool exist = false;
  /// Each row's component, or no_index.
  Array<Index> of_row;
  /// The rows of each component, in pieces short enough for one subgroup, and each one's pieces.
  Graph pieces;
  Graph pieces_of_components;
  /// The rows that are the first of a whole component.
  std::vector<Index> first_rows;

  /// The components that span ranks have the same numbers on all of them, up to `spanning_count`.
  struct Spanning {
    Index own_number;
    Index common_number;
  };
  std::vector<Spanning> spanning;
  Index spanning_count = 0;
};

/// Collective. An entry joins its row and its column unless it is zero.
template <class Scalar>
FloatingComponents find_floating_components(const Matrix<Scalar>& matrix,
                                            const RowSurvey<Scalar>& survey);

}  // namespace polychrome
