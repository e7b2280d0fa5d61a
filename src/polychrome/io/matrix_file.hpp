// Matrices and vectors to and from files.
#pragma once

#include <filesystem>
#include <optional>

#include <polychrome/io/host_matrix.hpp>

namespace polychrome::io {

/// Reads Matrix Market or binary CSR, gzipped or not, whatever the file's name.
HostMatrix read_matrix(const std::filesystem::path& path, const Sharing& sharing = {});

enum class MatrixFormat { matrix_market, binary_csr };

/// The format of a name that ends in .mtx or .pcsr, and then perhaps .gz.
std::optional<MatrixFormat> format_named_by(const std::filesystem::path& path);

/// The same, but `-`, which is standard output, gets Matrix Market, and any other name an Error.
MatrixFormat format_for(const std::filesystem::path& path);

/// Every value reads back exactly. A file that exists is replaced only if all goes well.
void write_matrix(const HostMatrix& matrix, const std::filesystem::path& path,
                  const Sharing& sharing = {});

/// Reads a matrix of one column or one row, which must have `length` values.
HostVector read_vector(const std::filesystem::path& path, Index length);

/// Vectors of one length, one after another.
struct HostColumns {
  HostVector values;
  int count = 1;
};

inline constexpr int most_columns = 10000;

/// The same, but the matrix may also have up to most_columns such columns.
HostColumns read_columns(const std::filesystem::path& path, Index length);

/// The places of the nodes of a mesh.
struct Coordinates {
  int dimensions = 0;
  /// Node by node: x, y, z, x, y, z, ...
  std::vector<double> values;
};

/// Reads a real matrix with a row for each node and 2 or 3 columns, `unknowns` values in all.
Coordinates read_coordinates(const std::filesystem::path& path,
                             std::optional<Index> unknowns = std::nullopt);

/// Writes one column, with the guarantees of write_matrix(): as binary CSR if the name asks for it,
/// and otherwise as a Matrix Market array.
void write_vector(const HostVector& vector, const std::filesystem::path& path,
                  const Sharing& sharing = {});
/// The same for `count` columns, which `values` holds one after another.
void write_columns(const HostVector& values, int count, const std::filesystem::path& path,
                   const Sharing& sharing = {});

}  // namespace polychrome::io
