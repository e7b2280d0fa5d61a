#include <new>

#include <polychrome/core/error.hpp>
#include <polychrome/io/blocks.hpp>
#include <polychrome/io/formats.hpp>
#include <polychrome/io/matrix_file.hpp>

namespace polychrome::io {
namespace {

template <class Scalar>
void check_finite(const HostCsr<Scalar>& matrix, const std::string& name, const Sharing& sharing) {
  for_each_run(sharing, matrix.entries(), [&](Offset first, Offset end) {
    for (Offset entry = first; entry < end; ++entry) {
      if (is_finite(matrix.values[entry])) continue;
      throw Error(message(name, ": the value in row ", matrix.row_of(entry) + 1, " and column ",
                          matrix.columns[entry] + 1, " is not finite."));
    }
  });
}

enum class Along { rows, columns };

/// Zeros included.
template <class Scalar>
std::vector<Scalar> all_values(HostCsr<Scalar> matrix, Along along) {
  const Offset width = matrix.column_count;
  const bool is_by_rows = along == Along::rows || width == 1 || matrix.rows == 1;
  if (is_by_rows && matrix.entries() == matrix.rows * width) return std::move(matrix.values);
  std::vector<Scalar> values(matrix.rows * width);
  for (Index row = 0; row < matrix.rows; ++row) {
    for (Offset entry = matrix.offsets[row]; entry < matrix.offsets[row + 1]; ++entry) {
      const Offset column = matrix.columns[entry];
      values[is_by_rows ? row * width + column : column * matrix.rows + row] = matrix.values[entry];
    }
  }
  return values;
}

HostColumns read_up_to(int most, const std::filesystem::path& path, Index length) {
  HostMatrix whole = read_matrix(path);
  const auto to_columns = [&](auto& matrix) -> HostColumns {
    const bool is_row = matrix.rows == 1 && matrix.column_count == length;
    const int count = is_row ? 1 : matrix.column_count;
    if (is_row || (matrix.rows == length && count >= 1 && count <= most))
      return {all_values(std::move(matrix), Along::columns), count};
    throw Error(message(path.string(), ": expected one column or one row of length ", length,
                        most > 1 ? message(", or up to ", most, " such columns") : "",
                        ", but its size is ", matrix.rows, " by ", matrix.column_count, "."));
  };
  return std::visit(to_columns, whole);
}

template <class Scalar>
HostMatrix to_matrix(const std::vector<Scalar>& values, int count) {
  const auto rows = static_cast<Index>(values.size() / count);
  HostCsr<Scalar> matrix{rows, count, {0}, {}, {}};
  for (Index row = 0; row < rows; ++row) {
    for (Index column = 0; column < count; ++column) {
      matrix.columns.push_back(column);
      matrix.values.push_back(values[Offset{column} * rows + row]);
    }
    matrix.offsets.push_back(std::ssize(matrix.values));
  }
  return matrix;
}

}  // namespace

HostMatrix read_matrix(const std::filesystem::path& path, const Sharing& sharing) try {
  InputFile file(path);
  HostMatrix matrix = file.peek() == binary_csr_first_byte ? read_binary_csr(file, sharing)
                                                           : read_matrix_market(file, sharing);
  // Repeated entries can overflow as they add up.
  std::visit([&](const auto& csr) { check_finite(csr, file.name(), sharing); }, matrix);
  return matrix;
} catch (const std::bad_alloc&) {
  throw Error(message("There is not enough memory for the matrix in '", path.string(), "'."));
}

std::optional<MatrixFormat> format_named_by(const std::filesystem::path& path) {
  const auto extension = (path.extension() == ".gz" ? path.stem() : path).extension();
  if (extension == ".mtx") return MatrixFormat::matrix_market;
  if (extension == ".pcsr") return MatrixFormat::binary_csr;
  return std::nullopt;
}

MatrixFormat format_for(const std::filesystem::path& path) {
  if (path == standard_output) return MatrixFormat::matrix_market;
  if (const auto format = format_named_by(path)) return *format;
  throw Error(message("'", path.string(),
                      "' must end in .mtx for Matrix Market or .pcsr for binary CSR, ",
                      "and then .gz if it is to be gzipped."));
}

void write_matrix(const HostMatrix& matrix, const std::filesystem::path& path,
                  const Sharing& sharing) {
  const MatrixFormat format = format_for(path);
  OutputFile file(path);
  if (format == MatrixFormat::matrix_market) {
    write_matrix_market(matrix, file, sharing);
  } else {
    write_binary_csr(matrix, file, sharing);
  }
  file.commit();
}

HostVector read_vector(const std::filesystem::path& path, Index length) {
  return read_up_to(1, path, length).values;
}

HostColumns read_columns(const std::filesystem::path& path, Index length) {
  return read_up_to(most_columns, path, length);
}

Coordinates read_coordinates(const std::filesystem::path& path, std::optional<Index> unknowns) {
  HostMatrix matrix = read_matrix(path);
  auto* const table = std::get_if<HostCsr<double>>(&matrix);
  if (table == nullptr) throw Error(message(path.string(), ": coordinates must be real."));
  const int dimensions = table->column_count;
  if (dimensions != 2 && dimensions != 3) {
    throw Error(message(path.string(), ": expected a row for each node, and 2 or 3 columns, ",
                        "but its size is ", table->rows, " by ", dimensions, "."));
  }
  if (unknowns && Offset{table->rows} * dimensions != *unknowns) {
    throw Error(message(path.string(), ": ", table->rows, " nodes in ", dimensions,
                        " dimensions have ", Offset{table->rows} * dimensions,
                        " unknowns, but the matrix has ", *unknowns, " rows."));
  }
  return {dimensions, all_values(std::move(*table), Along::rows)};
}

void write_vector(const HostVector& vector, const std::filesystem::path& path,
                  const Sharing& sharing) {
  write_columns(vector, 1, path, sharing);
}

void write_columns(const HostVector& values, int count, const std::filesystem::path& path,
                   const Sharing& sharing) {
  const std::size_t size = std::visit([](const auto& all) { return all.size(); }, values);
  if (count < 1 || size % count != 0)
    throw Error(message(size, " values do not make ", count, " columns."));
  OutputFile file(path);
  if (format_named_by(path) == MatrixFormat::binary_csr) {
    write_binary_csr(std::visit([&](const auto& all) { return to_matrix(all, count); }, values),
                     file, sharing);
  } else {
    write_matrix_market(values, count, file, sharing);
  }
  file.commit();
}

}  // namespace polychrome::io
