// Writes a system that is spread over ranks to files that `polychrome solve` reads.
#pragma once

#include <algorithm>
#include <filesystem>
#include <limits>

#include <polychrome/io/matrix_file.hpp>
#include <polychrome/linalg/host_copy.hpp>

namespace polychrome {

/// Collective. Rank 0 gathers and writes both, and only its paths count.
template <class Scalar>
void write_system_files(const Matrix<Scalar>& matrix, const ConstArray<Scalar>& b,
                        const std::filesystem::path& matrix_path,
                        const std::filesystem::path& rhs_path) {
  using Value = HostValue<Scalar>;
  const Communicator& comm = matrix.comm();
  const GlobalIndex rows = matrix.partition().global_rows();
  io::HostCoo<Value> entries;
  std::vector<Value> rhs;
  comm.all_or_none([&] {
    if (rows > std::numeric_limits<Index>::max()) {
      throw Error(message("The matrix has ", rows, " rows; a file's limit is 2^31 - 1."));
    }
    if (comm.rank() == 0) {
      io::format_for(matrix_path);
      if (weakly_canonical(absolute(matrix_path)) == weakly_canonical(absolute(rhs_path))) {
        throw Error(message("A and b would both be written to ", rhs_path.string(), "."));
      }
    }
    entries = host_entries(matrix, HostRows::whole);
    for (const Scalar& value : to_host(matrix.exec(), b)) rhs.push_back(to_host_value(value));
  });
  entries = gather_on_first(comm, std::move(entries));
  rhs = comm.gather(rhs);
  comm.all_or_none([&] {
    if (comm.rank() > 0) return;
    const auto size = static_cast<Index>(rows);
    io::write_matrix(io::to_csr(size, size, std::move(entries)), matrix_path);
    io::write_vector(std::move(rhs), rhs_path);
  });
}

}  // namespace polychrome
