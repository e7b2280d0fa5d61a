#include <polychrome/backend/call_scope.hpp>
#include <polychrome/linalg/coo_input.hpp>
#include <polychrome/linalg/host_input.hpp>
#include <polychrome/linalg/pattern.hpp>
#include <polychrome/linalg/transfer.hpp>

namespace polychrome {
namespace {

void check_pointer(const void* data, Offset count, const char* name) {
  if (data == nullptr && count > 0) throw Error(message("The array of ", name, " is null."));
}

template <class T>
ConstArray<T> checked_upload(const Execution& exec, const char* name, const T* data, Offset count) {
  check_pointer(data, count, name);
  return upload(exec, message("polychrome::matrix::", name).c_str(), data, count);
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

}  // namespace

template <class Scalar, class Integer>
Matrix<Scalar> matrix_from_host(const Communicator& comm,
                                const HostCsrArrays<Scalar, Integer>& arrays,
                                const Execution& exec) {
  const GlobalIndex first_row = checked_first_row(comm, arrays.rows, arrays.base);
  IndexArray offsets;
  IndexArray columns;
  ConstArray<Scalar> values;
  comm.all_or_none([&] {
    const CallScope scope(exec);
    const Offset entries = count_entries(arrays.row_offsets, arrays.rows, arrays.base, first_row);
    if (arrays.rows == 0) return;
    offsets = checked_upload(exec, "offsets", arrays.row_offsets, Offset{arrays.rows} + 1);
    columns = checked_upload(exec, "columns", arrays.columns, entries);
    values = checked_upload(exec, "values", arrays.values, entries);
  });
  return {comm, offsets, columns, values, exec, {arrays.base, arrays.own_columns}};
}

template <class Scalar, class Integer>
Matrix<Scalar> matrix_from_host(const Communicator& comm,
                                const HostCooArrays<Scalar, Integer>& arrays,
                                const Execution& exec) {
  IndexArray row_indices;
  IndexArray columns;
  ConstArray<Scalar> values;
  comm.all_or_none([&] {
    const CallScope scope(exec);
    check_counts(arrays.rows, arrays.entries, arrays.base);
    row_indices = checked_upload(exec, "rows", arrays.row_indices, arrays.entries);
    columns = checked_upload(exec, "columns", arrays.columns, arrays.entries);
    values = checked_upload(exec, "values", arrays.values, arrays.entries);
  });
  return matrix_from_coo<Scalar>(comm, arrays.rows, row_indices, columns, values, exec,
                                 {arrays.base, arrays.own_columns});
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
