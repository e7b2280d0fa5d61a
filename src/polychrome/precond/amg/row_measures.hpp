// Gives each row a divisor that bounds the eigenvalues, so that none need be estimated.
//
// The divisor is the diagonal, enlarged if need be to half the sum of the row's magnitudes. By
// Gershgorin's theorem the rows over their divisors have no eigenvalue above 2 (Baker, Falgout,
// Kolev and Yang, 2011). Their entries then suit single precision, whatever the matrix's scale.
#pragma once

#include <limits>

#include <polychrome/precond/amg/level_rows.hpp>
#include <polychrome/sparse/entry_loops.hpp>

namespace polychrome::amg {

inline constexpr double eigenvalue_bound = 2;

template <class Scalar>
struct MeasuredRows : LevelRows<Scalar> {
  /// With nothing measured.
  explicit MeasuredRows(const LevelRows<Scalar>& rows)
      : LevelRows<Scalar>(rows), scaled{{rows, {}}, {}} {}

  Array<Scalar> diagonal;
  /// Zero where the diagonal has no finite reciprocal.
  Array<Scalar> divisors;
  ScaledRows<Single<Scalar>> scaled;
};

template <class Scalar>
struct MeasureRow {
  static constexpr double least_diagonal = 1 / double{std::numeric_limits<Real<Scalar>>::max()};

  Graph graph;
  const Scalar* values;
  /// A row is left to the smoother if the rest of it is no more than this share of its diagonal.
  double dominance;
  /// If given, the sums are those of a similar matrix, whose diagonal has magnitude 1.
  const double* known_weights;
  /// Written unless known_weights is given.
  Scalar* diagonal;
  double* weights;
  /// Written unless `scaled` is null.
  Scalar* divisors;
  Single<Scalar>* scaled;

  KOKKOS_INLINE_FUNCTION void operator()(Index row, const Subgroup& subgroup) const {
    Scalar own{0};
    double rest = 0;
    graph.for_each_entry(row, subgroup, [&](Offset k) {
      const Index column = graph.columns(k);
      const double weight = known_weights != nullptr ? ::fabs(known_weights[column]) : 1;
      own += column == row ? values[k] : Scalar{0};
      rest += column == row ? 0 : weight * magnitude(values[k]);
    });
    own = subgroup.sum(own);
    rest = subgroup.sum(rest);
    const double size = magnitude(own);
    const bool has_diagonal = size > least_diagonal;
    if (known_weights != nullptr) {
      rest *= ::sqrt(size);
    } else if (subgroup.leads()) {
      const double weight = has_diagonal && rest > 0 ? 1 / ::sqrt(size) : 0;
      diagonal[row] = own;
      weights[row] = rest > dominance * size ? weight : -weight;
    }
    if (scaled == nullptr) return;
    const auto growth = static_cast<Real<Scalar>>(rest > size ? (1 + rest / size) / 2 : 1);
    const Scalar divisor = has_diagonal ? growth * own : Scalar{0};
    const Scalar factor = has_diagonal ? Scalar{1} / divisor : Scalar{0};
    if (subgroup.leads()) divisors[row] = divisor;
    graph.for_each_entry(row, subgroup, [&](Offset k) {
      scaled[k] = scalar_cast<Single<Scalar>>(factor * values[k]);
    });
  }
};

/// Collective. The unknowns of a system may have different units. So its sums are weighted, and
/// only the dominance of a penalty leaves a row to the smoother.
template <class Scalar>
MeasuredRows<Scalar> measured(const LevelRows<Scalar>& rows, bool is_scalar) {
  const char* const label = "polychrome::amg::measure";
  MeasuredRows<Scalar> result(rows);
  Array<double> weights;
  Array<Single<Scalar>> scaled;
  rows.comm().all_or_none([&] {
    result.diagonal = allocate<Scalar>(label, rows.rows());
    result.divisors = allocate<Scalar>(label, rows.rows());
    result.scaled.weights = weights = allocate<double>(label, rows.extent());
    result.scaled.values = scaled = allocate<Single<Scalar>>(label, rows.graph.entries());
  });
  MeasureRow<Scalar> pass{rows.graph,
                          rows.values.data(),
                          is_scalar ? 0.2 : 1e-4,
                          nullptr,
                          result.diagonal.data(),
                          weights.data(),
                          result.divisors.data(),
                          is_scalar ? scaled.data() : nullptr};
  for_each_row(rows.exec, label, rows.graph, pass);
  rows.extend(weights);
  if (!is_scalar) {
    pass.known_weights = weights.data();
    pass.scaled = scaled.data();
    for_each_row(rows.exec, label, rows.graph, pass);
  }
  return result;
}

}  // namespace polychrome::amg
