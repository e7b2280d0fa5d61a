// One row of ILU0, for any layout of the matrix.
//
// Entry k of L brings a *pair* for each entry of row k of U. Which pairs fall on the row's pattern
// does not depend on any value, so a crew matches a batch of them at once, and only then waits for
// their values. On a GPU those are handed over through a copy of U (core/handoff.hpp).
#pragma once

#include <polychrome/core/handoff.hpp>
#include <polychrome/core/row_loops.hpp>
#include <polychrome/sparse/open_row.hpp>
#include <polychrome/sparse/row_table.hpp>

namespace polychrome {

#ifndef PAIR_BATCH
#define PAIR_BATCH 4
#endif
inline long knob(const char* n, long v) {
  const char* e = getenv(n);
  return e ? atol(e) : v;
}

/// About one member for each entry of a row of L.
inline int elimination_crew_size(Offset entries, Index rows) {
  return crew_size_for(entries * knob("FCREW", 8) / 4, rows);
}

/// Divides by a pivot. A zero one gives zero, which leaves its row out of the elimination.
template <class Scalar>
class Divisor {
 public:
  KOKKOS_FORCEINLINE_FUNCTION explicit Divisor(Scalar pivot)
      : pivot_(pivot), inverse_(pivot == Scalar{0} ? pivot : Scalar{1} / pivot) {}

  KOKKOS_FORCEINLINE_FUNCTION Scalar divide(Scalar value) const {
    if (!tuning::on_gpu) return pivot_ == Scalar{0} ? pivot_ : value / pivot_;
    // The correction makes an exact quotient exact, so that a singular matrix gets its zero pivot.
    const Scalar quotient = value * inverse_;
    return quotient + (value - quotient * pivot_) * inverse_;
  }

 private:
  Scalar pivot_;
  Scalar inverse_;
};

/// A Layout has:
/// - is_strided, and lower(row) and upper(row), which give such an EntryRun;
/// - diagonal(row), as given, and settle(row, pivot), which records a pivot and returns the one
///   for later rows to use;
/// - has_repeats, if a column may occur twice in a row, and scales_lower, if L is divided by D.
template <class Scalar, class Layout>
struct Elimination {
  using Run = EntryRun<Layout::is_strided>;
  using Stored = StoredRow<Scalar, Run>;

  Layout layout;
  const Index* columns;
  /// A, and the factors in the same places. They may be one array.
  const Scalar* given;
  Scalar* values;
  /// Where later rows read U, from the entry `first_handed` on. On a CPU that is `values`.
  Scalar* handed;
  Offset first_handed;
  /// By row. On a GPU, these and `handed` start as pending.
  Scalar* pivots;

  /// The crews of a warp call this in step, and no row of theirs needs another of them.
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index row, const Crew& crew) const {
    const bool is_idle = tuning::on_gpu && row == no_index;
    const Stored stored{columns, values, is_idle ? Run{} : layout.lower(row),
                        is_idle ? Run{} : layout.upper(row)};
    Scalar pivot = !is_idle && crew.leads() ? layout.diagonal(row) : Scalar{0};
#ifdef POLYCHROME_DEVICE_PASS
    // A row that does not fit has the whole warp.
    if (!Crew::warp().any(stored.size() > crew.size() * tuning::entries_per_member)) {
      const CachedRow<Scalar> cached(crew);
      crew.meet();
      for (Index k = crew.member(); k < stored.size(); k += crew.size()) {
        cached.column(k) = stored.column(k);
        cached.value(k) = given_value(stored, k);
      }
      eliminate(row, stored, cached, pivot, crew);
      finish<true>(row, stored, cached, pivot, crew);
      return;
    }
#endif
    for (Index k = crew.member(); given != values && k < stored.size(); k += crew.size())
      stored.value(k) = given_value(stored, k);
    if (!eliminate_by_table(row, stored, pivot)) eliminate(row, stored, stored, pivot, crew);
    finish<false>(row, stored, stored, pivot, crew);
  }

 private:
  /// Pairs that a member matches at once.
  static constexpr int batch = tuning::on_gpu ? PAIR_BATCH : 1;
  /// The targets of a pair, besides the row's entries off the diagonal.
  static constexpr Index no_target = -1;
  static constexpr Index diagonal_target = -2;

  /// The first of a column's repeats carries their sum.
  KOKKOS_FORCEINLINE_FUNCTION Scalar given_value(const Stored& stored, Index k) const {
    Scalar sum = given[stored.entry(k)];
    if constexpr (Layout::has_repeats) {
      const Index column = stored.column(k);
      if (k > 0 && stored.column(k - 1) == column) return Scalar{0};
      while (++k < stored.size() && stored.column(k) == column) sum += given[stored.entry(k)];
    }
    return sum;
  }

  static KOKKOS_FORCEINLINE_FUNCTION bool waits(Scalar value) {
    return tuning::on_gpu && is_pending(value);
  }
  static KOKKOS_FORCEINLINE_FUNCTION Scalar look(const Scalar* slot) {
    return tuning::on_gpu ? poll(slot) : *slot;
  }

  /// A row of U that is far longer than the `rest` of this row is searched, and not walked.
  static KOKKOS_FORCEINLINE_FUNCTION bool is_searched(const Run& other, Index rest) {
    return other.size / 4 > rest + 2;
  }

  KOKKOS_FORCEINLINE_FUNCTION bool eliminate_by_table([[maybe_unused]] Index row,
                                                      [[maybe_unused]] const Stored& stored,
                                                      [[maybe_unused]] Scalar& pivot) const {
#if !POLYCHROME_GPU
    thread_local RowTable<Scalar> of_thread;
    RowTable<Scalar>& table = of_thread;
    if (stored.lower.size == 0) return true;
    if (stored.size() > table.most_entries || !table.fill(row, &pivot, stored)) return false;
    for (Index k = 0; k < stored.lower.size; ++k) {
      const Offset entry = stored.lower.entry(k);
      const Run other = layout.upper(columns[entry]);
      if (is_searched(other, 2 * stored.size())) {
        subtract_rows(row, stored, stored, k, pivot, Crew(1));
      } else {
        table.subtract(Divisor<Scalar>(pivots[columns[entry]]).divide(values[entry]), other,
                       columns, values);
      }
    }
    return true;
#else
    return false;
#endif
  }

  /// Leaves a share of the pivot with each member. Short chunks and batches go first, so that the
  /// last are full of what the row waits for longest: its nearest neighbours.
  template <class Open>
  KOKKOS_FORCEINLINE_FUNCTION void eliminate(Index row, const Stored& stored, const Open& open,
                                             Scalar& pivot, const Crew& crew) const {
    const Index size = stored.lower.size;
    for (Index first = -(-size & (crew.size() - 1)); Crew::warp().any(first < size);
         first += crew.size()) {
      crew.meet();
      subtract_rows(row, stored, open, first, pivot, crew);
    }
  }

  /// Eliminates one entry of L for each member, from `first` on. The member *owns* its pairs.
  template <class Open>
  KOKKOS_FORCEINLINE_FUNCTION void subtract_rows(Index row, const Stored& stored, const Open& open,
                                                 Index first, Scalar& pivot,
                                                 const Crew& crew) const {
    const Crew warp = Crew::warp();
    const Index size = stored.size();
    const Index own = first + crew.member();
    const bool is_owner = own >= 0 && own < stored.lower.size;
    const Index earlier = is_owner ? open.column(own) : no_index;
    const Run other = is_owner ? layout.upper(earlier) : Run{};
    Scalar earlier_pivot = is_owner ? look(pivots + earlier) : Scalar{0};
    const bool searches = is_owner && is_searched(other, size - own);
    const bool any_searches = warp.any(searches);
    // Searched rows take this row's later entries, and then its diagonal.
    const Index own_pairs = searches ? size - own : other.size;
    const Index own_end = crew.running_sum(own_pairs);
    const Index pairs = crew.value_of(own_end, crew.size() - 1);

    const Index step = batch * crew.size();
    for (Index next = -(-pairs & (step - 1)); warp.any(next < pairs); next += step) {
      int owner[batch];
      Offset source[batch];
      Index column[batch];
      POLYCHROME_UNROLL
      for (int b = 0; b < batch; ++b) {
        const Index pair = next + b * crew.size() + crew.member();
        const bool exists = pair >= 0 && pair < pairs;
        owner[b] = 0;
        column[b] = no_index;
        source[b] = 0;
        if (!warp.any(exists)) continue;
        for (int half = crew.size() / 2; half > 0; half /= 2)
          owner[b] += crew.value_of(own_end, owner[b] + half - 1) <= pair ? half : 0;
        const Index k = pair - crew.value_of(own_end - own_pairs, owner[b]);
        Run run{crew.value_of(other.first, owner[b]), 0, 1};
        if constexpr (Layout::is_strided) run.stride = crew.value_of(other.stride, owner[b]);
        if (any_searches) run.size = crew.value_of(searches ? other.size : 0, owner[b]);
        if (!exists) continue;
        const Index found =
            run.size > 0 ? search(row, size, open, first + owner[b] + 1 + k, run) : k;
        if (found == no_index) continue;
        source[b] = run.entry(found);
        column[b] = columns[source[b]];
      }

      Index target[batch];
      bisect(size, [&](Index k) { return open.column(k); }, column, target);
      Scalar factor[batch];
      POLYCHROME_UNROLL
      for (int b = 0; b < batch; ++b) {
        if (column[b] == no_index || open.column(target[b]) != column[b])
          target[b] = column[b] == row && row != no_index ? +diagonal_target : +no_target;
        source[b] -= first_handed;
        factor[b] = target[b] != no_target ? look(handed + source[b]) : Scalar{0};
      }

      POLYCHROME_UNROLL
      for (int b = 0; b < batch; ++b) {
        const bool hits = target[b] != no_target;
        if (!warp.any(hits)) continue;
        Scalar owners_pivot = crew.value_of(earlier_pivot, owner[b]);
        while (warp.any(hits && (waits(factor[b]) || waits(owners_pivot)))) {
          if (waits(earlier_pivot)) earlier_pivot = poll(pivots + earlier);
          POLYCHROME_UNROLL
          for (int later = b; later < batch; ++later) {
            if (waits(factor[later])) factor[later] = poll(handed + source[later]);
          }
          owners_pivot = crew.value_of(earlier_pivot, owner[b]);
        }
        apply(open, first + owner[b], Divisor<Scalar>(hits ? owners_pivot : Scalar{1}), factor[b],
              target[b], pivot, crew);
      }
    }
  }

  /// The place in `other` of this row's entry k, or of its diagonal for k = size. Or no_index.
  template <class Open>
  KOKKOS_FORCEINLINE_FUNCTION Index search(Index row, Index size, const Open& open, Index k,
                                           const Run& other) const {
    const Index wanted[] = {k < size ? open.column(k) : row};
    if (Layout::has_repeats && k < size && open.column(k - 1) == wanted[0]) return no_index;
    Index found[1];
    bisect(other.size, [&](Index i) { return columns[other.entry(i)]; }, wanted, found);
    return columns[other.entry(found[0])] == wanted[0] ? found[0] : no_index;
  }

  /// Subtracts one pair for each member. Those of different entries of L go in order, since each
  /// may change the later ones.
  template <class Open>
  static KOKKOS_FORCEINLINE_FUNCTION void apply(const Open& open, Index lower_entry,
                                                const Divisor<Scalar>& divisor, Scalar factor,
                                                Index target, Scalar& pivot, const Crew& crew) {
    const auto change = [&] { return divisor.divide(open.value(lower_entry)) * factor; };
    // Repeats of a column hold zeros, and must not write beside the entry that carries its value.
    bool is_due = target >= 0 && (!Layout::has_repeats || factor != Scalar{0});
    while (Crew::warp().any(is_due)) {
      const int next = lowest_bit(crew.votes(is_due)) & (crew.size() - 1);
      if (crew.value_of(lower_entry, next) == lower_entry && is_due) {
        open.value(target) -= change();
        is_due = false;
      }
      crew.meet();
    }
    if (target == diagonal_target) pivot -= change();
  }

  /// What later rows wait for goes first.
  template <bool is_copy, class Open>
  KOKKOS_FORCEINLINE_FUNCTION void finish(Index row, const Stored& stored, const Open& open,
                                          Scalar pivot, const Crew& crew) const {
    const Index lower = stored.lower.size;
    crew.meet();
    for (Index k = crew.member(); tuning::on_gpu && k < stored.upper.size; k += crew.size())
      publish(handed + (stored.upper.entry(k) - first_handed),
              never_pending(open.value(lower + k)));
    pivot = crew.sum(pivot);
    if (crew.leads() && row != no_index)
      publish(pivots + row, never_pending(layout.settle(row, pivot)));

    for (Index k = crew.member(); k < (is_copy ? stored.size() : lower); k += crew.size()) {
      Scalar value = open.value(k);
      if (Layout::scales_lower && k < lower) {
        const Scalar* const slot = pivots + open.column(k);
        Scalar earlier_pivot = tuning::on_gpu ? peek(slot) : *slot;
        while (waits(earlier_pivot)) earlier_pivot = poll(slot);
        value = Divisor<Scalar>(earlier_pivot).divide(value);
      }
      if (is_copy || Layout::scales_lower) stored.value(k) = value;
    }
  }

  /// An entry that nothing changed is a copy of the input, which may hold any NaN.
  static KOKKOS_FORCEINLINE_FUNCTION Scalar never_pending(Scalar value) {
    return waits(value) ? value + value : value;
  }
};

}  // namespace polychrome
