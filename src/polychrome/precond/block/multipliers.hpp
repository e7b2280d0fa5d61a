// Which unknowns of a saddle-point system are its multipliers.
#pragma once

#include <optional>

#include <polychrome/linalg/row_survey.hpp>

namespace polychrome {

/// Collective. As SaddlePoint::fields: the rows whose diagonal is zero, or has the rarer sign. If
/// there are none, those whose diagonal is small beside the rest, as that of a stabilisation is.
/// Gives nothing unless both fields have rows.
template <class Scalar>
std::optional<Array<int>> find_multipliers(const Matrix<Scalar>& matrix,
                                           const RowSurvey<Scalar>& survey);

/// Collective. The rows whose field is 1.
GlobalIndex count_multipliers(const Execution& exec, const Communicator& comm,
                              const ConstArray<int>& fields);

/// Collective. Whether the primal rows take a gradient of the multipliers, as those of a flow do:
/// most of them map a constant to nearly zero.
template <class Scalar>
bool takes_gradient(const Matrix<Scalar>& matrix, const ConstArray<int>& fields);

/// Collective. The vector of ones on the multipliers, if the matrix maps it to zero but for
/// rounding. So it does if a flow is enclosed, and no pressure is pinned.
template <class Scalar>
std::optional<Array<Scalar>> floating_multipliers(const Matrix<Scalar>& matrix,
                                                  const ConstArray<int>& fields);

}  // namespace polychrome
