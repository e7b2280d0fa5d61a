// A matrix as an application holds it, and a plain product by which answers are checked.
#pragma once

#include <algorithm>
#include <filesystem>
#include <limits>
#include <tuple>

#include <polychrome/core/hash.hpp>
#include <polychrome/gallery/models.hpp>
#include <polychrome/io/matrix_file.hpp>
#include <polychrome/io/profile.hpp>
#include <polychrome/parallel/loops.hpp>

#include "library_under_test.hpp"
#include "settings.hpp"

namespace polychrome::compare {

inline constexpr Offset most_entries = std::numeric_limits<Index>::max() - 1;

template <class T>
Array<Index> narrowed(const Execution& exec, const ConstArray<T>& wide) {
  return tabulate<Index>(
      exec, "compare::narrowed", length(wide),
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
    rows = {to_device(exec, "compare::offsets", offsets),
            to_device(exec, "compare::columns",
                      std::vector<GlobalIndex>(whole->columns.begin() + first,
                                               whole->columns.begin() + end)),
            to_device(exec, "compare::values",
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

/// Values in [-1, 1) that depend on the global row.
inline Array<double> random_vector(const System& system, std::uint64_t seed) {
  const GlobalIndex first = system.partition.first_row();
  return tabulate<double>(
      system.exec, "compare::random", system.csr.rows(),
      KOKKOS_LAMBDA(Index row) { return 2 * uniform_random(seed, first + row) - 1; });
}

/// Every rank's part of a vector.
inline ConstArray<double> whole_vector(const System& system, const ConstArray<double>& own) {
  if (system.comm().size() == 1) return own;
  std::vector<double> whole(system.partition.global_rows());
  const auto mine = to_host(system.exec, own);
  std::copy(mine.begin(), mine.end(), whole.begin() + system.partition.first_row());
  system.comm().reduce(Reduction::sum, whole.data(), static_cast<int>(whole.size()));
  return to_device(system.exec, "compare::whole", whole);
}

/// A x, by no library's code. Threads take runs of entries, so that a hub holds none up.
inline Array<double> plain_product(const System& system, const ConstArray<double>& own_x) {
  constexpr Offset run = 32;
  const auto x = whole_vector(system, own_x);
  const Csr<double> csr = system.csr;
  const Offset entries = csr.entries();
  const auto y = allocate_filled(system.exec, "compare::product", csr.rows(), 0.0);
  for_each(
      system.exec, "compare::multiply", static_cast<Index>(divide_up(entries, run)),
      KOKKOS_LAMBDA(Index thread) {
        Offset k = thread * run;
        const Offset end = k + run < entries ? k + run : entries;
        for (Index row = count_below(csr.offsets, k + 1) - 1; k < end; ++row) {
          double sum = 0;
          for (; k < end && k < csr.offsets(row + 1); ++k) sum += csr.values(k) * x(csr.columns(k));
          Kokkos::atomic_add(&y(row), sum);
        }
      });
  return y;
}

/// |actual - expected| / |expected|, over all ranks.
inline double relative_error(const System& system, const ConstArray<double>& actual,
                             const ConstArray<double>& expected) {
  double squares[] = {
      sum_of<double>(
          system.exec, "compare::error", length(actual),
          KOKKOS_LAMBDA(Index i) { return squared_magnitude(actual(i) - expected(i)); }),
      sum_of<double>(
          system.exec, "compare::norm", length(actual),
          KOKKOS_LAMBDA(Index i) { return squared_magnitude(expected(i)); })};
  system.comm().reduce(Reduction::sum, squares, 2);
  return std::sqrt(squares[0] / squares[1]);
}

/// The least |actual - expected| / |expected| of any element, over all ranks.
inline double least_error(const System& system, const ConstArray<double>& actual,
                          const ConstArray<double>& expected) {
  const double closeness = max_of(
      system.exec, "compare::least_error", length(actual), 0.0,
      KOKKOS_LAMBDA(Index i) { return magnitude(expected(i) / (actual(i) - expected(i))); });
  return 1 / system.comm().reduce(Reduction::max, closeness);
}

inline SparseArrays make_slices(const System& system, int height) {
  const Csr<double> csr = system.csr;
  const Index rows = csr.rows();
  const Index slices = divide_up(rows, height);
  const auto starts = offsets_of<Offset>(
      system.exec, "compare::slice_starts", slices, KOKKOS_LAMBDA(Index slice) {
        Offset width = 0;
        for (Index row = slice * height; row < rows && row < (slice + 1) * height; ++row) {
          const Offset count = csr.offsets(row + 1) - csr.offsets(row);
          if (count > width) width = count;
        }
        return width * height;
      });
  const Offset padded = read_element(system.exec, starts, slices);
  if (padded > std::min(most_entries, 8 * csr.entries())) {
    throw Error(message("padding makes ", padded, " entries"));
  }
  const auto offsets = narrowed<Offset>(system.exec, starts);
  const auto columns = allocate_filled<Index>(system.exec, "compare::slice_columns", padded, -1);
  const auto values = allocate_filled(system.exec, "compare::slice_values", padded, 0.0);
  for_each(
      system.exec, "compare::fill_slices", rows, KOKKOS_LAMBDA(Index row) {
        Offset place = starts(row / height) + row % height;
        for (Offset k = csr.offsets(row); k < csr.offsets(row + 1); ++k, place += height) {
          columns(place) = csr.columns(k);
          values(place) = csr.values(k);
        }
      });
  system.exec.fence();
  using Owner = std::tuple<Array<Index>, Array<Index>, Array<double>>;
  return {static_cast<int>(padded), offsets.data(), columns.data(), values.data(),
          std::make_shared<Owner>(offsets, columns, values)};
}

inline RowList list_rows(const System& system) {
  const auto first = static_cast<Index>(system.partition.first_row());
  const auto offsets = system.narrow_offsets;
  const auto numbers = tabulate<Index>(
      system.exec, "compare::row_numbers", system.csr.rows(),
      KOKKOS_LAMBDA(Index row) { return first + row; });
  const auto lengths = tabulate<Index>(
      system.exec, "compare::row_lengths", system.csr.rows(),
      KOKKOS_LAMBDA(Index row) { return offsets(row + 1) - offsets(row); });
  system.exec.fence();
  using Owner = std::tuple<Array<Index>, Array<Index>>;
  return {numbers.data(), lengths.data(), std::make_shared<Owner>(numbers, lengths)};
}

inline Problem make_problem(const System& system, const ConstArray<double>& input,
                            const Array<double>& output) {
  const auto offsets = system.narrow_offsets;
  return {system.csr.rows(),
          static_cast<int>(system.partition.global_rows()),
          static_cast<int>(system.partition.first_row()),
          max_of(
              system.exec, "compare::longest_row", system.csr.rows(), 0,
              KOKKOS_LAMBDA(Index row) { return offsets(row + 1) - offsets(row); }),
          system.block_size,
          system.is_symmetric,
          system.has_symmetric_pattern,
          {static_cast<int>(system.csr.entries()), offsets.data(), system.csr.columns.data(),
           system.csr.values.data()},
          input.data(),
          output.data(),
          [&system](int height) { return make_slices(system, height); },
          [&system] { return list_rows(system); }};
}

}  // namespace polychrome::compare
