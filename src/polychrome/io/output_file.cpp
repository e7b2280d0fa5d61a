#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <cstring>

#include <polychrome/core/error.hpp>
#include <polychrome/io/output_file.hpp>

namespace polychrome::io {

namespace fs = std::filesystem;

namespace {

int standard_output_descriptor = STDOUT_FILENO;

/// A name such as /dev/stdout may lead to a file that the shell has open. It must be written
/// through that descriptor, whose later writes would otherwise land on top of it.
std::optional<int> open_descriptor(const fs::path& path) {
  if (path == standard_output) return standard_output_descriptor;
  std::error_code absent;
  if (!fs::is_regular_file(path, absent)) return std::nullopt;
  if (fs::equivalent(path.parent_path(), "/dev/fd", absent)) return std::stoi(path.filename());
  if (fs::equivalent(path, "/dev/stdout", absent)) return STDOUT_FILENO;
  if (fs::equivalent(path, "/dev/stderr", absent)) return STDERR_FILENO;
  return std::nullopt;
}

/// Where a chain of symbolic links ends, if no file is there yet. Any other path stays as it is.
fs::path follow_dangling_links(fs::path path) {
  std::error_code error;
  while (fs::status(path, error).type() == fs::file_type::not_found && fs::is_symlink(path, error))
    path = path.parent_path() / fs::read_symlink(path);
  return path;
}

}  // namespace

OutputFile::OutputFile(const fs::path& path) try : path_(path), handle_(nullptr, gzclose) {
  std::error_code error;
  const fs::file_status existing = fs::status(path, error);
  if (path.empty() || !fs::status_known(existing)) throw std::system_error(error);
  std::optional<int> descriptor = open_descriptor(path);
  if (!descriptor && !fs::exists(existing)) {
    descriptor = draft_.emplace(follow_dangling_links(path)).descriptor();
  } else if (!descriptor && fs::is_regular_file(existing)) {
    if (access(path.c_str(), W_OK) != 0) refuse_output(path, errno);
    descriptor = draft_.emplace(fs::canonical(path)).descriptor();
    fchmod(*descriptor, static_cast<mode_t>(existing.permissions()));
  }
  // Level 1 is several times as fast as the default, for files a little larger. T is plain.
  const std::string mode = path.extension() == ".gz" ? "1" : "T";
  handle_.reset(descriptor ? gzdopen(dup(*descriptor), ("w" + mode).c_str())
                           : gzopen(path.c_str(), ("a" + mode).c_str()));
  if (!handle_) refuse_output(path, errno);
} catch (const std::system_error& error) {
  refuse_output(path, error.code().value());
}

void OutputFile::write(const void* data, std::size_t size) {
  if (gzfwrite(data, 1, size, handle_.get()) != size) refuse_output(path_, errno);
}

void OutputFile::commit() try {
  if (gzclose(handle_.release()) != Z_OK) refuse_output(path_, errno);
  if (draft_) draft_->commit();
} catch (const std::system_error& error) {
  refuse_output(path_, error.code().value());
}

void refuse_output(const fs::path& path, int error_number) {
  const std::string name =
      path == standard_output ? "to standard output" : message("'", path.string(), "'");
  throw Error(message("Cannot write ", name, ": ", std::strerror(error_number), "."));
}

void check_writable(const fs::path& path) {
  std::error_code unknown;
  if (!fs::is_other(path, unknown)) {
    const OutputFile trial(path);
  } else if (access(path.c_str(), W_OK) != 0) {
    // A pipe is not opened on trial: its reader would see the end of the file.
    refuse_output(path, errno);
  }
}

bool same_file(const fs::path& first, const fs::path& second) {
  if (first == standard_output && second == standard_output) return true;
  const auto place = [](const fs::path& path) {
    return path == standard_output ? fs::path(message("/dev/fd/", standard_output_descriptor))
                                   : follow_dangling_links(path);
  };
  const fs::path one = place(first);
  const fs::path other = place(second);
  std::error_code absent;
  if (fs::exists(one, absent))
    return fs::is_regular_file(one, absent) && fs::equivalent(one, other, absent);
  return one.filename() == other.filename() &&
         fs::equivalent(one.parent_path() / ".", other.parent_path() / ".", absent);
}

void write_text(const fs::path& path, std::string_view text) {
  OutputFile file(path);
  file.write(text);
  file.commit();
}

void reserve_standard_output() {
  standard_output_descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  if (standard_output_descriptor < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
    refuse_output(standard_output, errno);
}

}  // namespace polychrome::io
