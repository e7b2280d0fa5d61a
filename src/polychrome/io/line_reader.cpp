#include <algorithm>
#include <cstring>

#include <polychrome/core/error.hpp>
#include <polychrome/io/line_reader.hpp>

namespace polychrome::io {

LineReader::LineReader(InputFile& file)
    : file_(&file),
      buffer_(longest_line + 1),
      next_(buffer_.data()),
      end_(next_),
      cursor_(next_),
      line_end_(next_) {
  refill();
  const std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (std::string_view(next_, end_ - next_).substr(0, 3) == byte_order_mark) next_ += 3;
}

void LineReader::refill() {
  const auto kept = static_cast<std::size_t>(end_ - next_);
  std::memmove(buffer_.data(), next_, kept);
  next_ = buffer_.data();
  const std::size_t added = file_->read(next_ + kept, longest_line - kept);
  file_ended_ = kept + added < longest_line;
  end_ = next_ + kept + added;
  *end_ = '\0';
}

bool LineReader::next_line() {
  while (next_ < end_ || !file_ended_) {
    char* const stop = next_ + std::strcspn(next_, "\r\n");
    // The line, or its CRLF, may go on in the part of the file that has not been read.
    const bool may_go_on = stop + 1 >= end_ && !file_ended_;
    if (may_go_on && next_ > buffer_.data()) {
      refill();
      continue;
    }
    ++line_number_;
    if (may_go_on) fail("the line is longer than the limit of 1 MiB");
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
      message(file_->name(), ", line ", std::max<std::int64_t>(line_number_, 1), ": ", cause, "."));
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
