#include <new>

#include <polychrome/core/error.hpp>
#include <polychrome/io/formats.hpp>
#include <polychrome/io/matrix_file.hpp>

namespace polychrome::io {
namespace {

template <class Scalar>
void check_finite(const HostCsr<Scalar>& matrix, const std::string& name) {
  for (Index row = 0; row < matrix.rows; ++row) {
    for (Offset entry = matrix.offsets[row]; entry < matrix.offsets[row + 1]; ++entry) {
      if (is_finite(matrix.values[entry])) continue;
      throw Error(message(name, ": the value in row ", row + 1, " and column ",
                          matrix.columns[entry] + 1, " is not finite."));
    }
  }
}

template <class Scalar>
HostVector to_vector(HostCsr<Scalar> matrix, Index length, const std::string& name) {
  const bool is_column = matrix.rows == length && matrix.column_count == 1;
  if (!is_column && (matrix.rows != 1 || matrix.column_count != length)) {
    throw Error(message(name, ": expected one column or one row of length ", length,
                        ", but its size is ", matrix.rows, " by ", matrix.column_count, "."));
  }
  if (matrix.entries() == length) return std::move(matrix.values);
  std::vector<Scalar> vector(length);
  for (Index row = 0; row < matrix.rows; ++row) {
    for (Offset entry = matrix.offsets[row]; entry < matrix.offsets[row + 1]; ++entry) {
      vector[is_column ? row : matrix.columns[entry]] = matrix.values[entry];
    }
  }
  return vector;
}

}  // namespace

HostMatrix read_matrix(const std::filesystem::path& path) try {
  InputFile file(path);
  HostMatrix matrix =
      file.peek() == binary_csr_first_byte ? read_binary_csr(file) : read_matrix_market(file);
  // Repeated entries can overflow as they add up.
  std::visit([&](const auto& csr) { check_finite(csr, file.name()); }, matrix);
  return matrix;
} catch (const std::bad_alloc&) {
  throw Error(message("There is not enough memory for the matrix in '", path.string(), "'."));
}

MatrixFormat format_for(const std::filesystem::path& path) {
  const auto extension = (path.extension() == ".gz" ? path.stem() : path).extension();
  if (extension == ".mtx") return MatrixFormat::matrix_market;
  if (extension == ".pcsr") return MatrixFormat::binary_csr;
  throw Error(message("'", path.string(),
                      "' must end in .mtx for Matrix Market or .pcsr for binary CSR, ",
                      "and then .gz if it is to be gzipped."));
}

void write_matrix(const HostMatrix& matrix, const std::filesystem::path& path) {
  const MatrixFormat format = format_for(path);
  OutputFile file(path);
  if (format == MatrixFormat::matrix_market) {
    write_matrix_market(matrix, file);
  } else {
    write_binary_csr(matrix, file);
  }
  file.commit();
}

HostVector read_vector(const std::filesystem::path& path, Index length) {
  HostMatrix matrix = read_matrix(path);
  return std::visit([&](auto& csr) { return to_vector(std::move(csr), length, path.string()); },
                    matrix);
}

void write_vector(const HostVector& vector, const std::filesystem::path& path) {
  OutputFile file(path);
  write_matrix_market(vector, file);
  file.commit();
}

}  // namespace polychrome::io
