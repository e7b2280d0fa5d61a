#include <numeric>

#include <polychrome/linalg/host_input.hpp>

namespace polychrome {
namespace {

void check_counts(Index rows, Offset entries, int base) {
  check_base(base);
  if (rows < 0) throw Error(message("The number of rows is negative: ", rows, "."));
  if (entries < 0) throw Error(message("The number of entries is negative: ", entries, "."));
}

void check_pointer(const void* data, Offset count, const char* name) {
  if (data == nullptr && count > 0) throw Error(message("The array of ", name, " is null."));
}

/// The caller may free `data` as soon as this returns.
template <class T>
Array<const T> upload(const Execution& exec, const char* name, const T* data, Offset count) {
  check_pointer(data, count, name);
  const auto array = allocate<T>(message("polychrome::matrix::", name).c_str(), count);
  Kokkos::deep_copy(exec, array, HostSpan<const T>(data, count));
  exec.fence();
  return array;
}

/// The last offset says how much of the other arrays to read, so it must be sound first.
template <class Integer>
Offset count_entries(const Integer* offsets, Index rows, int base, GlobalIndex first_row) {
  if (rows == 0) return 0;
  check_pointer(offsets, rows, "offsets");
  if (offsets[0] != base) {
    throw Error(message("The row offsets start at ", offsets[0], ", not at the base, ", base, "."));
  }
  for (Index row = 0; row < rows; ++row) {
    if (offsets[row + 1] < offsets[row]) throw decreasing_offsets(first_row + row + base);
  }
  return Offset{offsets[rows]} - base;
}

/// Collective.
GlobalIndex first_row_of(const Communicator& comm, Index rows, Offset entries, int base) {
  comm.all_or_none([&] { check_counts(rows, entries, base); });
  return RowPartition(comm, rows).first_row();
}

struct GroupedEntries {
  IndexArray offsets;
  IndexArray columns;
  /// Empty if the rows came in order.
  ConstArray<Offset> order;
};

/// Groups entries by row, and keeps the order within each.
template <class Integer>
GroupedEntries group_by_row(const Execution& exec, Index rows, Offset entries,
                            const Integer* row_indices, const Integer* columns, int base,
                            GlobalIndex first_row) {
  check_pointer(row_indices, entries, "rows");
  check_pointer(columns, entries, "columns");
  const GlobalIndex first = first_row + base;
  std::vector<Offset> offsets(Offset{rows} + 1);
  offsets[0] = base;
  bool is_in_order = true;
  for (Offset k = 0; k < entries; ++k) {
    const GlobalIndex row = row_indices[k];
    if (row < first || row >= first + rows) {
      throw Error(message("Entry ", k + base, " is in row ", row, ", but this rank owns ",
                          rows == 0 ? "no rows" : message("rows ", first, " to ", first + rows - 1),
                          "."));
    }
    ++offsets[row - first + 1];
    is_in_order = is_in_order && (k == 0 || row_indices[k - 1] <= row);
  }
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  const auto device_offsets = upload(exec, "offsets", offsets.data(), Offset{rows} + 1);
  if (is_in_order) return {device_offsets, upload(exec, "columns", columns, entries), {}};

  std::vector<Offset> order(entries);
  std::vector<Integer> grouped(entries);
  for (Offset k = 0; k < entries; ++k) {
    const Offset place = offsets[row_indices[k] - first]++ - base;
    order[place] = k;
    grouped[place] = columns[k];
  }
  return {device_offsets, upload(exec, "columns", grouped.data(), entries),
          upload(exec, "value_order", order.data(), entries)};
}

}  // namespace

template <class Scalar, class Integer>
Matrix<Scalar> matrix_from_host(const Communicator& comm,
                                const HostCsrArrays<Scalar, Integer>& arrays,
                                const Execution& exec) {
  const GlobalIndex first_row = first_row_of(comm, arrays.rows, 0, arrays.base);
  IndexArray offsets;
  IndexArray columns;
  ConstArray<Scalar> values;
  comm.all_or_none([&] {
    const Offset entries = count_entries(arrays.row_offsets, arrays.rows, arrays.base, first_row);
    if (arrays.rows == 0) return;
    offsets = upload(exec, "offsets", arrays.row_offsets, Offset{arrays.rows} + 1);
    columns = upload(exec, "columns", arrays.columns, entries);
    values = upload(exec, "values", arrays.values, entries);
  });
  return {comm, offsets, columns, values, exec, {arrays.base, arrays.own_columns}};
}

template <class Scalar, class Integer>
Matrix<Scalar> matrix_from_host(const Communicator& comm,
                                const HostCooArrays<Scalar, Integer>& arrays,
                                const Execution& exec) {
  const GlobalIndex first_row = first_row_of(comm, arrays.rows, arrays.entries, arrays.base);
  GroupedEntries grouped;
  ConstArray<Scalar> values;
  comm.all_or_none([&] {
    grouped = group_by_row(exec, arrays.rows, arrays.entries, arrays.row_indices, arrays.columns,
                           arrays.base, first_row);
    values = upload(exec, "values", arrays.values, arrays.entries);
  });
  return {
      std::make_shared<Pattern>(exec, comm, grouped.offsets, grouped.columns, ValueReader(values),
                                MatrixForm{arrays.base, arrays.own_columns}, grouped.order),
      values};
}

#define POLYCHROME_INSTANTIATE_FOR(Scalar, Integer)                                  \
  template Matrix<Scalar> matrix_from_host(                                          \
      const Communicator&, const HostCsrArrays<Scalar, Integer>&, const Execution&); \
  template Matrix<Scalar> matrix_from_host(                                          \
      const Communicator&, const HostCooArrays<Scalar, Integer>&, const Execution&);
#define POLYCHROME_INSTANTIATE(Scalar) \
  POLYCHROME_INSTANTIATE_FOR(Scalar, std::int32_t) POLYCHROME_INSTANTIATE_FOR(Scalar, std::int64_t)
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
