#include <cmath>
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
      const Scalar& value = matrix.values[entry];
      if (std::isfinite(std::real(value)) && std::isfinite(std::imag(value))) continue;
      throw Error(message(name, ": the value in row ", row + 1, " and column ",
                          matrix.columns[entry] + 1, " is not finite."));
    }
  }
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
  const auto write =
      format_for(path) == MatrixFormat::matrix_market ? write_matrix_market : write_binary_csr;
  OutputFile file(path);
  write(matrix, file);
  file.commit();
}

}  // namespace polychrome::io
