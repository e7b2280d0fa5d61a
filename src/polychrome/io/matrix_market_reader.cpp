#include <fast_float/fast_float.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <limits>

#include <polychrome/core/error.hpp>
#include <polychrome/io/formats.hpp>
#include <polychrome/io/line_reader.hpp>

namespace polychrome::io {
namespace {

// In the order of the words that name them.
enum class Layout { coordinate, array };
enum class Field { real, integer, complex, pattern };
enum class Symmetry { general, symmetric, skew, hermitian };

struct Header {
  Layout layout{};
  Field field{};
  Symmetry symmetry{};
  Index rows = 0;
  Index columns = 0;
  /// Lines of data.
  Offset entries = 0;
};

/// Takes one of `words`, in any letter case, and returns its place in the list.
int take_keyword(LineReader& lines, std::initializer_list<std::string_view> words) {
  std::string word(lines.word());
  for (char& letter : word)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  const auto* const found = std::find(words.begin(), words.end(), word);
  if (found == words.end()) {
    std::string list;
    for (const auto choice : words) list += message(list.empty() ? "'" : " or '", choice, "'");
    lines.fail_expecting(list + " in the Matrix Market banner");
  }
  lines.skip_word();
  return static_cast<int>(found - words.begin());
}

bool next_data_line(LineReader& lines) {
  while (lines.next_line()) {
    if (lines.rest().front() != '%') return true;
  }
  return false;
}

void expect_end_of_line(const LineReader& lines) {
  if (!lines.rest().empty() && lines.rest().front() != '%')
    lines.fail_expecting("the end of the line");
}

std::string_view without_plus(std::string_view text) {
  return text.size() > 1 && text[0] == '+' && text[1] != '-' ? text.substr(1) : text;
}

[[noreturn]] void refuse_integer(const LineReader& lines, const char* meaning, Offset least,
                                 Offset most) {
  lines.fail_expecting(message(meaning, " from ", least, " to ", most));
}

template <class Integer>
Integer take_integer(LineReader& lines, const char* meaning, Integer least, Integer most) {
  const std::string_view text = without_plus(lines.rest());
  Integer value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || !lines.ends_word(end) || value < least || value > most) {
    refuse_integer(lines, meaning, least, most);
  }
  lines.skip(end - lines.rest().data());
  return value;
}

/// Fortran writes 1.5D+03, and drops the letter from an exponent of three digits: 1.5-103.
double take_fortran_real(LineReader& lines) {
  std::string word(without_plus(lines.word()));
  const std::size_t mark = word.find_first_of("dDeE+-", 1);
  if (mark != std::string::npos) {
    const bool has_letter = std::isalpha(static_cast<unsigned char>(word[mark])) != 0;
    if (has_letter || word.find('.') < mark) word.replace(mark, has_letter ? 1 : 0, "e");
  }
  double value = 0;
  const auto [end, error] = fast_float::from_chars(word.data(), word.data() + word.size(), value);
  const bool underflows =
      error == std::errc::result_out_of_range && word.find("e-") != std::string::npos;
  if ((error != std::errc() && !underflows) || end != word.data() + word.size() ||
      !std::isfinite(value)) {
    lines.fail_expecting("a finite number");
  }
  lines.skip_word();
  return value;
}

double take_real(LineReader& lines) {
  const std::string_view text = without_plus(lines.rest());
  double value = 0;
  const auto [end, error] = fast_float::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || !lines.ends_word(end) || !std::isfinite(value))
    return take_fortran_real(lines);
  lines.skip(end - lines.rest().data());
  return value;
}

Offset array_entries(const Header& header) {
  const Offset rows = header.rows;
  if (header.symmetry == Symmetry::general) return rows * header.columns;
  return rows * (header.symmetry == Symmetry::skew ? rows - 1 : rows + 1) / 2;
}

Header read_header(LineReader& lines) {
  Header header;
  lines.next_line();
  take_keyword(lines, {"%%matrixmarket", "%matrixmarket"});
  take_keyword(lines, {"matrix"});
  header.layout = static_cast<Layout>(take_keyword(lines, {"coordinate", "array"}));
  header.field = static_cast<Field>(take_keyword(lines, {"real", "integer", "complex", "pattern"}));
  header.symmetry = static_cast<Symmetry>(
      take_keyword(lines, {"general", "symmetric", "skew-symmetric", "hermitian"}));
  if (header.layout == Layout::array && header.field == Field::pattern)
    lines.fail("an array cannot be a pattern");

  if (!next_data_line(lines)) lines.fail("the file ends before its size line");
  constexpr Index most = std::numeric_limits<Index>::max() - 1;
  header.rows = take_integer(lines, "a row count", 0, most);
  header.columns = take_integer(lines, "a column count", 0, most);
  header.entries = header.layout == Layout::array
                       ? array_entries(header)
                       : take_integer(lines, "an entry count", Offset{0}, Offset{most} * most);
  expect_end_of_line(lines);
  if (header.symmetry != Symmetry::general && header.rows != header.columns) {
    lines.fail(
        message("a matrix of ", header.rows, " by ", header.columns, " can only be general"));
  }
  return header;
}

/// Walks an array's stored part, which goes down each column in turn.
class ArrayCursor {
 public:
  explicit ArrayCursor(const Header& header) : header_(header), row_(first_row(0) - 1) {}

  std::pair<Index, Index> next() {
    if (++row_ == header_.rows) row_ = first_row(++column_);
    return {row_, column_};
  }

 private:
  Index first_row(Index column) const {
    if (header_.symmetry == Symmetry::general) return 0;
    return header_.symmetry == Symmetry::skew ? column + 1 : column;
  }

  Header header_;
  Index row_;
  Index column_ = 0;
};

template <class Scalar>
Scalar take_value(LineReader& lines, Field field) {
  const double real = field == Field::pattern ? 1 : take_real(lines);
  if constexpr (std::is_same_v<Scalar, Complex>) {
    return {real, take_real(lines)};
  } else {
    return real;
  }
}

template <class Scalar>
Scalar mirror_image(const Scalar& value, Symmetry symmetry) {
  if (symmetry == Symmetry::skew) return -value;
  return symmetry == Symmetry::hermitian ? conjugate(value) : value;
}

std::string promise(const Header& header) {
  const char* const skew_note = ", since a skew-symmetric array stores no diagonal";
  return message(
      "the header promises ", header.entries, " entries",
      header.layout == Layout::array && header.symmetry == Symmetry::skew ? skew_note : "");
}

template <class Scalar>
HostCoo<Scalar> read_stored_entries(LineReader& lines, const Header& header,
                                    std::size_t file_bytes) {
  HostCoo<Scalar> entries;
  if (header.layout == Layout::coordinate) {
    // The header is not trusted with memory beyond what the file could hold.
    constexpr std::size_t shortest_line = 4;
    const std::size_t room = std::min<std::size_t>(header.entries, file_bytes / shortest_line) *
                             (header.symmetry == Symmetry::general ? 1 : 2);
    entries.rows.reserve(room);
    entries.columns.reserve(room);
    entries.values.reserve(room);
  }
  ArrayCursor cursor(header);
  const auto take_place = [&]() -> std::pair<Index, Index> {
    if (header.layout == Layout::array) return cursor.next();
    const Index row = take_integer(lines, "a row", 1, header.rows);
    return {row - 1, take_integer(lines, "a column", 1, header.columns) - 1};
  };
  for (Offset count = 0; count < header.entries; ++count) {
    if (!next_data_line(lines))
      lines.fail(message(promise(header), ", but the file ends after ", count));
    const auto [row, column] = take_place();
    const auto value = take_value<Scalar>(lines, header.field);
    expect_end_of_line(lines);
    if (row == column && mirror_image(value, header.symmetry) != value) {
      lines.fail(header.symmetry == Symmetry::skew
                     ? "a skew-symmetric matrix has zeros on its diagonal"
                     : "a hermitian matrix has a real diagonal");
    }
    if (header.layout == Layout::coordinate || value != Scalar{0}) entries.add(row, column, value);
  }
  if (next_data_line(lines)) lines.fail(message(promise(header), ", but more follow"));
  return entries;
}

/// A file that says it is symmetric but stores both halves would be read as twice its values.
template <class Scalar>
void refuse_both_halves(const HostCoo<Scalar>& entries, const Header& header,
                        const std::string& name) {
  bool has_lower = false;
  bool has_upper = false;
  for (std::size_t i = 0; i < entries.rows.size(); ++i) {
    has_lower |= entries.rows[i] > entries.columns[i];
    has_upper |= entries.rows[i] < entries.columns[i];
  }
  if (!has_lower || !has_upper) return;
  const HostCsr<Scalar> stored = to_csr(header.rows, header.columns, entries);
  for (std::size_t i = 0; i < entries.rows.size(); ++i) {
    const Index row = entries.rows[i];
    const Index column = entries.columns[i];
    if (row == column || !stored.find(column, row)) continue;
    throw Error(
        message(name, ": the banner says that one half is stored, but there are entries at both (",
                row + 1, ", ", column + 1, ") and (", column + 1, ", ", row + 1,
                "). If the file has the whole matrix, its banner should say 'general'."));
  }
}

template <class Scalar>
HostCsr<Scalar> read_entries(LineReader& lines, const Header& header, const InputFile& file) {
  HostCoo<Scalar> entries = read_stored_entries<Scalar>(lines, header, file.stored_bytes());
  if (header.symmetry != Symmetry::general) {
    refuse_both_halves(entries, header, file.name());
    const std::size_t stored = entries.rows.size();
    for (std::size_t i = 0; i < stored; ++i) {
      if (entries.rows[i] == entries.columns[i]) continue;
      entries.add(entries.columns[i], entries.rows[i],
                  mirror_image(entries.values[i], header.symmetry));
    }
  }
  return to_csr(header.rows, header.columns, std::move(entries));
}

}  // namespace

HostMatrix read_matrix_market(InputFile& file) {
  LineReader lines(file);
  const Header header = read_header(lines);
  if (header.field == Field::complex) return read_entries<Complex>(lines, header, file);
  return read_entries<double>(lines, header, file);
}

}  // namespace polychrome::io
