#include <charconv>
#include <cstring>

#include <polychrome/core/error.hpp>
#include <polychrome/io/blocks.hpp>
#include <polychrome/io/formats.hpp>

namespace polychrome::io {
namespace {

/// No number is longer, with the character after it.
constexpr std::size_t longest_number = 25;

/// The shortest digits that read back as the same number. Returns the end of the text.
template <class Number>
char* put(char* text, Number number, char after) {
  text = std::to_chars(text, text + longest_number, number).ptr;
  *text = after;
  return text + 1;
}

char* put(char* text, const Complex& number, char after) {
  return put(put(text, number.real(), ' '), number.imag(), after);
}

template <class Scalar>
std::string banner(const char* layout) {
  return message("%%MatrixMarket matrix ", layout,
                 std::is_same_v<Scalar, Complex> ? " complex" : " real", " general\n");
}

/// format(text, first, end) puts those of the `count` lines at `text`, and returns their end.
template <class Format>
void write_lines(OutputFile& file, Offset count, const Sharing& sharing, const Format& format) {
  struct Lines : Run {
    std::vector<char> text;
  };
  constexpr std::size_t usual_line = 32;
  constexpr std::size_t longest_line = 3 * longest_number;
  for_each_block<Lines>(
      sharing, runs_of(items_in_block(sharing, usual_line), count), [&](Lines& lines, Turn& turn) {
        lines.text.resize((lines.end - lines.first) * longest_line);
        const char* const end = format(lines.text.data(), lines.first, lines.end);
        turn.take([&] { file.write(lines.text.data(), end - lines.text.data()); });
      });
}

template <class Scalar>
void write_array(const std::vector<Scalar>& vector, int columns, OutputFile& file,
                 const Sharing& sharing) {
  file.write(message(banner<Scalar>("array"), std::to_string(vector.size() / columns), ' ',
                     std::to_string(columns), '\n'));
  write_lines(file, vector.size(), sharing, [&](char* text, Offset first, Offset end) {
    for (Offset i = first; i < end; ++i) text = put(text, vector[i], '\n');
    return text;
  });
}

template <class Scalar>
void write_entries(const HostCsr<Scalar>& matrix, OutputFile& file, const Sharing& sharing) {
  file.write(message(banner<Scalar>("coordinate"), std::to_string(matrix.rows), ' ',
                     std::to_string(matrix.column_count), ' ', std::to_string(matrix.entries()),
                     '\n'));
  write_lines(file, matrix.entries(), sharing, [&](char* text, Offset entry, Offset end) {
    for (Index row = matrix.row_of(entry); entry < end; ++row) {
      const Offset row_end = std::min(matrix.offsets[row + 1], end);
      if (entry == row_end) continue;
      char start[longest_number + 1]{};
      const auto start_length = put(start, row + 1, ' ') - start;
      for (; entry < row_end; ++entry) {
        // A copy of a fixed size is quicker. The rest of the line overwrites the excess.
        std::memcpy(text, start, sizeof start);
        text = put(text + start_length, matrix.columns[entry] + 1, ' ');
        text = put(text, matrix.values[entry], '\n');
      }
    }
    return text;
  });
}

}  // namespace

void write_matrix_market(const HostMatrix& matrix, OutputFile& file, const Sharing& sharing) {
  std::visit([&](const auto& csr) { write_entries(csr, file, sharing); }, matrix);
}

void write_matrix_market(const HostVector& columns, int count, OutputFile& file,
                         const Sharing& sharing) {
  std::visit([&](const auto& values) { write_array(values, count, file, sharing); }, columns);
}

}  // namespace polychrome::io
