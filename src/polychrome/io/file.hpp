// A file read as a stream of bytes, gzipped or not. Every error names the file.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>

struct gzFile_s;

namespace polychrome::io {

using FileHandle = std::unique_ptr<gzFile_s, int (*)(gzFile_s*)>;

class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);

  const std::string& name() const { return name_; }
  /// The bytes on disk, or 0 for a pipe.
  std::size_t stored_bytes() const { return stored_bytes_; }

  /// The next byte, which stays unread; EOF if there is none.
  int peek();
  /// Returns the bytes read: fewer than `size` only at the end.
  std::size_t read(void* data, std::size_t size);

  /// Whether this is a regular file that is not gzipped, so that read_at() works.
  bool is_plain() const;
  /// Like read(), but from any place, and for any number of threads at once.
  std::size_t read_at(std::size_t place, void* data, std::size_t size) const;

 private:
  void check_status() const;
  [[noreturn]] void fail(const char* cause) const;

  std::string name_;
  std::size_t stored_bytes_ = 0;
  /// The handle owns it.
  int descriptor_;
  FileHandle handle_;
};

}  // namespace polychrome::io
