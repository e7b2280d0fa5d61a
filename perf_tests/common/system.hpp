// A matrix as an application holds it, from a model or a file.
#pragma once

#include <algorithm>
#include <filesystem>
#include <limits>

#include <polychrome/gallery/models.hpp>
#include <polychrome/io/matrix_file.hpp>
#include <polychrome/io/profile.hpp>
#include <polychrome/parallel/loops.hpp>

#include "settings.hpp"

namespace polychrome::bench {

inline constexpr Offset most_entries = std::numeric_limits<Index>::max() - 1;

template <class T>
Array<Index> narrowed(const Execution& exec, const ConstArray<T>& wide) {
  return tabulate<Index>(
      exec, "bench::narrowed", length(wide),
      KOKKOS_LAMBDA(Index i) { return static_cast<Index>(wide(i)); });
}

/// This rank's rows, with global columns.
struct System {
  Execution exec;
  RowPartition partition;
  Csr<double> csr;
  ConstArray<Index> narrow_offsets;
  bool is_symmetric;
  bool has_symmetric_pattern;
  /// For the peers. Ours finds it in the pattern.
  int block_size = 1;

  const Communicator& comm() const { return partition.comm(); }

  /// From the same arrays that the peers get.
  Matrix<double> matrix() const { return {comm(), narrow_offsets, csr.columns, csr.values, exec}; }
};

inline System make_system(const Execution& exec, const Communicator& comm,
                          const Csr<double, GlobalIndex>& rows, bool is_symmetric,
                          bool has_symmetric_pattern) {
  if (comm.reduce(Reduction::max, rows.entries()) > most_entries) {
    throw CollectiveError("too many entries for 32-bit offsets");
  }
  return {exec,
          RowPartition(comm, rows.rows()),
          {rows.offsets, narrowed<GlobalIndex>(exec, rows.columns), rows.values},
          narrowed<Offset>(exec, rows.offsets),
          is_symmetric,
          has_symmetric_pattern};
}

/// Every rank reads the whole file, and keeps an even share of the rows.
inline System read_system(const Execution& exec, const Communicator& comm,
                          const std::string& path) {
  Csr<double, GlobalIndex> rows;
  io::MatrixProfile profile;
  comm.all_or_none([&] {
    const io::HostMatrix file = io::read_matrix(path);
    const auto* whole = std::get_if<io::HostCsr<double>>(&file);
    if (whole == nullptr || whole->rows != whole->column_count || whole->entries() == 0) {
      throw Error("the matrix must be real and square, with some entries");
    }
    profile = io::profile_of(file);
    const auto start = [&](Offset rank) {
      return whole->offsets.begin() + whole->rows * rank / comm.size();
    };
    std::vector<Offset> offsets(start(comm.rank()), start(comm.rank() + 1) + 1);
    const Offset first = offsets.front();
    const Offset end = offsets.back();
    for (Offset& offset : offsets) offset -= first;
    rows = {to_device(exec, "bench::offsets", offsets),
            to_device(exec, "bench::columns",
                      std::vector<GlobalIndex>(whole->columns.begin() + first,
                                               whole->columns.begin() + end)),
            to_device(exec, "bench::values",
                      std::vector(whole->values.begin() + first, whole->values.begin() + end))};
  });
  return make_system(exec, comm, rows, profile.symmetry == io::MatrixSymmetry::symmetric,
                     profile.symmetry != io::MatrixSymmetry::none);
}

inline System load_system(const Execution& exec, const Communicator& comm, const Source& source) {
  if (!source.rows) return read_system(exec, comm, source.name);
  const gallery::ModelInfo info = gallery::find_model(source.name);
  if (*source.rows * info.entries_per_row / comm.size() > most_entries) {
    throw CollectiveError("too many entries for 32-bit offsets");
  }
  System system =
      make_system(exec, comm, gallery::model_rows(comm, info.name, *source.rows, 1, exec),
                  info.is_symmetric, info.model != gallery::Model::web);
  if (info.model == gallery::Model::elasticity) system.block_size = 3;
  return system;
}

inline std::string label_of(const Source& source, const System& system) {
  return message(std::filesystem::path(source.name).filename().string(), ':',
                 system.partition.global_rows());
}

}  // namespace polychrome::bench
