// A file being written, gzipped or not, and the checks of its name. Every error names the file.
#pragma once

#include <optional>
#include <string_view>

#include <polychrome/io/draft.hpp>
#include <polychrome/io/file.hpp>

namespace polychrome::io {

/// As the name of an output. A file of this name is `./-`.
inline constexpr const char* standard_output = "-";

/// Writes beside the target, and takes its place only in commit(). So a file that exists survives
/// a failed run. A symbolic link is written through. A name that ends in .gz is gzipped.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path);

  void write(const void* data, std::size_t size);
  void write(std::string_view text) { write(text.data(), text.size()); }
  void commit();

 private:
  std::filesystem::path path_;
  /// None when the target is a device, a pipe or an open stream, which is appended to.
  std::optional<Draft> draft_;
  FileHandle handle_;
};

/// Throws the Error that says why `path` cannot be written.
[[noreturn]] void refuse_output(const std::filesystem::path& path, int error_number);

/// Throws what an OutputFile would, and changes nothing. For use before long work.
void check_writable(const std::filesystem::path& path);

/// Whether both names are `-`, or lead to one regular file, which need not exist yet.
bool same_file(const std::filesystem::path& first, const std::filesystem::path& second);

/// Makes `text` the whole of a file, through an OutputFile.
void write_text(const std::filesystem::path& path, std::string_view text);

/// Keeps standard output for the output named `-`. All else that the process prints there, MPI and
/// Kokkos included, goes to standard error from now on. Call it once at most.
void reserve_standard_output();

}  // namespace polychrome::io
