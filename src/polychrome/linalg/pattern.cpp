#include <algorithm>
#include <limits>

#include <polychrome/backend/call_scope.hpp>
#include <polychrome/linalg/pattern.hpp>
#include <polychrome/parallel/loops.hpp>
#include <polychrome/primitives/wait.hpp>
#include <polychrome/sparse/entry_loops.hpp>

namespace polychrome {
namespace {

constexpr Offset index_limit = std::numeric_limits<Index>::max();

struct ColumnRange {
  GlobalIndex begin = 0;
  GlobalIndex end = 0;

  KOKKOS_INLINE_FUNCTION bool contains(GlobalIndex column) const {
    return column >= begin && column < end;
  }
};

ColumnRange own_range(const RowPartition& partition, int base) {
  return {partition.first_row() + base, partition.first_row() + partition.own_rows() + base};
}

RowPartition checked_partition(const Communicator& comm, Offset count, const char* what) {
  comm.all_or_none([&] {
    if (count < 0 || count >= index_limit - 1) {
      throw Error(message("A rank can own from 0 to 2^31 - 3 ", what, ", not ", count, "."));
    }
  });
  return {comm, static_cast<Index>(count)};
}

Offset rows_in(const IndexArray& offsets) {
  return std::max<Offset>(offsets.size() - 1, 0);
}

/// Names the rows of a block as the caller does.
struct RowNames {
  GlobalIndex first;
  /// The own row of each of the block's rows, if they are not all there.
  ConstArray<Index> listed = {};

  GlobalIndex of_row(const Execution& exec, Index row) const {
    return first + (length(listed) > 0 ? read_element(exec, listed, row) : row);
  }

  GlobalIndex of_entry(const Execution& exec, const ConstArray<Offset>& offsets,
                       Offset entry) const {
    return of_row(exec, find_first(
                            exec, "polychrome::pattern::find_row", length(offsets) - 1,
                            KOKKOS_LAMBDA(Index row) { return offsets(row + 1) > entry; }));
  }
};

Error bad_value(GlobalIndex row) {
  return Error(message("Row ", row, " has a value that is not finite (NaN or infinity)."));
}

/// One pass over the offsets and then the entries, which checks them and writes those that cannot
/// be used as they are. A step yields 0, `is_external` or, for a fault, is_external + steps - step.
/// So the maximum names the first fault.
struct Inspection {
  static constexpr Offset is_external = 1;

  IndexReader offsets;
  IndexReader columns;
  int base;
  ColumnRange allowed;
  ColumnRange own;
  bool allows_own = true;
  bool has_values = false;
  ValueReader values = {};
  const Offset* value_order = nullptr;
  Offset* new_offsets = nullptr;
  Index* new_columns = nullptr;

  KOKKOS_INLINE_FUNCTION Offset operator()(Offset step) const {
    const Offset offset_count = offsets.size();
    const Offset entries = columns.size();
    const Offset fault = is_external + offset_count + entries - step;
    if (step < offset_count) {
      const Offset offset = offsets(step);
      const bool is_good = (step == 0 ? offset == base : offset >= offsets(step - 1)) &&
                           (step + 1 < offset_count || offset == entries + base);
      if (!is_good) return fault;
      if (new_offsets != nullptr) new_offsets[step] = offset - base;
      return 0;
    }
    const Offset entry = step - offset_count;
    const GlobalIndex column = columns(entry);
    const bool is_own = own.contains(column);
    if (new_columns != nullptr) {
      new_columns[entry] = is_own ? static_cast<Index>(column - own.begin) : no_index;
    }
    if (!allowed.contains(column) || (is_own && !allows_own)) return fault;
    if (has_values && !is_finite(values(value_order != nullptr ? value_order[entry] : entry))) {
      return fault;
    }
    return is_own ? 0 : is_external;
  }
};

/// Throws for the first fault, or else tells whether any column is another rank's.
/// `final_offsets` are those from zero that the matrix will use.
bool inspect(const Execution& exec, const Inspection& pass, const ConstArray<Offset>& final_offsets,
             const RowNames& names) {
  const auto wrong_span = [&](Offset first, Offset last) {
    return Error(message("The row offsets run from ", first, " to ", last, ", not from ", pass.base,
                         " to ", pass.columns.size() + pass.base,
                         ", as the number of entries asks."));
  };
  if (pass.offsets.size() == 0 && pass.columns.size() > 0) throw wrong_span(pass.base, pass.base);
  const Offset steps = pass.offsets.size() + pass.columns.size();
  const Offset worst = max_of(exec, "polychrome::pattern::inspect", steps, Offset{0}, pass);
  if (worst <= Inspection::is_external) return worst == Inspection::is_external;

  const Offset step = Inspection::is_external + steps - worst;
  if (step < pass.offsets.size()) {
    const auto offset = [&](Offset i) { return read_index(exec, pass.offsets, i); };
    if (step > 0 && offset(step) < offset(step - 1)) {
      throw decreasing_offsets(names.of_row(exec, static_cast<Index>(step - 1)));
    }
    throw wrong_span(offset(0), offset(pass.offsets.size() - 1));
  }
  const Offset entry = step - pass.offsets.size();
  const GlobalIndex row = names.of_entry(exec, final_offsets, entry);
  const GlobalIndex column = read_index(exec, pass.columns, entry);
  if (!pass.allowed.contains(column)) {
    throw Error(message("Row ", row, " has column ", column,
                        pass.allowed.end == pass.allowed.begin
                            ? ", but the matrix has no columns."
                            : message(", which is not in ", pass.allowed.begin, " to ",
                                      pass.allowed.end - 1, ".")));
  }
  if (pass.has_values) throw bad_value(row);
  throw Error(message("Row ", row, " has column ", column, ", which is not external."));
}

Inspection inspection_of(const IndexArray& offsets, const IndexArray& columns, int base,
                         GlobalIndex all_columns, ColumnRange own) {
  return {offsets.reader(), columns.reader(), base, {base, all_columns + base}, own};
}

void check_external_count(Offset count) {
  if (count >= index_limit) {
    throw Error(
        message("A rank has ", count, " entries in other ranks' columns; the limit is 2^31 - 2."));
  }
}

void check_external_rows(const Execution& exec, const ConstArray<Index>& rows, Offset expected,
                         Index own_rows) {
  const Index bad = find_first(
      exec, "polychrome::pattern::check_external_rows", length(rows), KOKKOS_LAMBDA(Index i) {
        return rows(i) <= (i == 0 ? no_index : rows(i - 1)) || rows(i) >= own_rows;
      });
  if (length(rows) != expected || bad != no_index) {
    throw Error(message("The external block must list ", expected, " ascending rows below ",
                        own_rows, "."));
  }
}

/// The entries whose column is no_index, ascending.
Array<Offset> marked_entries(const Execution& exec, const ConstArray<Index>& columns) {
  const auto marked = indices_where<Offset>(
      exec, "polychrome::pattern::external_sources", static_cast<Offset>(columns.extent(0)),
      KOKKOS_LAMBDA(Offset k) { return columns(k) == no_index; });
  check_external_count(static_cast<Offset>(marked.extent(0)));
  return marked;
}

ExternalPattern gather_external(const Pattern& pattern, const IndexReader& columns) {
  const auto offsets = pattern.own.offsets;
  const auto sources = pattern.external_sources;
  const int base = pattern.base;
  const auto rows = tabulate<Index>(
      pattern.exec, "polychrome::pattern::source_rows", length(sources),
      KOKKOS_LAMBDA(Index i) { return row_of_entry(offsets, sources(i)); });
  const auto global_columns = tabulate<GlobalIndex>(
      pattern.exec, "polychrome::pattern::external_columns", length(sources),
      KOKKOS_LAMBDA(Index i) { return columns(sources(i)) - base; });
  return group_external(pattern.exec, rows, global_columns);
}

void connect(Pattern& pattern, const ExternalPattern& block) {
  pattern.halo = plan_halo(pattern.exec, pattern.column_partition, block.columns);
  pattern.external_rows = block.rows;
  pattern.external.offsets = block.offsets;
  pattern.partition.comm().all_or_none([&] {
    if (length(block.columns) == 0) return;
    pattern.external.columns = halo_slots(pattern.exec, pattern.halo, block.columns);
  });
}

}  // namespace

std::int64_t read_index(const Execution& exec, const IndexReader& indices, Offset at) {
  const auto one = tabulate<std::int64_t>(
      exec, "polychrome::pattern::read_index", 1, KOKKOS_LAMBDA(Index) { return indices(at); });
  return read_element(exec, one, 0);
}

void check_value_count(Offset entries, const ValueReader& values) {
  if (values.size() != entries) {
    throw Error(message("There are ", entries, " columns but ", values.size(), " values."));
  }
}

void check_base(int base) {
  if (base != 0 && base != 1) throw Error(message("The base must be 0 or 1, not ", base, "."));
}

Error decreasing_offsets(GlobalIndex row) {
  return Error(message("The row offsets decrease after row ", row, "."));
}

ExternalPattern group_external(const Execution& exec, const ConstArray<Index>& rows,
                               const ConstArray<GlobalIndex>& columns) {
  const auto starts = indices_where(
      exec, "polychrome::pattern::external_starts", length(rows),
      KOKKOS_LAMBDA(Index i) { return i == 0 || rows(i) != rows(i - 1); });
  const auto offsets = tabulate<Offset>(
      exec, "polychrome::pattern::external_offsets", length(starts) + 1,
      KOKKOS_LAMBDA(Index i) { return i < length(starts) ? starts(i) : length(rows); });
  return {gather(exec, "polychrome::pattern::external_rows", rows, starts), offsets, columns};
}

Pattern::Pattern(const Execution& execution, const Communicator& comm,
                 const IndexArray& row_offsets, const IndexArray& global_columns,
                 const std::optional<ValueReader>& values, const MatrixForm& form,
                 const ConstArray<Offset>& order)
    : exec(execution),
      partition(checked_partition(comm, rows_in(row_offsets), "rows")),
      column_partition(
          checked_partition(comm, form.own_columns.value_or(partition.own_rows()), "columns")),
      base(form.base),
      value_order(order) {
  ExternalPattern external_block;
  std::optional<CallScope> scope;
  comm.all_or_none([&] {
    scope.emplace(exec);
    primitives::check_queued(exec);
    check_base(base);
    if (values) check_value_count(global_columns.size(), *values);
    Inspection pass =
        inspection_of(row_offsets, global_columns, base, column_partition.global_rows(),
                      own_range(column_partition, base));
    pass.has_values = values.has_value();
    pass.values = values.value_or(ValueReader());
    if (order.extent(0) > 0) pass.value_order = order.data();

    if (base == 0 && pass.offsets.is_wide()) {
      given_offsets = row_offsets;
      own.offsets = row_offsets.borrow<Offset>();
    } else {
      const auto offsets = allocate<Offset>("polychrome::matrix::offsets", row_offsets.size());
      pass.new_offsets = offsets.data();
      own.offsets = offsets;
    }
    if (base == 0 && !pass.columns.is_wide() &&
        column_partition.own_rows() == column_partition.global_rows()) {
      given_columns = global_columns;
      own.columns = global_columns.borrow<Index>();
    } else {
      const auto columns = allocate<Index>("polychrome::matrix::columns", global_columns.size());
      pass.new_columns = columns.data();
      own.columns = columns;
    }
    if (inspect(exec, pass, own.offsets, {partition.first_row() + base})) {
      external_sources = marked_entries(exec, own.columns);
      external_block = gather_external(*this, pass.columns);
    }
  });
  connect(*this, external_block);
}

Pattern::Pattern(const Execution& execution, const Communicator& comm, const Graph& own_block,
                 const ExternalPattern& external_block, Index own_columns)
    : exec(execution),
      partition(checked_partition(comm, rows_in(own_block.offsets), "rows")),
      column_partition(checked_partition(comm, own_columns, "columns")),
      own(own_block) {
  std::optional<CallScope> scope;
  comm.all_or_none([&] {
    scope.emplace(exec);
    primitives::check_queued(exec);
    inspect(exec, inspection_of(own.offsets, own.columns, 0, own_columns, {0, own_columns}),
            own.offsets, {partition.first_row()});
    const auto& [rows, offsets, columns] = external_block;
    check_external_count(static_cast<Offset>(columns.extent(0)));
    check_external_rows(exec, rows, rows_in(offsets), partition.own_rows());
    Inspection pass = inspection_of(offsets, columns, 0, column_partition.global_rows(),
                                    own_range(column_partition, 0));
    pass.allows_own = false;
    inspect(exec, pass, offsets, {partition.first_row(), rows});
  });
  connect(*this, external_block);
}

Offset Pattern::entries() const {
  return static_cast<Offset>(own.columns.extent(0) + external.columns.extent(0) -
                             external_sources.extent(0));
}

void Pattern::check_values(const ValueReader& values) const {
  const CallScope scope(exec);
  primitives::check_queued(exec);
  if (values.size() != entries()) {
    throw Error(message("The matrix has ", entries(), " entries, but there are ", values.size(),
                        " values."));
  }
  Offset bad = find_first(
      exec, "polychrome::pattern::check_values", entries(),
      KOKKOS_LAMBDA(Offset k) { return !is_finite(values(k)); });
  if (bad == no_index) return;
  if (const auto order = value_order; order.extent(0) > 0) {
    bad = find_first(
        exec, "polychrome::pattern::find_value", entries(),
        KOKKOS_LAMBDA(Offset k) { return order(k) == bad; });
  }
  const GlobalIndex first = partition.first_row() + base;
  const auto own_entries = static_cast<Offset>(own.columns.extent(0));
  if (bad < own_entries) throw bad_value(RowNames{first}.of_entry(exec, own.offsets, bad));
  throw bad_value(
      RowNames{first, external_rows}.of_entry(exec, external.offsets, bad - own_entries));
}

}  // namespace polychrome
