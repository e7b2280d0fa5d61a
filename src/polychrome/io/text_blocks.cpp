#include <algorithm>

#include <polychrome/io/line_reader.hpp>
#include <polychrome/io/text_blocks.hpp>

namespace polychrome::io {

void TextBlocks::read(std::string& text) {
  // Writing over the old text spares clearing the string.
  std::size_t size = carried_.size();
  text.replace(0, size, carried_);
  carried_.clear();
  while (!file_ended_) {
    const std::size_t wanted = std::max(size, block_bytes_);
    text.resize(size + wanted);
    const std::size_t added = file_->read(&text[size], wanted);
    size += added;
    file_ended_ = added < wanted;
    if (file_ended_) break;
    // A CR at the very end may be half of a CRLF.
    const std::string_view certain(text.data(), text.back() == '\r' ? size - 1 : size);
    const std::size_t last_end = certain.find_last_of("\r\n");
    if (last_end != std::string_view::npos) {
      carried_.assign(text, last_end + 1);
      size = last_end + 1;
      break;
    }
    if (certain.size() > LineReader::longest_line + byte_order_mark.size()) break;
  }
  text.resize(size);
}

}  // namespace polychrome::io
