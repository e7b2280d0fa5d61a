#include <limits>

#include <polychrome/linalg/entrywise.hpp>
#include <polychrome/linalg/matrix_rows.hpp>
#include <polychrome/precond/block/multipliers.hpp>

namespace polychrome {
namespace {

const char* const multipliers_label = "polychrome::multipliers";

void mark_by_sign(const Execution& exec, const Array<std::uint8_t>& kinds, bool is_primal_negative,
                  const Array<int>& fields) {
  for_each(
      exec, multipliers_label, length(fields), KOKKOS_LAMBDA(Index row) {
        const bool is_other = has_kind(kinds(row), negative_diagonal) != is_primal_negative;
        fields(row) = has_kind(kinds(row), zero_diagonal) || is_other ? 1 : 0;
      });
}

template <class Scalar>
void mark_by_size(const Matrix<Scalar>& matrix, const Array<Real<Scalar>>& weights,
                  const Array<int>& fields) {
  constexpr double small = 0.1;
  const auto diagonal = matrix.diagonal();
  for_each(
      matrix.exec(), multipliers_label, length(fields), KOKKOS_LAMBDA(Index row) {
        fields(row) = magnitude(diagonal(row)) * weights(row) < small ? 1 : 0;
      });
}

/// The sum of a row's entries in the multipliers' columns, and their largest magnitude.
template <class Scalar>
struct MultiplierSums {
  ConstArray<int> fields;
  Array<double> sums;
  Array<double> sizes;

  KOKKOS_INLINE_FUNCTION void operator()(const MatrixRows<Scalar>& rows, Index row,
                                         const Subgroup& subgroup) const {
    Wide<Scalar> sum{0};
    double size = 0;
    rows.for_each_entry(row, subgroup, [&](Index column, Scalar value) {
      if (fields(column) == 0) return;
      sum += scalar_cast<Wide<Scalar>>(value);
      size = ::fmax(size, magnitude(value));
    });
    sum = subgroup.sum(sum);
    size = subgroup.max(size);
    if (!subgroup.leads()) return;
    sums(row) = magnitude(sum);
    sizes(row) = size;
  }
};

/// Collective.
template <class Scalar>
MultiplierSums<Scalar> multiplier_sums(const Matrix<Scalar>& matrix,
                                       const ConstArray<int>& fields) {
  MultiplierSums<Scalar> kernel{with_halo<int>(*matrix.pattern(), fields), {}, {}};
  matrix.comm().all_or_none([&] {
    kernel.sums = allocate<double>(multipliers_label, matrix.rows());
    kernel.sizes = allocate<double>(multipliers_label, matrix.rows());
    for_each_matrix_row(multipliers_label, matrix, kernel);
  });
  return kernel;
}

double largest_in_field(const Execution& exec, const ConstArray<int>& fields, int field,
                        const Array<double>& values) {
  return max_of(
      exec, multipliers_label, length(fields), 0.0,
      KOKKOS_LAMBDA(Index row) { return fields(row) == field ? values(row) : 0.0; });
}

/// Positive if over two thirds of the primal rows that have multipliers balance them.
GlobalIndex gradient_votes(const Execution& exec, const ConstArray<int>& fields,
                           const Array<double>& sums, const Array<double>& sizes) {
  constexpr double balanced = 0.05;
  return sum_of<GlobalIndex>(
      exec, multipliers_label, length(fields), KOKKOS_LAMBDA(Index row) {
        if (fields(row) != 0 || sizes(row) == 0) return 0;
        return sums(row) <= balanced * sizes(row) ? 1 : -2;
      });
}

template <class Scalar>
Array<Scalar> indicator_of(const Execution& exec, const ConstArray<int>& fields) {
  return tabulate<Scalar>(
      exec, multipliers_label, length(fields),
      KOKKOS_LAMBDA(Index row) { return scalar_cast<Scalar>(1.0 * fields(row)); });
}

}  // namespace

GlobalIndex count_multipliers(const Execution& exec, const Communicator& comm,
                              const ConstArray<int>& fields) {
  return comm.reduce(Reduction::sum,
                     sum_of<GlobalIndex>(exec, multipliers_label, length(fields), fields));
}

template <class Scalar>
std::optional<Array<int>> find_multipliers(const Matrix<Scalar>& matrix,
                                           const RowSurvey<Scalar>& survey) {
  const GlobalIndex rows = matrix.partition().global_rows();
  const GlobalIndex negative = survey.counts[negative_diagonal];
  const GlobalIndex positive = rows - negative - survey.counts[zero_diagonal];
  Array<int> fields;
  matrix.comm().all_or_none([&] {
    fields = allocate<int>(multipliers_label, matrix.rows());
    if (std::max(negative, positive) == rows) {
      mark_by_size(matrix, survey.weights, fields);
    } else {
      mark_by_sign(matrix.exec(), survey.kinds, negative > positive, fields);
    }
  });
  const GlobalIndex count = count_multipliers(matrix.exec(), matrix.comm(), fields);
  if (count == 0 || count == rows) return std::nullopt;
  return fields;
}

template <class Scalar>
bool takes_gradient(const Matrix<Scalar>& matrix, const ConstArray<int>& fields) {
  const auto rows = multiplier_sums(matrix, fields);
  return matrix.comm().reduce(Reduction::sum,
                              gradient_votes(matrix.exec(), fields, rows.sums, rows.sizes)) > 0;
}

template <class Scalar>
std::optional<Array<Scalar>> floating_multipliers(const Matrix<Scalar>& matrix,
                                                  const ConstArray<int>& fields) {
  const Execution& exec = matrix.exec();
  const auto rows = multiplier_sums(matrix, fields);
  double most[] = {
      largest_in_field(exec, fields, 0, rows.sums), largest_in_field(exec, fields, 0, rows.sizes),
      largest_in_field(exec, fields, 1, rows.sums), largest_in_field(exec, fields, 1, rows.sizes)};
  matrix.comm().reduce(Reduction::max, most, 4);
  // An element's gradients come from differences of coordinates, which lose some digits.
  constexpr double rounding =
      (sizeof(Real<Scalar>) < 8 ? 30 : 1e4) * std::numeric_limits<Real<Scalar>>::epsilon();
  // The two blocks have different units, so each is judged by its own entries.
  if (most[1] == 0 || most[0] > rounding * most[1] || most[2] > rounding * most[3])
    return std::nullopt;
  Array<Scalar> ones;
  matrix.comm().all_or_none([&] { ones = indicator_of<Scalar>(exec, fields); });
  return ones;
}

#define POLYCHROME_INSTANTIATE(Scalar)                                              \
  template std::optional<Array<int>> find_multipliers(const Matrix<Scalar>&,        \
                                                      const RowSurvey<Scalar>&);    \
  template bool takes_gradient(const Matrix<Scalar>&, const ConstArray<int>&);      \
  template std::optional<Array<Scalar>> floating_multipliers(const Matrix<Scalar>&, \
                                                             const ConstArray<int>&);
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
