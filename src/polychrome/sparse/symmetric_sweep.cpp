#include <algorithm>

#include <polychrome/sparse/split_rows.hpp>
#include <polychrome/sparse/sweep_schedule.hpp>
#include <polychrome/sparse/symmetric_sweep.hpp>

namespace polychrome {
namespace {

using tuning::rows_per_item;

/// Taken before a row waits, since a division afterwards would delay every row that needs this one.
template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION ItemValues<Scalar> reciprocals(const Scalar* first) {
  ItemValues<Scalar> values;
  for (int lane = 0; lane < rows_per_item; ++lane) values[lane] = Scalar{1} / first[lane];
  return values;
}

/// What the forward sweep knows of the guess g.
enum class Guess {
  zero,
  given,
  /// `rhs` holds b - U g, and `kept` holds U g.
  multiplied
};

/// Computes y. Unless the guess is zero, where they are equal, it also keeps (b - L y) / D.
/// Each sweep readies the vector that the next one will compute.
template <class Scalar, Guess guess_is>
struct ForwardRows {
  Slices<Scalar> lower;
  Slices<Scalar> upper;
  const Scalar* diagonal;
  const Scalar* rhs;
  const Scalar* guess;
  Scalar* y;
  Scalar* kept;
  Scalar* x;
  Real<Scalar> rhs_weight;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index first) const {
    const auto lower_rows = lower.rows_from(first);
    const auto upper_rows = upper.rows_from(first);
    auto b = ItemValues<Scalar>::load(rhs + first);
    const auto scale = reciprocals(diagonal + first);
    ItemValues<Scalar> above;
    if constexpr (guess_is == Guess::given) above = upper_rows.times(guess);
    if constexpr (guess_is == Guess::multiplied) above = ItemValues<Scalar>::load(kept + first);
    const auto below = lower_rows.template times<swept_source>(y);
    for (int lane = 0; lane < rows_per_item; ++lane) {
      if constexpr (guess_is == Guess::zero) b[lane] *= rhs_weight;
      if constexpr (guess_is == Guess::given) b[lane] -= above[lane];
      b[lane] -= below[lane];
      store_swept(y + first + lane, b[lane] * scale[lane]);
      prepare_for_sweep(x + first + lane);
    }
    if constexpr (guess_is != Guess::zero) {
      for (int lane = 0; lane < rows_per_item; ++lane) {
        kept[first + lane] = (b[lane] + above[lane]) * scale[lane];
      }
    }
  }
};

template <class Scalar>
struct BackwardRows {
  Slices<Scalar> upper;
  const Scalar* diagonal;
  const Scalar* kept;
  Scalar* y;
  Scalar* x;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index first) const {
    const auto upper_rows = upper.rows_from(first);
    const auto start = ItemValues<Scalar>::load(kept + first);
    const auto scale = reciprocals(diagonal + first);
    const auto above = upper_rows.template times<swept_source>(x);
    for (int lane = 0; lane < rows_per_item; ++lane) {
      store_swept(x + first + lane, start[lane] - above[lane] * scale[lane]);
      prepare_for_sweep(y + first + lane);
    }
  }
};

template <Guess guess_is, class Scalar>
void sweep_both_ways(const Execution& exec, const SplitMatrix<Scalar>& matrix,
                     const Array<Index>& schedule, const Scalar* rhs, const Scalar* guess,
                     Scalar* y, Scalar* kept, Scalar* x, Real<Scalar> rhs_weight = 1) {
  const Slices<Scalar> lower(matrix, matrix.lower);
  const Slices<Scalar> upper(matrix, matrix.upper);
  const Scalar* const diagonal = matrix.diagonal.data();
  Index* const ticket = schedule.data();
  const Index teams = length(schedule) / 2;
  const auto gates = [&](Index first, const Scalar* swept) {
    return Gates<Scalar>{teams > 0 ? ticket + 1 + first : nullptr, swept};
  };
  sweep<Direction::forward>(
      exec, "polychrome::sweep::forward", matrix.ordering.group_starts, ticket,
      ForwardRows<Scalar, guess_is>{lower, upper, diagonal, rhs, guess, y, kept, x, rhs_weight},
      gates(0, y));
  sweep<Direction::backward>(
      exec, "polychrome::sweep::backward", matrix.ordering.group_starts, ticket,
      BackwardRows<Scalar>{upper, diagonal, guess_is == Guess::zero ? y : kept, y, x},
      gates(teams, x));
}

/// SymmetricSweep::schedule_. A gate is a row some levels ahead of the team's. A wide row takes
/// long, so where there are any, all teams start as early as they can.
Array<Index> make_schedule(const Execution& exec, const Ordering& ordering) {
  if (!ordering.is_chain || ordering.longest_row > ordering.wide_row) {
    return allocate_filled(exec, "polychrome::sweep::schedule", 1, 0);
  }
  const std::vector<Index>& starts = ordering.group_starts;
  const Index rows = starts.back();
  const auto groups = static_cast<Index>(starts.size()) - 1;
  std::vector<Index> schedule{0};
  for (const Direction direction : {Direction::forward, Direction::backward}) {
    const bool is_forward = direction == Direction::forward;
    Index group = is_forward ? 0 : groups - 1;
    for (Offset step = 0; step < rows; step += tuning::team_size) {
      const Offset position = is_forward ? step : rows - 1 - step;
      while (position >= starts[group + 1]) ++group;
      while (position < starts[group]) --group;
      const Index ahead = group + (is_forward ? -tuning::gate_levels : tuning::gate_levels);
      const bool is_near = ahead >= 0 && ahead < groups &&
                           std::abs(starts[ahead] - position) < tuning::wavefront_lag_rows;
      schedule.push_back(is_near ? starts[ahead] : no_index);
    }
  }
  return to_device(exec, "polychrome::sweep::schedule", schedule);
}

/// The kept sums, and on a GPU the forward sweep's result with its closing zero.
template <class Scalar>
Array<Scalar> make_vectors(const Execution& exec, Offset positions) {
  const auto vectors = allocate_filled(exec, "polychrome::sweep::vectors",
                                       tuning::on_gpu ? 2 * positions + 1 : positions, Scalar{0});
  Scalar* const forward_result = vectors.data() + positions;
  for_each(
      exec, "polychrome::sweep::prepare", tuning::on_gpu ? static_cast<Index>(positions) : 0,
      KOKKOS_LAMBDA(Index i) { prepare_for_sweep(forward_result + i); });
  return vectors;
}

}  // namespace

template <class Scalar>
SymmetricSweep<Scalar>::SymmetricSweep(const Execution& exec, const SplitMatrix<Scalar>& matrix)
    : exec_(exec), matrix_(matrix), vectors_(make_vectors<Scalar>(exec, matrix.positions())) {
  if (tuning::on_gpu) schedule_ = make_schedule(exec, matrix.ordering);
}

template <class Scalar>
Scalar* SymmetricSweep<Scalar>::forward_result(const Array<Scalar>& x) const {
  return swept_source == Source::handed_over ? vectors_.data() + matrix_.positions() : x.data();
}

template <class Scalar>
void SymmetricSweep<Scalar>::from_zero(const ConstArray<Scalar>& b, const Array<Scalar>& x,
                                       Real<Scalar> weight) const {
  sweep_both_ways<Guess::zero, Scalar>(exec_, matrix_, schedule_, b.data(), nullptr,
                                       forward_result(x), nullptr, x.data(), weight);
}

template <class Scalar>
void SymmetricSweep<Scalar>::from_guess(const ConstArray<Scalar>& b,
                                        const ConstArray<Scalar>& guess,
                                        const Array<Scalar>& x) const {
  sweep_both_ways<Guess::given, Scalar>(exec_, matrix_, schedule_, b.data(), guess.data(),
                                        forward_result(x), vectors_.data(), x.data());
}

template <class Scalar>
void SymmetricSweep<Scalar>::begin_from_guess(const ConstArray<Scalar>& b,
                                              const ConstArray<Scalar>& guess,
                                              const Array<Scalar>& x) const {
  const Slices<Scalar> upper(matrix_, matrix_.upper);
  const Scalar* const rhs = b.data();
  const Scalar* const in = guess.data();
  Scalar* const kept = vectors_.data();
  Scalar* const out = x.data();
  for_each_item(
      exec_, "polychrome::sweep::multiply_guess", 0, matrix_.positions(),
      KOKKOS_LAMBDA(Index first) {
        const auto item_rhs = ItemValues<Scalar>::load(rhs + first);
        const auto above = upper.rows_from(first).times(in);
        for (int lane = 0; lane < rows_per_item; ++lane) kept[first + lane] = above[lane];
        for (int lane = 0; lane < rows_per_item; ++lane) {
          out[first + lane] = item_rhs[lane] - above[lane];
        }
      });
}

template <class Scalar>
void SymmetricSweep<Scalar>::end_from_guess(const Array<Scalar>& x) const {
  sweep_both_ways<Guess::multiplied, Scalar>(exec_, matrix_, schedule_, x.data(), nullptr,
                                             forward_result(x), vectors_.data(), x.data());
}

#define POLYCHROME_INSTANTIATE(Scalar) template class SymmetricSweep<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
