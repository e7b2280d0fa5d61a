#include <limits>
#include <numeric>

#include <polychrome/comm/local_numbers.hpp>
#include <polychrome/comm/row_exchange.hpp>
#include <polychrome/linalg/assembly_plan.hpp>
#include <polychrome/linalg/coo_input.hpp>
#include <polychrome/parallel/sort.hpp>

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

/// Counted from 0, with no_index for those that are skipped. `kind` is "row" or "column".
Indices from_zero(const Execution& exec, const IndexArray& indices, GlobalIndex size, int base,
                  const char* kind) {
  check_count(indices.size());
  const IndexReader given = indices.reader();
  const auto shifted = allocate<GlobalIndex>(label, indices.size());
  const Index stray = find_first(
      exec, label, length(shifted), KOKKOS_LAMBDA(Index k) {
        const GlobalIndex index = given(k);
        shifted(k) = index < 0 ? no_index : index - base;
        return index >= 0 && (index < base || index - base >= size);
      });
  if (stray == no_index) return shifted;
  throw Error(message("Contribution ", stray + base, " is in ", kind, " ",
                      read_index(exec, given, stray), ", but there are ", size, ", counted from ",
                      base, ". A negative index skips a contribution."));
}

/// The offsets of `count` rows, from the ascending row of each entry.
Array<Offset> offsets_from(const Execution& exec, const ConstArray<Index>& ascending, Index count) {
  return tabulate<Offset>(
      exec, label, count + 1, KOKKOS_LAMBDA(Index row) { return count_below(ascending, row); });
}

/// Entries, with the contributions that they come from.
struct Share {
  Array<Index> contributions;
  Indices rows;
  Indices columns;
};

/// Those that are not skipped, and are in this rank's rows; or else in others', by row.
Share share_of(const Execution& exec, const RowPartition& partition, const Indices& rows,
               const Indices& columns, bool is_own) {
  const GlobalIndex first = partition.first_row();
  const GlobalIndex end = first + partition.own_rows();
  Array<Index> chosen = indices_where(
      exec, label, length(rows), KOKKOS_LAMBDA(Index k) {
        return rows(k) != no_index && columns(k) != no_index &&
               (rows(k) >= first && rows(k) < end) == is_own;
      });
  if (!is_own && length(chosen) > 0) {
    const auto order =
        sorted_order<GlobalIndex>(exec, gather(exec, label, rows, chosen), partition.global_rows());
    chosen = gather(exec, label, chosen, order);
  }
  return {chosen, gather(exec, label, rows, chosen), gather(exec, label, columns, chosen)};
}

/// The distinct ones of some entries, as CSR.
struct Merged {
  Array<Offset> offsets;
  Indices columns;
  /// The place among them of each entry that was given.
  Array<Index> places;
};

Merged merge(const Execution& exec, const RowPartition& partition, const Indices& rows,
             const Indices& columns) {
  const Index count = length(rows);
  const GlobalIndex first = partition.first_row();
  // The sort is stable, so sorting by column and then by row sorts by both.
  const auto by_column = sorted_order<GlobalIndex>(exec, columns, partition.global_rows());
  const auto own_rows = tabulate<Index>(
      exec, label, count,
      KOKKOS_LAMBDA(Index i) { return static_cast<Index>(rows(by_column(i)) - first); });
  const auto order =
      gather(exec, label, by_column, sorted_order<Index>(exec, own_rows, partition.own_rows()));
  const auto earlier_entries = offsets_of<Index>(
      exec, label, count, KOKKOS_LAMBDA(Index i) {
        const bool ends_run = i + 1 == count || rows(order(i + 1)) != rows(order(i)) ||
                              columns(order(i + 1)) != columns(order(i));
        return ends_run ? 1 : 0;
      });
  const Index entries = read_element(exec, earlier_entries, count);
  const auto entry_rows = allocate<Index>(label, entries);
  const auto entry_columns = allocate<GlobalIndex>(label, entries);
  const auto places = allocate<Index>(label, count);
  for_each(
      exec, label, count, KOKKOS_LAMBDA(Index i) {
        const Index entry = places(order(i)) = earlier_entries(i);
        if (earlier_entries(i + 1) == entry) return;
        entry_rows(entry) = static_cast<Index>(rows(order(i)) - first);
        entry_columns(entry) = columns(order(i));
      });
  return {offsets_from(exec, entry_rows, partition.own_rows()), entry_columns, places};
}

Indices plus(const Execution& exec, const Array<Index>& places, GlobalIndex first) {
  return tabulate<GlobalIndex>(
      exec, label, length(places), KOKKOS_LAMBDA(Index i) { return first + places(i); });
}

void scatter(const Execution& exec, const Indices& values, const Array<Index>& places,
             const Indices& into) {
  for_each(exec, label, length(places), KOKKOS_LAMBDA(Index i) { into(places(i)) = values(i); });
}

Graph terms_of(const Execution& exec, const Array<Index>& targets, Index sums) {
  const auto kept = indices_where(
      exec, label, length(targets), KOKKOS_LAMBDA(Index k) { return targets(k) != no_index; });
  const auto order = gather(exec, label, kept,
                            sorted_order<Index>(exec, gather(exec, label, targets, kept), sums));
  return {offsets_from(exec, gather(exec, label, targets, order), sums), order};
}

}  // namespace

SumPlan::SumPlan(const Execution& execution, const Communicator& comm, Index rows,
                 const IndexArray& indices, int base)
    : exec(execution), partition(checked_partition(comm, rows, base)) {
  Indices global;
  Indices others;
  comm.all_or_none([&] {
    global = from_zero(exec, indices, partition.global_rows(), base, "row");
    others = LocalNumbers(exec, partition).unknown_among(exec, global);
  });
  halo = plan_halo(exec, partition, others);
  comm.all_or_none([&] {
    check_count(Offset{rows} + length(halo.slot_rows));
    targets = LocalNumbers(exec, partition, halo.slot_rows).of_each(exec, global);
    terms = terms_of(exec, targets, rows + length(halo.slot_rows));
    exec.fence();
  });
}

EntryNumbers number_entries(const Execution& exec, const Communicator& comm, Index rows,
                            const IndexArray& row_indices, const IndexArray& column_indices,
                            int base) {
  const RowPartition partition = checked_partition(comm, rows, base);
  Share own;
  Share sent;
  std::vector<int> sent_counts;
  comm.all_or_none([&] {
    if (row_indices.size() != column_indices.size()) {
      throw Error(message("There are ", column_indices.size(), " column indices but ",
                          row_indices.size(), " row indices."));
    }
    const Indices all_rows = from_zero(exec, row_indices, partition.global_rows(), base, "row");
    const Indices columns =
        from_zero(exec, column_indices, partition.global_rows(), base, "column");
    own = share_of(exec, partition, all_rows, columns, true);
    sent = share_of(exec, partition, all_rows, columns, false);
    sent_counts = count_by_owner(exec, partition, sent.rows);
  });

  const std::vector<Neighbour> owners = neighbours_in(sent_counts);
  const std::vector<int> arrivals = comm.all_to_all(sent_counts);
  const std::vector<Neighbour> senders = neighbours_in(arrivals);
  const Index own_count = length(own.contributions);
  comm.all_or_none(
      [&] { check_count(std::reduce(arrivals.begin(), arrivals.end(), Offset{own_count})); });
  const Indices arrived_rows = exchange_values<GlobalIndex>(exec, comm, owners, senders, sent.rows);
  const Indices arrived_columns =
      exchange_values<GlobalIndex>(exec, comm, owners, senders, sent.columns);
  Merged merged;
  comm.all_or_none([&] {
    own.rows = concatenate<GlobalIndex>(exec, label, own.rows, arrived_rows);
    own.columns = concatenate<GlobalIndex>(exec, label, own.columns, arrived_columns);
    merged = merge(exec, partition, own.rows, own.columns);
    own.rows = own.columns = {};
  });

  const GlobalIndex first_entry = RowPartition(comm, length(merged.columns)).first_row();
  Indices found;
  Indices numbers;
  comm.all_or_none([&] {
    found = plus(exec, merged.places, first_entry);
    numbers = allocate_filled(exec, label, row_indices.size(), GlobalIndex{no_index});
    scatter(exec, found, own.contributions, numbers);
  });
  const Indices answers = exchange_values<GlobalIndex>(
      exec, comm, senders, owners, part(found, own_count, length(arrived_rows)));
  scatter(exec, answers, sent.contributions, numbers);
  const auto pattern = std::make_shared<Pattern>(exec, comm, merged.offsets, merged.columns,
                                                 std::nullopt, MatrixForm{});
  // Errors name rows as the caller does.
  pattern->base = base;
  return {pattern, numbers};
}

}  // namespace polychrome
