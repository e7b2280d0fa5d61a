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
void write_entries(const HostCsr<Scalar>& matrix, OutputFile& file) {
  constexpr std::size_t piece_bytes = 1 << 16;
  std::string text = message("%%MatrixMarket matrix coordinate ",
                             std::is_same_v<Scalar, Complex> ? "complex" : "real", " general\n");
  append(text, matrix.rows, ' ');
  append(text, matrix.column_count, ' ');
  append(text, matrix.entries(), '\n');
  for (Index row = 0; row < matrix.rows; ++row) {
    for (Offset entry = matrix.offsets[row]; entry < matrix.offsets[row + 1]; ++entry) {
      append(text, row + 1, ' ');
      append(text, matrix.columns[entry] + 1, ' ');
      append(text, matrix.values[entry], '\n');
      if (text.size() < piece_bytes) continue;
      file.write(text);
      text.clear();
    }
  }
  file.write(text);
}

}  // namespace

void write_matrix_market(const HostMatrix& matrix, OutputFile& file) {
  std::visit([&](const auto& csr) { write_entries(csr, file); }, matrix);
}

}  // namespace polychrome::io
