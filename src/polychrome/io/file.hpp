// Files as streams of bytes, gzipped or not. Every error names the file.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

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

/// Writes beside the target, and takes its place only in commit(). So a file that exists survives
/// a failed run. A name that ends in .gz is gzipped.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(const void* data, std::size_t size);
  void write(std::string_view text) { write(text.data(), text.size()); }
  void commit();

 private:
  [[noreturn]] void fail() const;

  std::string name_;
  std::filesystem::path target_;
  /// Empty when the target is a device, a pipe or an open stream, which is appended to.
  std::filesystem::path draft_;
  FileHandle handle_;
};

/// Throws what an OutputFile would, and changes nothing. For use before long work.
void check_writable(const std::filesystem::path& path);

/// Whether two names lead to one regular file, which need not exist yet.
bool same_file(const std::filesystem::path& first, const std::filesystem::path& second);

/// Makes `text` the whole of a file, through an OutputFile.
void write_text(const std::filesystem::path& path, std::string_view text);

}  // namespace polychrome::io
