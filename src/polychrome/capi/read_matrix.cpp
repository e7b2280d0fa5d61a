// A matrix from a file: the first rank reads it, and deals out equal runs of rows.
#include <algorithm>
#include <complex>

#include <polychrome/capi/arguments.hpp>
#include <polychrome/capi/objects.hpp>
#include <polychrome/io/matrix_file.hpp>

namespace polychrome::capi {
namespace {

/// The first of `count` things that goes to `rank`.
Offset share_start(const Communicator& comm, Offset count, int rank) {
  return count * rank / comm.size();
}

Offset own_share(const Communicator& comm, Offset count) {
  return share_start(comm, count, comm.rank() + 1) - share_start(comm, count, comm.rank());
}

/// Collective. This rank's `count` of the first rank's values, which are used up.
template <class T>
std::vector<T> deal(const Communicator& comm, std::vector<T> all, Offset count) {
  if (comm.size() == 1) return all;
  return comm.scatter(all, count);
}

/// `whole` is empty on all ranks but the first.
template <class Value, class FileValue>
std::shared_ptr<AnyMatrix> spread(const SharedContext& context, polychrome_type type,
                                  io::HostCsr<FileValue> whole) {
  const Communicator& comm = context->comm();
  const Offset rows = own_share(comm, comm.broadcast(whole.rows));
  const Offset columns = own_share(comm, comm.broadcast(whole.column_count));

  whole.offsets.erase(whole.offsets.begin());
  auto offsets = deal(comm, std::move(whole.offsets), rows);
  Offset first_entry = 0;
  const auto ends = comm.all_gather(offsets.empty() ? Offset{0} : offsets.back());
  for (int rank = 0; rank < comm.rank(); ++rank) first_entry = std::max(first_entry, ends[rank]);
  const Offset entries = offsets.empty() ? 0 : offsets.back() - first_entry;
  auto indices = deal(comm, std::move(whole.columns), entries);
  auto file_values = deal(comm, std::move(whole.values), entries);

  // Files count from 1, and so should the errors that name a row.
  std::vector<Value> values;
  together(comm, [&] {
    offsets.insert(offsets.begin(), first_entry);
    for (Offset& offset : offsets) offset += 1 - first_entry;
    for (Index& column : indices) ++column;
    if constexpr (std::is_same_v<Value, FileValue>) {
      values = std::move(file_values);
    } else {
      values = std::vector<Value>(file_values.begin(), file_values.end());
    }
  });
  return make_matrix(context, {Format::csr, rows, columns, 1,
                               polychrome_host_array(POLYCHROME_INT64, rows + 1, offsets.data()),
                               polychrome_host_array(POLYCHROME_INT32, entries, indices.data()),
                               polychrome_host_array(type, entries, values.data())});
}

template <class FileValue>
std::shared_ptr<AnyMatrix> spread_as(const SharedContext& context, polychrome_type type,
                                     io::HostMatrix& file) {
  if (context->comm().rank() > 0) file = io::HostCsr<FileValue>();
  auto& whole = std::get<io::HostCsr<FileValue>>(file);
  if constexpr (std::is_same_v<FileValue, double>) {
    if (type == POLYCHROME_FLOAT) return spread<float>(context, type, std::move(whole));
    if (type == POLYCHROME_DOUBLE) return spread<double>(context, type, std::move(whole));
  }
  if (type == POLYCHROME_COMPLEX_FLOAT) {
    return spread<std::complex<float>>(context, type, std::move(whole));
  }
  return spread<std::complex<double>>(context, type, std::move(whole));
}

}  // namespace

std::shared_ptr<AnyMatrix> read_matrix(const SharedContext& context, const char* path,
                                       polychrome_type type) {
  const Communicator& comm = context->comm();
  io::HostMatrix file;
  const auto is_real = [&] { return std::holds_alternative<io::HostCsr<double>>(file); };
  together(comm, [&] {
    if (comm.rank() == 0) blame(POLYCHROME_BAD_FILE, [&] { file = io::read_matrix(path); });
    if (is_real() || is_complex_type(type)) return;
    throw Refusal(POLYCHROME_TYPE_MISMATCH, path, " holds complex values, which ", name_of(type),
                  " cannot.");
  });
  if (comm.broadcast(is_real())) return spread_as<double>(context, type, file);
  return spread_as<io::Complex>(context, type, file);
}

}  // namespace polychrome::capi
