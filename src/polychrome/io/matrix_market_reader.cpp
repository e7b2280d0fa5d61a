#include <fast_float/fast_float.h>

#include <algorithm>
#include <atomic>
#include <cctype>
#include <charconv>
#include <cmath>
#include <limits>

#include <polychrome/core/error.hpp>
#include <polychrome/io/formats.hpp>
#include <polychrome/io/large_vector.hpp>
#include <polychrome/io/line_reader.hpp>
#include <polychrome/io/text_blocks.hpp>

namespace polychrome::io {
namespace {

// In the order of the words that name them, as Symmetry is.
enum class Layout { coordinate, array };
enum class Field { real, integer, complex, pattern };

struct Header {
  Layout layout{};
  Field field{};
  Symmetry symmetry{};
  Index rows = 0;
  Index columns = 0;
  /// Lines of data.
  Offset entries = 0;
  /// Lines of the file before the data.
  std::int64_t lines = 0;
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

[[noreturn, gnu::noinline]] void refuse_integer(const LineReader& lines, const char* meaning,
                                                Offset least, Offset most) {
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
[[gnu::noinline]] double take_fortran_real(LineReader& lines) {
  std::string word(without_plus(lines.word()));
  const std::size_t mark = word.find_first_of("dDeE+-", 1);
  if (mark != std::string::npos) {
    const bool has_letter = std::isalpha(static_cast<unsigned char>(word[mark])) != 0;
    if (has_letter || word.find('.') < mark) word.replace(mark, has_letter ? 1 : 0, 1, 'e');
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

Header read_header(TextBlocks& blocks, const std::string& name) {
  std::string text;
  blocks.read(text);
  if (text.compare(0, byte_order_mark.size(), byte_order_mark) == 0)
    text.erase(0, byte_order_mark.size());
  LineReader lines(name, text, 0);
  const auto find_line = [&](const auto& next) {
    while (!next(lines)) {
      if (!blocks.has_more()) return false;
      blocks.read(text);
      lines = LineReader(name, text, lines.line_number());
    }
    return true;
  };

  Header header;
  find_line(std::mem_fn(&LineReader::next_line));
  take_keyword(lines, {"%%matrixmarket", "%matrixmarket"});
  take_keyword(lines, {"matrix"});
  header.layout = static_cast<Layout>(take_keyword(lines, {"coordinate", "array"}));
  header.field = static_cast<Field>(take_keyword(lines, {"real", "integer", "complex", "pattern"}));
  header.symmetry = static_cast<Symmetry>(
      take_keyword(lines, {"general", "symmetric", "skew-symmetric", "hermitian"}));
  if (header.layout == Layout::array && header.field == Field::pattern)
    lines.fail("an array cannot be a pattern");

  if (!find_line(next_data_line)) lines.fail("the file ends before its size line");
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
  header.lines = lines.line_number();
  blocks.put_back(lines.unread());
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

[[gnu::noinline]] std::string promise(const Header& header) {
  const char* const skew_note = ", since a skew-symmetric array stores no diagonal";
  return message(
      "the header promises ", header.entries, " entries",
      header.layout == Layout::array && header.symmetry == Symmetry::skew ? skew_note : "");
}

[[noreturn]] void refuse_diagonal(const LineReader& lines, Symmetry symmetry) {
  lines.fail(symmetry == Symmetry::skew ? "a skew-symmetric matrix has zeros on its diagonal"
                                        : "a hermitian matrix has a real diagonal");
}

/// Makes `entries` those of the lines, which may hold `most`. An array's get only their values.
template <class Scalar>
[[gnu::flatten]] void parse_entries(LineReader& lines, const Header& header, Offset most,
                                    HostCoo<Scalar>& entries) {
  entries.rows.clear();
  entries.columns.clear();
  entries.values.clear();
  for (Offset count = 0; next_data_line(lines); ++count) {
    if (count == most) lines.fail(promise(header) + ", but more follow");
    bool is_diagonal = false;
    if (header.layout == Layout::coordinate) {
      entries.rows.push_back(take_integer(lines, "a row", 1, header.rows) - 1);
      entries.columns.push_back(take_integer(lines, "a column", 1, header.columns) - 1);
      is_diagonal = entries.rows.back() == entries.columns.back();
    }
    const auto value = take_value<Scalar>(lines, header.field);
    expect_end_of_line(lines);
    if (is_diagonal && mirror_image(value, header.symmetry) != value)
      refuse_diagonal(lines, header.symmetry);
    entries.values.push_back(value);
  }
}

template <class Scalar>
struct TextBlock {
  std::string text;
  HostCoo<Scalar> entries;
  /// Unknown if the text has an error. The entries are then those before it.
  std::optional<std::int64_t> lines;
};

/// Joins the blocks of a file in their order, and so knows the numbers of their lines and entries.
template <class Scalar>
class EntryCollector {
 public:
  EntryCollector(const Header& header, const InputFile& file, const Sharing& sharing)
      : header_(header), name_(file.name()), cursor_(header), lines_(header.lines) {
    // The header is not trusted with memory beyond what the file could hold. An array may be
    // mostly zeros.
    constexpr std::size_t shortest_line = 4;
    const Offset expected = header.layout == Layout::array ? header.rows : header.entries;
    const Offset room =
        std::min(expected, static_cast<Offset>(file.stored_bytes() / shortest_line));
    reserve_mapped(sharing, entries_.rows, room);
    reserve_mapped(sharing, entries_.columns, room);
    reserve_mapped(sharing, entries_.values, room);
  }

  void add(TextBlock<Scalar>& block) {
    const Offset most = header_.entries - count_;
    const auto count = static_cast<Offset>(block.entries.values.size());
    LineReader lines(name_, block.text, lines_);
    if (header_.layout == Layout::array) {
      add_array_values(block.entries.values, std::min(count, most), lines);
    }
    // This time the error gets its true line.
    if (!block.lines || count > most) parse_entries(lines, header_, most, block.entries);
    if (header_.layout == Layout::coordinate) {
      const auto append = [](auto& all, const auto& more) {
        all.insert(all.end(), more.begin(), more.end());
      };
      append(entries_.rows, block.entries.rows);
      append(entries_.columns, block.entries.columns);
      append(entries_.values, block.entries.values);
    }
    count_ += count;
    lines_ += block.lines.value();
  }

  HostCoo<Scalar> finish() {
    if (count_ < header_.entries) {
      LineReader(name_, "", lines_)
          .fail(message(promise(header_), ", but the file ends after ", count_));
    }
    return std::move(entries_);
  }

 private:
  void add_array_values(const std::vector<Scalar>& values, Offset count, LineReader lines) {
    for (Offset i = 0; i < count; ++i) {
      const auto [row, column] = cursor_.next();
      if (row == column && mirror_image(values[i], header_.symmetry) != values[i]) {
        for (Offset line = 0; line <= i; ++line) next_data_line(lines);
        refuse_diagonal(lines, header_.symmetry);
      }
      if (values[i] != Scalar{0}) entries_.add(row, column, values[i]);
    }
  }

  Header header_;
  std::string name_;
  ArrayCursor cursor_;
  HostCoo<Scalar> entries_;
  std::int64_t lines_;
  Offset count_ = 0;
};

template <class Scalar>
HostCoo<Scalar> read_stored_entries(TextBlocks& blocks, const Header& header, const InputFile& file,
                                    const Sharing& sharing) {
  EntryCollector<Scalar> collector(header, file, sharing);
  const auto read = [&](TextBlock<Scalar>& block) {
    blocks.read(block.text);
    return blocks.has_more();
  };
  for_each_block<TextBlock<Scalar>>(sharing, read, [&](TextBlock<Scalar>& block, Turn& turn) {
    try {
      LineReader lines(file.name(), block.text, 0);
      parse_entries(lines, header, header.entries, block.entries);
      block.lines = lines.line_number();
    } catch (const Error&) {
      block.lines.reset();
    }
    turn.take([&] { collector.add(block); });
  });
  return collector.finish();
}

/// A file that says it is symmetric but stores both halves would be read as twice its values.
template <class Scalar>
void refuse_both_halves(const HostCoo<Scalar>& entries, const Header& header,
                        const std::string& name, const Sharing& sharing) {
  const auto count = static_cast<Offset>(entries.rows.size());
  constexpr int lower = 1;
  constexpr int upper = 2;
  std::atomic halves = 0;
  for_each_run(sharing, count, [&](Offset first, Offset end) {
    int seen = 0;
    for (Offset i = first; i < end; ++i) {
      seen |= (entries.rows[i] > entries.columns[i] ? lower : 0) |
              (entries.rows[i] < entries.columns[i] ? upper : 0);
    }
    halves |= seen;
  });
  if (halves != (lower | upper)) return;
  const HostCsr<Scalar> stored =
      to_csr(header.rows, header.columns, entries, Symmetry::general, sharing);
  for_each_run(sharing, count, [&](Offset first, Offset end) {
    for (Offset i = first; i < end; ++i) {
      const Index row = entries.rows[i];
      const Index column = entries.columns[i];
      if (row == column || !stored.find(column, row)) continue;
      throw Error(message(
          name, ": the banner says that one half is stored, but there are entries at both (",
          row + 1, ", ", column + 1, ") and (", column + 1, ", ", row + 1,
          "). If the file has the whole matrix, its banner should say 'general'."));
    }
  });
}

template <class Scalar>
HostCsr<Scalar> read_entries(TextBlocks& blocks, const Header& header, const InputFile& file,
                             const Sharing& sharing) {
  HostCoo<Scalar> entries = read_stored_entries<Scalar>(blocks, header, file, sharing);
  if (header.symmetry != Symmetry::general)
    refuse_both_halves(entries, header, file.name(), sharing);
  return to_csr(header.rows, header.columns, std::move(entries), header.symmetry, sharing);
}

}  // namespace

HostMatrix read_matrix_market(InputFile& file, const Sharing& sharing) {
  TextBlocks blocks(file, sharing.block_bytes);
  const Header header = read_header(blocks, file.name());
  if (header.field == Field::complex) return read_entries<Complex>(blocks, header, file, sharing);
  return read_entries<double>(blocks, header, file, sharing);
}

}  // namespace polychrome::io
