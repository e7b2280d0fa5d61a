#include <limits>
#include <numeric>

#include <polychrome/comm/local_numbers.hpp>
#include <polychrome/comm/row_exchange.hpp>
#include <polychrome/linalg/assembly_plan.hpp>
#include <polychrome/linalg/coo_input.hpp>
#include <polychrome/parallel/sort.hpp>
#include <polychrome/primitives/coo.hpp>

namespace polychrome {
namespace {

using Indices = Array<GlobalIndex>;
constexpr const char* label = "polychrome::assembly::analyse";

RowPartition checked_partition(const Communicator& comm, Index rows, int base) {
  comm.all_or_none([&] { check_counts(rows, 0, base); });
  return {comm, rows};
}

void check_count(Offset contributions) {
  if (contributions < std::numeric_limits<Index>::max()) return;
  throw Error(message("A rank has ", contributions, " contributions; the limit is 2^31 - 2."));
}

/// The caller's indices counted from 0, with no_index for those that are skipped.
struct FromZero {
  IndexReader given;
  int base = 0;

  KOKKOS_FORCEINLINE_FUNCTION GlobalIndex operator()(Index k) const {
    const GlobalIndex index = given(k);
    return index < 0 ? no_index : index - base;
  }
};

/// `kind` is "row" or "column".
FromZero checked(const Execution& exec, const IndexArray& indices, GlobalIndex size, int base,
                 const char* kind) {
  check_count(indices.size());
  const IndexReader given = indices.reader();
  const Index stray = find_first(
      exec, label, static_cast<Index>(indices.size()), KOKKOS_LAMBDA(Index k) {
        const GlobalIndex index = given(k);
        return index >= 0 && (index < base || index - base >= size);
      });
  if (stray == no_index) return {given, base};
  throw Error(message("Contribution ", stray + base, " is in ", kind, " ",
                      read_index(exec, given, stray), ", but there are ", size, ", counted from ",
                      base, ". A negative index skips a contribution."));
}

/// From the sum, or no_index, of each contribution.
Terms terms_of(const Execution& exec, const Array<Index>& targets, Index sums) {
  const auto kept = indices_where(
      exec, label, length(targets), KOKKOS_LAMBDA(Index k) { return targets(k) != no_index; });
  const auto order = gather(exec, label, kept,
                            sorted_order<Index>(exec, gather(exec, label, targets, kept), sums));
  const auto ascending = gather(exec, label, targets, order);
  return {
      tabulate<Index>(
          exec, label, sums + 1, KOKKOS_LAMBDA(Index sum) { return count_below(ascending, sum); }),
      order};
}

/// The sums of `first`, and then those of `second`.
Terms joined(const Execution& exec, const Terms& first, const Terms& second) {
  const Index sums = length(first.offsets) - 1;
  const Index terms = length(first.contributions);
  return {tabulate<Index>(
              exec, label, sums + length(second.offsets),
              KOKKOS_LAMBDA(Index i) {
                return i < sums ? first.offsets(i) : terms + second.offsets(i - sums);
              }),
          concatenate<Index>(exec, label, first.contributions, second.contributions)};
}

/// A rank's contributions to a matrix.
struct Given {
  FromZero rows;
  FromZero columns;
  Index count = 0;
};

Indices indices_of(const Execution& exec, const FromZero& indices, const Array<Index>& chosen) {
  return tabulate<GlobalIndex>(
      exec, label, length(chosen), KOKKOS_LAMBDA(Index i) { return indices(chosen(i)); });
}

/// Some of the contributions. If they are all, there is no list.
struct Share {
  Index count = 0;
  Array<Index> list;

  KOKKOS_FORCEINLINE_FUNCTION Index operator()(Index i) const {
    return length(list) > 0 ? list(i) : i;
  }
};

/// The contributions that are not skipped, and are in this rank's rows; or else in others', by row.
Share share_of(const Execution& exec, const RowPartition& partition, const Given& given,
               bool is_own) {
  if (!is_own && partition.own_rows() == partition.global_rows()) return {};
  const GlobalIndex first = partition.first_row();
  const GlobalIndex end = first + partition.own_rows();
  const auto belongs = KOKKOS_LAMBDA(Index k) {
    const GlobalIndex row = given.rows(k);
    return row != no_index && (row >= first && row < end) == is_own && given.columns(k) != no_index;
  };
  if (is_own && sum_of<Index>(exec, label, given.count, belongs) == given.count)
    return {given.count, {}};
  const auto chosen = indices_where(exec, label, given.count, belongs);
  if (is_own) return {length(chosen), chosen};
  const auto rows = indices_of(exec, given.rows, chosen);
  const auto order = sorted_order<GlobalIndex>(exec, rows, partition.global_rows());
  return {length(chosen), gather(exec, label, chosen, order)};
}

/// The rows or the columns of all that falls in this rank's rows: its own contributions, and then
/// those that have arrived.
struct Received {
  FromZero given;
  Share own;
  Indices arrived;

  Index count() const { return own.count + length(arrived); }

  KOKKOS_FORCEINLINE_FUNCTION GlobalIndex operator()(Index i) const {
    return i < own.count ? given(own(i)) : arrived(i - own.count);
  }
};

/// Numbers this rank's columns, and the others that it meets, in 32 bits and in their global order.
struct ColumnNumbers {
  LocalNumbers local;
  GlobalIndex first_own;
  Index own_count;
  /// Ascending. The first `before` belong to earlier ranks.
  Indices others;
  Index before;

  KOKKOS_FORCEINLINE_FUNCTION Index of(GlobalIndex column) const {
    const Index number = local(column);
    if (number < own_count) return number + before;
    return number - own_count < before ? number - own_count : number;
  }

  KOKKOS_FORCEINLINE_FUNCTION GlobalIndex column(Index number) const {
    if (number < before) return others(number);
    return number - before < own_count ? first_own + number - before : others(number - own_count);
  }
};

ColumnNumbers number_columns(const Execution& exec, const RowPartition& partition,
                             const Received& columns) {
  const GlobalIndex first = partition.first_row();
  const Index own = partition.own_rows();
  const auto outside = indices_where(
      exec, label, own < partition.global_rows() ? columns.count() : 0,
      KOKKOS_LAMBDA(Index i) { return columns(i) < first || columns(i) >= first + own; });
  const Indices others = distinct_ascending(
      exec,
      tabulate<GlobalIndex>(
          exec, label, length(outside), KOKKOS_LAMBDA(Index i) { return columns(outside(i)); }));
  check_count(Offset{own} + length(others));
  const auto before = sum_of<Index>(
      exec, label, length(others), KOKKOS_LAMBDA(Index i) { return others(i) < first ? 1 : 0; });
  return {{exec, partition, others}, first, own, others, before};
}

/// The distinct entries of what a rank has received.
struct Merged {
  Array<Offset> offsets;
  Indices columns;
  /// For each entry, its places in what was received.
  Terms places;
};

Merged merge(const Execution& exec, const RowPartition& partition, const Received& given_rows,
             const Received& given_columns) {
  const Index count = given_rows.count();
  const GlobalIndex first = partition.first_row();
  const ColumnNumbers numbers = number_columns(exec, partition, given_columns);
  const auto rows = allocate<Index>(label, count);
  const auto columns = allocate<Index>(label, count);
  for_each(
      exec, label, count, KOKKOS_LAMBDA(Index i) {
        rows(i) = static_cast<Index>(given_rows(i) - first);
        columns(i) = numbers.of(given_columns(i));
      });
  const auto order = allocate<Index>(label, count);
  // It deals them out to their rows, and sorts each. Equal ones keep their order.
  primitives::sort_coo_pattern(
      exec, {numbers.own_count, numbers.own_count + length(numbers.others), rows, columns},
      primitives::Order::row_major, order);

  const auto starts = indices_where(
      exec, label, count + 1, KOKKOS_LAMBDA(Index i) {
        return i == 0 || i == count || columns(i) != columns(i - 1) || rows(i) != rows(i - 1);
      });
  const Index entries = length(starts) - 1;
  return {tabulate<Offset>(
              exec, label, partition.own_rows() + 1,
              KOKKOS_LAMBDA(Index row) {
                return partition_point(entries, [&](Index i) { return rows(starts(i)) < row; });
              }),
          tabulate<GlobalIndex>(
              exec, label, entries,
              KOKKOS_LAMBDA(Index i) { return numbers.column(columns(starts(i))); }),
          {starts, order}};
}

/// The entry of each arrival, counted over all ranks.
Indices entries_of_arrivals(const Execution& exec, const Terms& places, Index own_count,
                            GlobalIndex first_entry) {
  const Index count = length(places.contributions);
  const auto entries = allocate<GlobalIndex>(label, count - own_count);
  for_each(
      exec, label, count > own_count ? count : 0, KOKKOS_LAMBDA(Index i) {
        const Index arrival = places.contributions(i) - own_count;
        if (arrival >= 0) entries(arrival) = first_entry + count_below(places.offsets, i + 1) - 1;
      });
  return entries;
}

/// Turns places in a Share's list into contributions, in the same memory.
Terms renamed(const Execution& exec, const Terms& places, const Array<Index>& list) {
  if (length(list) == 0) return places;
  const auto terms = places.contributions;
  for_each(exec, label, length(terms), KOKKOS_LAMBDA(Index i) { terms(i) = list(terms(i)); });
  return places;
}

/// Without the places of arrivals, whose senders add them up.
Terms own_places(const Execution& exec, const Terms& places, Index own_count) {
  const auto all = places.contributions;
  if (length(all) == own_count) return places;
  const auto before = offsets_of<Index>(
      exec, label, length(all), KOKKOS_LAMBDA(Index i) { return all(i) < own_count ? 1 : 0; });
  const auto kept = allocate<Index>(label, own_count);
  for_each(
      exec, label, length(all), KOKKOS_LAMBDA(Index i) {
        if (all(i) < own_count) kept(before(i)) = all(i);
      });
  return {gather(exec, label, before, places.offsets), kept};
}

}  // namespace

VectorPlan plan_vector(const Execution& exec, const Communicator& comm, Index rows,
                       const IndexArray& indices, int base) {
  const RowPartition partition = checked_partition(comm, rows, base);
  Indices global;
  Indices others;
  comm.all_or_none([&] {
    const FromZero given = checked(exec, indices, partition.global_rows(), base, "row");
    global = tabulate<GlobalIndex>(exec, label, static_cast<Index>(indices.size()), given);
    others = LocalNumbers(exec, partition).unknown_among(exec, global);
  });
  VectorPlan plan{{exec, partition, plan_halo(exec, partition, others), length(global), {}}, {}};
  comm.all_or_none([&] {
    const Indices& slot_rows = plan.sums.halo.slot_rows;
    check_count(Offset{rows} + length(slot_rows));
    plan.targets = LocalNumbers(exec, partition, slot_rows).of_each(exec, global);
    global = {};
    plan.sums.terms = {exec, terms_of(exec, plan.targets, rows + length(slot_rows))};
    exec.fence();
  });
  return plan;
}

MatrixPlan plan_matrix(const Execution& exec, const Communicator& comm, Index rows,
                       const IndexArray& row_indices, const IndexArray& column_indices, int base) {
  const RowPartition partition = checked_partition(comm, rows, base);
  Given given;
  Share own;
  Array<Index> sent;
  Indices sent_rows;
  Indices sent_columns;
  std::vector<int> sent_counts;
  comm.all_or_none([&] {
    if (row_indices.size() != column_indices.size()) {
      throw Error(message("There are ", column_indices.size(), " column indices but ",
                          row_indices.size(), " row indices."));
    }
    given = {checked(exec, row_indices, partition.global_rows(), base, "row"),
             checked(exec, column_indices, partition.global_rows(), base, "column"),
             static_cast<Index>(row_indices.size())};
    own = share_of(exec, partition, given, true);
    sent = share_of(exec, partition, given, false).list;
    sent_rows = indices_of(exec, given.rows, sent);
    sent_columns = indices_of(exec, given.columns, sent);
    sent_counts = count_by_owner(exec, partition, sent_rows);
  });

  const std::vector<Neighbour> owners = neighbours_in(sent_counts);
  const std::vector<int> arrivals = comm.all_to_all(sent_counts);
  const std::vector<Neighbour> senders = neighbours_in(arrivals);
  comm.all_or_none(
      [&] { check_count(std::reduce(arrivals.begin(), arrivals.end(), Offset{own.count})); });
  const Indices arrived_rows = exchange_values<GlobalIndex>(exec, comm, owners, senders, sent_rows);
  const Indices arrived_columns =
      exchange_values<GlobalIndex>(exec, comm, owners, senders, sent_columns);
  Merged merged;
  comm.all_or_none([&] {
    merged = merge(exec, partition, {given.rows, own, arrived_rows},
                   {given.columns, own, arrived_columns});
  });

  // All ranks' entries, one after another, are the rows of a vector.
  const RowPartition entries(comm, length(merged.columns));
  Indices found;
  comm.all_or_none(
      [&] { found = entries_of_arrivals(exec, merged.places, own.count, entries.first_row()); });
  const Indices sent_entries = exchange_values<GlobalIndex>(exec, comm, senders, owners, found);
  SumPlan sums{exec, entries, plan_halo(exec, entries, sent_entries), given.count, {}};
  comm.all_or_none([&] {
    const Index slots = length(sums.halo.slot_rows);
    check_count(Offset{entries.own_rows()} + slots);
    Terms terms = renamed(exec, own_places(exec, merged.places, own.count), own.list);
    merged.places = {};
    own = {};
    if (slots > 0) {
      const Terms places = terms_of(exec, halo_slots(exec, sums.halo, sent_entries), slots);
      terms = joined(exec, terms, renamed(exec, places, sent));
    }
    sums.terms = {exec, terms};
    exec.fence();
  });
  const auto pattern = std::make_shared<Pattern>(exec, comm, merged.offsets, merged.columns,
                                                 std::nullopt, MatrixForm{});
  // Errors name rows as the caller does.
  pattern->base = base;
  return {sums, pattern};
}

}  // namespace polychrome
