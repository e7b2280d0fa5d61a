// A block of a text file as numbered lines of words.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace polychrome::io {

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

class LineReader {
 public:
  static constexpr std::size_t longest_line = 1 << 20;

  /// `text` follows `lines_before` lines of the file. Both strings must outlive this.
  LineReader(const std::string& file_name, const std::string& text, std::int64_t lines_before);

  /// The lines of the file up to here, blank ones included.
  std::int64_t line_number() const { return line_number_; }
  /// The lines after this one.
  std::string_view unread() const { return {next_, static_cast<std::size_t>(end_ - next_)}; }

  /// Moves to the next line that is not blank. LF, CRLF and CR each end a line.
  bool next_line();

  /// The rest of the line, from its next word on.
  std::string_view rest() const { return {cursor_, static_cast<std::size_t>(line_end_ - cursor_)}; }

  /// Moves past `count` characters of the line, and the blanks after them.
  void skip(std::size_t count) {
    for (cursor_ += count; cursor_ < line_end_ && is_blank(*cursor_);) ++cursor_;
  }

  /// Whether a word of the line ends before `place`.
  bool ends_word(const char* place) const { return place == line_end_ || is_blank(*place); }

  /// The next word, which is empty at the end of the line.
  std::string_view word() const { return rest().substr(0, rest().find_first_of(" \t")); }
  void skip_word() { skip(word().size()); }

  /// Throws an Error that names the file and the line.
  [[noreturn]] void fail(const std::string& cause) const;
  /// The same, and quotes the next word.
  [[noreturn]] void fail_expecting(const std::string& expected) const;

 private:
  static bool is_blank(char character) { return character == ' ' || character == '\t'; }

  const std::string* file_name_;
  /// The unread part of the text. A NUL follows it.
  const char* next_;
  const char* end_;
  const char* cursor_;
  const char* line_end_;
  std::int64_t line_number_;
};

}  // namespace polychrome::io
