#include <charconv>

#include <polychrome/core/error.hpp>
#include <polychrome/io/formats.hpp>

namespace polychrome::io {
namespace {

/// The shortest digits that read back as the same number.
template <class Number>
void append(std::string& text, Number number, char after) {
  char digits[32];
  text.append(digits, std::to_chars(std::begin(digits), std::end(digits), number).ptr - digits);
  text += after;
}

void append(std::string& text, const Complex& number, char after) {
  append(text, number.real(), ' ');
  append(text, number.imag(), after);
}

template <class Scalar>
std::string banner(const char* layout) {
  return message("%%MatrixMarket matrix ", layout,
                 std::is_same_v<Scalar, Complex> ? " complex" : " real", " general\n");
}

void write_if_long(std::string& text, OutputFile& file) {
  constexpr std::size_t piece_bytes = 1 << 16;
  if (text.size() < piece_bytes) return;
  file.write(text);
  text.clear();
}

template <class Scalar>
void write_column(const std::vector<Scalar>& vector, OutputFile& file) {
  std::string text = message(banner<Scalar>("array"), std::to_string(vector.size()), " 1\n");
  for (const Scalar& value : vector) {
    append(text, value, '\n');
    write_if_long(text, file);
  }
  file.write(text);
}

template <class Scalar>
void write_entries(const HostCsr<Scalar>& matrix, OutputFile& file) {
  std::string text = banner<Scalar>("coordinate");
  append(text, matrix.rows, ' ');
  append(text, matrix.column_count, ' ');
  append(text, matrix.entries(), '\n');
  for (Index row = 0; row < matrix.rows; ++row) {
    for (Offset entry = matrix.offsets[row]; entry < matrix.offsets[row + 1]; ++entry) {
      append(text, row + 1, ' ');
      append(text, matrix.columns[entry] + 1, ' ');
      append(text, matrix.values[entry], '\n');
      write_if_long(text, file);
    }
  }
  file.write(text);
}

}  // namespace

void write_matrix_market(const HostMatrix& matrix, OutputFile& file) {
  std::visit([&](const auto& csr) { write_entries(csr, file); }, matrix);
}

void write_matrix_market(const HostVector& vector, OutputFile& file) {
  std::visit([&](const auto& values) { write_column(values, file); }, vector);
}

}  // namespace polychrome::io
