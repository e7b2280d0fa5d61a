// A text file as blocks of whole lines.
#pragma once

#include <string>
#include <string_view>

#include <polychrome/io/file.hpp>

namespace polychrome::io {

class TextBlocks {
 public:
  TextBlocks(InputFile& file, std::size_t block_bytes) : file_(&file), block_bytes_(block_bytes) {}

  /// Makes `text` the next block. Only a line that is too long for a LineReader is ever cut.
  void read(std::string& text);
  /// Makes the end of the last block the start of the next.
  void put_back(std::string_view text) { carried_.insert(0, text); }
  bool has_more() const { return !file_ended_ || !carried_.empty(); }

 private:
  InputFile* file_;
  std::size_t block_bytes_;
  /// Read from the file, but in no block yet.
  std::string carried_;
  bool file_ended_ = false;
};

}  // namespace polychrome::io
