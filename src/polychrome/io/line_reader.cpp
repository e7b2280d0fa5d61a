#include <algorithm>
#include <cstring>

#include <polychrome/core/error.hpp>
#include <polychrome/io/line_reader.hpp>

namespace polychrome::io {

LineReader::LineReader(const std::string& file_name, const std::string& text,
                       std::int64_t lines_before)
    : file_name_(&file_name),
      next_(text.c_str()),
      end_(next_ + text.size()),
      cursor_(next_),
      line_end_(next_),
      line_number_(lines_before) {}

bool LineReader::next_line() {
  while (next_ < end_) {
    const std::size_t length = std::strcspn(next_, "\r\n");
    const char* const stop = next_ + length;
    ++line_number_;
    if (length > longest_line) fail("the line is longer than the limit of 1 MiB");
    if (stop < end_ && *stop == '\0')
      fail("this is not plain text. If it is UTF-16, save it as UTF-8");
    cursor_ = next_;
    line_end_ = stop;
    next_ = std::min(stop + (stop[0] == '\r' && stop[1] == '\n' ? 2 : 1), end_);
    skip(0);
    if (cursor_ < line_end_) return true;
  }
  cursor_ = line_end_;
  return false;
}

void LineReader::fail(const std::string& cause) const {
  throw Error(
      message(*file_name_, ", line ", std::max<std::int64_t>(line_number_, 1), ": ", cause, "."));
}

void LineReader::fail_expecting(const std::string& expected) const {
  constexpr std::size_t longest_quote = 40;
  std::string quote(word().substr(0, longest_quote));
  // A file's control characters must not reach a terminal.
  const auto is_strange = [](unsigned char byte) { return byte < ' ' || byte > '~'; };
  const bool has_strange = std::any_of(quote.begin(), quote.end(), is_strange);
  std::replace_if(quote.begin(), quote.end(), is_strange, '?');
  fail(message("expected ", expected, ", but found ", quote.empty() ? "nothing" : "'" + quote + "'",
               has_strange ? ", where ? is not plain ASCII: a no-break space, for example" : ""));
}

}  // namespace polychrome::io
