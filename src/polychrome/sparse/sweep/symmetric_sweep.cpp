#include <algorithm>

#include <polychrome/sparse/sell/rounded_values.hpp>
#include <polychrome/sparse/sell/split_rows.hpp>
#include <polychrome/sparse/sell/value_memory.hpp>
#include <polychrome/sparse/sweep/serial_sums.hpp>
#include <polychrome/sparse/sweep/sweep_schedule.hpp>
#include <polychrome/sparse/sweep/symmetric_sweep.hpp>

namespace polychrome {
namespace {

using tuning::rows_per_item;

constexpr Index counter_words = sizeof(SweepCounters) / sizeof(Index);

/// Taken before a row waits, since a division afterwards would delay every row that needs this one.
template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION ItemValues<Scalar> reciprocals(ItemValues<Scalar> values) {
  for (int lane = 0; lane < rows_per_item; ++lane) values[lane] = Scalar{1} / values[lane];
  return values;
}

/// U times the guess, as the sum of two parts, of which either may be null.
template <class Scalar>
struct GuessProduct {
  /// Known already.
  const Scalar* sums = nullptr;
  /// Yet to be multiplied, by the first `steps` of each slice if there are any.
  const Scalar* vector = nullptr;
  const Index* steps = nullptr;

  template <class Stored>
  KOKKOS_FORCEINLINE_FUNCTION ItemValues<Scalar> of(const Slices<Scalar, Stored>& upper,
                                                    Index first) const {
    ItemValues<Scalar> above;
    if (sums != nullptr) above = ItemValues<Scalar>::load(sums + first);
    if (vector == nullptr) return above;
    const Index needed = steps != nullptr ? steps[first / tuning::slice_width] : no_index;
    const auto rest = upper.rows_from(first).times(vector, needed);
    for (int lane = 0; lane < rows_per_item; ++lane) above[lane] += rest[lane];
    return above;
  }
};

template <class Scalar>
GuessProduct<Scalar> product_of(const Scalar* guess, const SparseChange<Scalar>& change,
                                const Scalar* carried) {
  if (length(change.values) == 0) return {nullptr, guess};
  return {carried, change.values.data(), change.steps.data()};
}

/// The vectors of both sweeps.
template <class Scalar>
struct SweptVectors {
  const Scalar* rhs;
  Scalar* y;
  Scalar* x;
  /// For (b - L y) / D. Null for a zero guess, where that is y.
  Scalar* kept = nullptr;
  GuessProduct<Scalar> guess = {};
  /// For U x, unless it is null.
  Scalar* carried = nullptr;
  Real<Scalar> rhs_weight = 1;
};

/// Computes y.
template <class Scalar, class Stored, bool is_serial>
struct ForwardRows {
  WholeRows<Scalar, Stored> rows;
  SweptVectors<Scalar> vectors;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index first) const {
    auto b = ItemValues<Scalar>::load(vectors.rhs + first);
    const auto pivots = ItemValues<Scalar>::load(rows.diagonal + first);
    const auto above = vectors.guess.of(rows.upper, first);
    const auto lower_rows = rows.lower.rows_from(first);
    const auto scale = reciprocals(pivots);
    const auto below =
        is_serial && !lower_rows.is_wide
            ? serial_sums<Direction::forward>(
                  rows.lower, first, vectors.y,
                  [&](int lane, Scalar sum) {
                    return (b[lane] * vectors.rhs_weight - sum - above[lane]) * scale[lane];
                  })
            : lower_rows.template times<swept_source>(vectors.y);
    for (int lane = 0; lane < rows_per_item; ++lane) {
      b[lane] = b[lane] * vectors.rhs_weight - below[lane];
      store_swept(vectors.y + first + lane, (b[lane] - above[lane]) * scale[lane]);
    }
    if (vectors.kept == nullptr) return;
    for (int lane = 0; lane < rows_per_item; ++lane) {
      vectors.kept[first + lane] = b[lane] * scale[lane];
    }
  }
};

template <class Scalar, class Stored, bool is_serial>
struct BackwardRows {
  Slices<Scalar, Stored> upper;
  const Scalar* diagonal;
  const Scalar* kept;
  Scalar* x;
  Scalar* carried;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index first) const {
    const auto start = ItemValues<Scalar>::load(kept + first);
    const auto pivots = ItemValues<Scalar>::load(diagonal + first);
    const auto upper_rows = upper.rows_from(first);
    const auto scale = reciprocals(pivots);
    const auto above =
        is_serial && !upper_rows.is_wide
            ? serial_sums<Direction::backward>(
                  upper, first, x,
                  [&](int lane, Scalar sum) { return start[lane] - sum * scale[lane]; })
            : upper_rows.template times<swept_source>(x);
    for (int lane = 0; lane < rows_per_item; ++lane) {
      store_swept(x + first + lane, start[lane] - above[lane] * scale[lane]);
    }
    if (carried == nullptr) return;
    for (int lane = 0; lane < rows_per_item; ++lane) carried[first + lane] = above[lane];
  }
};

template <bool is_serial = false, class Scalar, class Stored>
void sweep_both_ways(const Execution& exec, const Ordering& ordering, const Array<Index>& schedule,
                     const WholeRows<Scalar, Stored>& rows, const SweptVectors<Scalar>& vectors) {
  if constexpr (!is_serial) {
    if (ordering.is_serial) return sweep_both_ways<true>(exec, ordering, schedule, rows, vectors);
  }
  using Bounds = SplitBounds<Stored>;
  auto* const counters = reinterpret_cast<SweepCounters*>(schedule.data());
  const Index teams = (length(schedule) - counter_words) / 2;
  const auto gates = [&](Index first) {
    return teams > 0 ? schedule.data() + counter_words + first : nullptr;
  };
  sweep<Direction::forward, Bounds>(exec, "polychrome::sweep::forward", ordering.group_starts,
                                    ForwardRows<Scalar, Stored, is_serial>{rows, vectors},
                                    Handover<Scalar>{counters, vectors.y, vectors.x, gates(0)});
  const Scalar* const kept = vectors.kept != nullptr ? vectors.kept : vectors.y;
  sweep<Direction::backward, Bounds>(
      exec, "polychrome::sweep::backward", ordering.group_starts,
      BackwardRows<Scalar, Stored, is_serial>{rows.upper, rows.diagonal, kept, vectors.x,
                                              vectors.carried},
      Handover<Scalar>{counters, vectors.x, vectors.y, gates(teams)});
}

/// Leaves U g in `kept`, and b in x.
template <class Scalar, class Stored>
void multiply_guess(const Execution& exec, Index positions, const WholeRows<Scalar, Stored>& rows,
                    const GuessProduct<Scalar>& guess, const Scalar* b, Scalar* kept, Scalar* x) {
  const auto upper = rows.upper;
  for_each_item<SplitBounds<Stored>>(
      exec, "polychrome::sweep::multiply_guess", 0, positions, KOKKOS_LAMBDA(Index first) {
        const auto rhs = ItemValues<Scalar>::load(b + first);
        const auto above = guess.of(upper, first);
        for (int lane = 0; lane < rows_per_item; ++lane) kept[first + lane] = above[lane];
        for (int lane = 0; lane < rows_per_item; ++lane) x[first + lane] = rhs[lane];
      });
}

template <class Scalar, class Stored>
void scatter_residual(const Execution& exec, const WholeRows<Scalar, Stored>& rows, const Scalar* b,
                      const Scalar* x, const Scalar* carried, const ConstArray<Index>& slices,
                      const Index* targets, Scalar* y) {
  const Index* const listed = slices.data();
  for_each_item<SplitBounds<Stored>>(
      exec, "polychrome::sweep::residual_to", 0, length(slices) * tuning::slice_width,
      KOKKOS_LAMBDA(Index i) {
        const Index first = row_in_slices(listed, i);
        const auto item_targets = ItemValues<Index>::load(targets + first);
        const auto rhs = ItemValues<Scalar>::load(b + first);
        const auto products = rows.times(first, x, carried);
        for (int lane = 0; lane < rows_per_item; ++lane) {
          if (item_targets[lane] != no_index) y[item_targets[lane]] = rhs[lane] - products[lane];
        }
      });
}

/// SymmetricSweep::schedule_. A gate is a row some levels ahead of the team's. A wide row takes
/// long, so where there are any, all teams start as early as they can.
Array<Index> make_schedule(const Execution& exec, const Ordering& ordering) {
  if (!ordering.is_chain || ordering.longest_row > ordering.wide_row) {
    return allocate_filled(exec, "polychrome::sweep::schedule", counter_words, 0);
  }
  const std::vector<Index>& starts = ordering.group_starts;
  const Index rows = starts.back();
  const auto groups = static_cast<Index>(starts.size()) - 1;
  std::vector<Index> schedule(counter_words);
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
      exec, "polychrome::sweep::prepare",
      tuning::on_gpu ? std::min(static_cast<Index>(positions), marked_lead) : 0,
      KOKKOS_LAMBDA(Index i) { mark_pending(forward_result + i); });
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
void SymmetricSweep<Scalar>::take_values() {
  if constexpr (!std::is_same_v<Scalar, Single<Scalar>>) {
    if (matrix_.settings.precision != Precision::single) return;
    unit_ = unit_for_rounding(exec_, matrix_);
    if (unit_ == 0) return;
    if (rounded_.extent(0) == 0) {
      rounded_ =
          allocate_values<Single<Scalar>>("polychrome::sweep::rounded", matrix_.values.extent(0),
                                          matrix_.compressible_memory != nullptr, rounded_memory_);
    }
    round_into(exec_, matrix_.values, unit_, rounded_.data());
  }
}

template <class Scalar>
template <class Work>
void SymmetricSweep<Scalar>::with_rows(const Work& work) const {
  if (unit_ != 0) {
    work(WholeRows<Scalar, Single<Scalar>>(matrix_, rounded_.data(),
                                           static_cast<Real<Scalar>>(unit_)));
  } else {
    work(WholeRows<Scalar>(matrix_, matrix_.values.data()));
  }
}

template <class Scalar>
void SymmetricSweep<Scalar>::from_zero(const ConstArray<Scalar>& b, const Array<Scalar>& x,
                                       Real<Scalar> weight, bool carries) const {
  SweptVectors<Scalar> vectors{b.data(), forward_result(x), x.data()};
  vectors.carried = carries ? vectors_.data() : nullptr;
  vectors.rhs_weight = weight;
  with_rows([&](const auto& rows) {
    sweep_both_ways(exec_, matrix_.ordering, schedule_, rows, vectors);
  });
}

template <class Scalar>
void SymmetricSweep<Scalar>::from_guess(const ConstArray<Scalar>& b,
                                        const ConstArray<Scalar>& guess, const Array<Scalar>& x,
                                        const SparseChange<Scalar>& change) const {
  Scalar* const kept = vectors_.data();
  const SweptVectors<Scalar> vectors{b.data(), forward_result(x), x.data(), kept,
                                     product_of(guess.data(), change, kept)};
  with_rows([&](const auto& rows) {
    sweep_both_ways(exec_, matrix_.ordering, schedule_, rows, vectors);
  });
}

template <class Scalar>
void SymmetricSweep<Scalar>::begin_from_guess(const ConstArray<Scalar>& b,
                                              const ConstArray<Scalar>& guess,
                                              const Array<Scalar>& x,
                                              const SparseChange<Scalar>& change) const {
  Scalar* const kept = vectors_.data();
  with_rows([&](const auto& rows) {
    multiply_guess(exec_, matrix_.positions(), rows, product_of(guess.data(), change, kept),
                   b.data(), kept, x.data());
  });
}

template <class Scalar>
void SymmetricSweep<Scalar>::end_from_guess(const Array<Scalar>& x) const {
  Scalar* const kept = vectors_.data();
  const SweptVectors<Scalar> vectors{x.data(), forward_result(x), x.data(), kept, {kept}};
  with_rows([&](const auto& rows) {
    sweep_both_ways(exec_, matrix_.ordering, schedule_, rows, vectors);
  });
}

template <class Scalar>
void SymmetricSweep<Scalar>::residual_to(const ConstArray<Scalar>& b, const ConstArray<Scalar>& x,
                                         bool was_carried, const ConstArray<Index>& slices,
                                         const ConstArray<Index>& targets,
                                         const Array<Scalar>& y) const {
  const Scalar* const carried = was_carried ? vectors_.data() : nullptr;
  with_rows([&](const auto& rows) {
    scatter_residual(exec_, rows, b.data(), x.data(), carried, slices, targets.data(), y.data());
  });
}

#define POLYCHROME_INSTANTIATE(Scalar) template class SymmetricSweep<Scalar>;
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
