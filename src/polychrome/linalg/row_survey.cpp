#include <cmath>
#include <limits>

#include <polychrome/core/hash.hpp>
#include <polychrome/linalg/matrix_rows.hpp>
#include <polychrome/linalg/row_survey.hpp>

namespace polychrome {
namespace {

/// The share of a row's magnitudes that assembly, or a file of 15 digits, may leave in its sum.
/// Single precision has no such digits to spare.
template <class Scalar>
constexpr double rounding_share = (std::is_same_v<Real<Scalar>, double> ? 32 : 1) *
                                  double{std::numeric_limits<Real<Scalar>>::epsilon()};

template <class Part>
struct WeightOf {
  /// Both a weight and its reciprocal are normal numbers.
  static constexpr double most = std::numeric_limits<Part>::max() / 8;

  KOKKOS_FORCEINLINE_FUNCTION Part operator()(double size) const {
    if (!(size > 0)) return 1;
    return static_cast<Part>(size > most ? 1 / most : size < 1 / most ? +most : 1 / size);
  }
};

template <class Scalar>
struct SurveyRow {
  static constexpr double rounding = rounding_share<Scalar>;

  /// The slots below this one hold rows that come before this rank's.
  Index earlier_slots;
  Real<Scalar>* weights;
  std::uint8_t* kinds;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const MatrixRows<Scalar>& rows, Index row,
                                              const Subgroup& subgroup) const {
    Wide<Scalar> diagonal{0};
    Wide<Scalar> sum{0};
    double before = 0;
    double after = 0;
    double largest = 0;
    rows.for_each_entry(row, subgroup, [&](Index column, const Scalar& value) {
      const auto wide = scalar_cast<Wide<Scalar>>(value);
      const double size = imaginary_part(value) != 0 ? magnitude(value) : magnitude_bound(value);
      const Index slot = column - rows.own_columns;
      const bool is_before = column < row || (slot >= 0 && slot < earlier_slots);
      sum += wide;
      diagonal += column == row ? wide : Wide<Scalar>{0};
      before += is_before ? size : 0;
      after += is_before || column == row ? 0 : size;
      largest = column != row && size > largest ? size : largest;
    });
    diagonal = subgroup.sum(diagonal);
    sum = subgroup.sum(sum);
    before = subgroup.sum(before);
    after = subgroup.sum(after);
    largest = subgroup.max(largest);
    if (!subgroup.leads()) return;

    const double own = magnitude(diagonal);
    largest = own > largest ? own : largest;
    const double noise = rounding * own + rounding * before + rounding * after;
    const double spare = own - before - after;
    const bool adds_to_zero = magnitude(sum) <= noise;
    const auto bit = [](bool holds, int kind) { return holds ? 1 << kind : 0; };
    weights[row] = WeightOf<Real<Scalar>>{}(largest);
    kinds[row] = static_cast<std::uint8_t>(
        bit(own == 0, zero_diagonal) | bit(real_part(diagonal) < 0, negative_diagonal) |
        bit(spare >= -1e-5 * own, dominant) | bit(spare > 1e-3 * largest, strictly_dominant) |
        bit(adds_to_zero, zero_sum) | bit(adds_to_zero && before == 0, zero_sum_first) |
        bit(adds_to_zero && after == 0, zero_sum_last) | bit(largest == 0, empty_row));
  }
};

/// A Kokkos array reduction: the rows of each kind, then the sums of weight^2 and of 1 / weight^2.
template <class Part>
struct Tally {
  using value_type = double[];  // NOLINT(readability-identifier-naming)
  enum { squares = row_kind_count, inverse_squares, count };

  const Part* weights;
  const std::uint8_t* kinds;
  unsigned value_count = count;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index row, double* sums) const {
    const std::uint8_t bits = kinds[row];
    const double square = double{weights[row]} * weights[row];
    for (int kind = 0; kind < row_kind_count; ++kind) sums[kind] += bits >> kind & 1;
    if (has_kind(bits, empty_row)) return;
    sums[squares] += square;
    sums[inverse_squares] += 1 / square;
  }
};

template <class Scalar>
RowSurvey<Scalar> blank_survey(const Execution& exec, Index rows) {
  RowSurvey<Scalar> survey;
  const Index padded = whole_slices(rows) + 1;
  survey.weights = allocate<Real<Scalar>>("polychrome::survey::weights", padded);
  survey.kinds = allocate<std::uint8_t>("polychrome::survey::kinds", rows);
  Kokkos::deep_copy(exec, part(survey.weights, rows, padded - rows), Real<Scalar>{1});
  return survey;
}

/// Collective.
template <class Scalar>
void add_up(const Execution& exec, const Communicator& comm, RowSurvey<Scalar>& survey) {
  using Sums = Tally<Real<Scalar>>;
  double sums[Sums::count + 1] = {};
  double& rows = sums[Sums::count] = length(survey.kinds);
  Kokkos::parallel_reduce("polychrome::survey::tally", Range(exec, 0, length(survey.kinds)),
                          Sums{survey.weights.data(), survey.kinds.data()},
                          HostSpan<double>(sums, Sums::count));
  exec.fence();
  comm.reduce(Reduction::sum, sums, Sums::count + 1);
  for (int kind = 0; kind < row_kind_count; ++kind) {
    survey.counts[kind] = static_cast<GlobalIndex>(sums[kind]);
  }
  if (rows > 0) survey.spread = std::sqrt(sums[Sums::squares] * sums[Sums::inverse_squares]) / rows;
}

template <class Scalar>
struct CountWeakRows {
  static constexpr double rounding = 8 * rounding_share<Scalar>;

  double share;
  const Real<Scalar>* weights;
  const std::uint8_t* kinds;
  Index* count;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const MatrixRows<Scalar>& rows, Index row,
                                              const Subgroup& subgroup) const {
    if (has_kind(kinds[row], strictly_dominant)) return;
    const double weight = weights[row];
    bool is_weak = false;
    rows.for_each_entry(row, subgroup, [&](Index /*column*/, const Scalar& value) {
      const double size = weight * magnitude_bound(value);
      is_weak = is_weak || (size > rounding && size < share);
    });
    if (subgroup.any(is_weak) && subgroup.leads()) Kokkos::atomic_add(count, 1);
  }
};

}  // namespace

template <class Scalar>
RowSurvey<Scalar> survey_rows(const Matrix<Scalar>& matrix) {
  Index earlier_slots = 0;
  for (const Neighbour& source : matrix.halo().sources) {
    if (source.rank < matrix.comm().rank()) earlier_slots += source.count;
  }
  RowSurvey<Scalar> survey;
  matrix.comm().all_or_none([&] {
    survey = blank_survey<Scalar>(matrix.exec(), matrix.rows());
    for_each_matrix_row(
        "polychrome::survey::rows", matrix,
        SurveyRow<Scalar>{earlier_slots, survey.weights.data(), survey.kinds.data()});
  });
  add_up(matrix.exec(), matrix.comm(), survey);
  return survey;
}

template <class Scalar>
RowSurvey<Scalar> survey_rows(const LinearOperator<Scalar>& product) {
  const char* const label = "polychrome::survey::products";
  constexpr int products = 3;
  const Execution& exec = product.exec();
  RowSurvey<Scalar> survey;
  Array<Scalar> x;
  Array<Scalar> y;
  product.comm().all_or_none([&] {
    survey = blank_survey<Scalar>(exec, product.rows());
    x = product.make_vector();
    y = product.make_vector();
  });
  const auto weights = survey.weights;
  const auto kinds = survey.kinds;
  const GlobalIndex first_row = product.first_row();
  for (int seed = 0; seed < products; ++seed) {
    for_each(
        exec, label, product.rows(), KOKKOS_LAMBDA(Index row) {
          x(row) = scalar_cast<Scalar>(2 * uniform_random(seed, first_row + row) - 1);
        });
    product.apply(x, y);
    for_each(
        exec, label, product.rows(), KOKKOS_LAMBDA(Index row) {
          const bool has_size = seed > 0 && !has_kind(kinds(row), empty_row);
          const double size = ::fmax(magnitude(y(row)), has_size ? 1.0 / weights(row) : 0.0);
          weights(row) = WeightOf<Real<Scalar>>{}(size);
          kinds(row) = size > 0 ? 0 : 1 << empty_row;
        });
  }
  add_up(exec, product.comm(), survey);
  return survey;
}

template <class Scalar>
bool has_weak_links(const Matrix<Scalar>& matrix, const RowSurvey<Scalar>& survey, double share) {
  const Execution& exec = matrix.exec();
  GlobalIndex found = 0;
  matrix.comm().all_or_none([&] {
    const Scratch<Index> count(exec, 1);
    zero_bytes(exec, count.data(), sizeof(Index));
    for_each_matrix_row(
        "polychrome::survey::weak_links", matrix,
        CountWeakRows<Scalar>{share, survey.weights.data(), survey.kinds.data(), count.data()});
    found = read_element(exec, count.view(), 0);
  });
  // On a mesh, a few entries nearly cancel by chance.
  constexpr GlobalIndex rows_per_chance = 1000;
  return matrix.comm().reduce(Reduction::sum, found) >
         matrix.partition().global_rows() / rows_per_chance;
}

#define POLYCHROME_INSTANTIATE(Scalar)                                   \
  template RowSurvey<Scalar> survey_rows(const Matrix<Scalar>&);         \
  template RowSurvey<Scalar> survey_rows(const LinearOperator<Scalar>&); \
  template bool has_weak_links(const Matrix<Scalar>&, const RowSurvey<Scalar>&, double);
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
