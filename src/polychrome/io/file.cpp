#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <new>
#include <optional>
#include <random>

#include <polychrome/core/error.hpp>
#include <polychrome/io/file.hpp>

namespace polychrome::io {

namespace fs = std::filesystem;

namespace {

/// A name such as /dev/stdout may lead to a file that the shell has open. It must be written
/// through that descriptor, whose later writes would otherwise land on top of it.
std::optional<int> open_descriptor(const fs::path& path) {
  std::error_code absent;
  if (!fs::is_regular_file(path, absent)) return std::nullopt;
  if (fs::equivalent(path.parent_path(), "/dev/fd", absent)) return std::stoi(path.filename());
  if (fs::equivalent(path, "/dev/stdout", absent)) return STDOUT_FILENO;
  if (fs::equivalent(path, "/dev/stderr", absent)) return STDERR_FILENO;
  return std::nullopt;
}

[[noreturn]] void refuse_output(const std::string& name, int error_number) {
  throw Error(message("Cannot write '", name, "': ", std::strerror(error_number), "."));
}

}  // namespace

InputFile::InputFile(const fs::path& path)
    : name_(path.string()),
      descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC)),
      handle_(gzdopen(descriptor_, "rb"), gzclose) {
  if (descriptor_ < 0) fail(std::strerror(errno));
  if (!handle_) {
    close(descriptor_);
    throw std::bad_alloc();
  }
  constexpr unsigned buffer_bytes = 1 << 17;
  gzbuffer(handle_.get(), buffer_bytes);
  if (fs::is_regular_file(path)) stored_bytes_ = fs::file_size(path);
}

int InputFile::peek() {
  const int byte = (gzgetc)(handle_.get());
  check_status();
  return byte < 0 ? EOF : gzungetc(byte, handle_.get());
}

std::size_t InputFile::read(void* data, std::size_t size) {
  const std::size_t count = gzfread(data, 1, size, handle_.get());
  check_status();
  return count;
}

bool InputFile::is_plain() const {
  return stored_bytes_ > 0 && gzdirect(handle_.get()) != 0;
}

std::size_t InputFile::read_at(std::size_t place, void* data, std::size_t size) const {
  std::size_t count = 0;
  while (count < size) {
    const ssize_t added = pread(descriptor_, static_cast<char*>(data) + count, size - count,
                                static_cast<off_t>(place + count));
    if (added == 0) break;
    if (added < 0) fail(std::strerror(errno));
    count += added;
  }
  return count;
}

void InputFile::check_status() const {
  int status = Z_OK;
  gzerror(handle_.get(), &status);
  if (status == Z_OK) return;
  const char* const damage =
      status == Z_BUF_ERROR ? "its gzip data is cut short" : "its gzip data is damaged";
  fail(status == Z_ERRNO ? std::strerror(errno) : damage);
}

void InputFile::fail(const char* cause) const {
  throw Error(message("Cannot read '", name_, "': ", cause, "."));
}

OutputFile::OutputFile(const fs::path& path) : name_(path.string()), handle_(nullptr, gzclose) {
  std::error_code unknown;
  const fs::file_status existing = fs::status(path, unknown);
  // Level 1 is several times as fast as the default, for files a little larger. T is plain.
  const std::string mode = path.extension() == ".gz" ? "1" : "T";
  const std::optional<int> descriptor = open_descriptor(path);
  if (descriptor || (fs::exists(existing) && !fs::is_regular_file(existing))) {
    handle_.reset(descriptor ? gzdopen(dup(*descriptor), ("w" + mode).c_str())
                             : gzopen(path.c_str(), ("a" + mode).c_str()));
    if (!handle_) fail();
    return;
  }
  if (fs::exists(existing) && access(path.c_str(), W_OK) != 0) fail();
  target_ = fs::exists(existing) ? fs::canonical(path) : path;
  const fs::path draft = target_.parent_path() / message(".polychrome-", std::random_device()());
  handle_.reset(gzopen(draft.c_str(), ("wx" + mode).c_str()));
  if (!handle_) fail();
  draft_ = draft;
  if (fs::exists(existing)) fs::permissions(draft_, existing.permissions(), unknown);
}

OutputFile::~OutputFile() {
  handle_.reset();
  if (!draft_.empty()) std::remove(draft_.c_str());
}

void OutputFile::write(const void* data, std::size_t size) {
  if (gzfwrite(data, 1, size, handle_.get()) != size) fail();
}

void OutputFile::commit() {
  if (gzclose(handle_.release()) != Z_OK) fail();
  if (!draft_.empty() && std::rename(draft_.c_str(), target_.c_str()) != 0) fail();
  draft_.clear();
}

void OutputFile::fail() const {
  refuse_output(name_, errno);
}

void check_writable(const fs::path& path) {
  std::error_code error;
  const fs::file_status existing = fs::status(path, error);
  if (path.empty() || !fs::status_known(existing)) refuse_output(path.string(), error.value());
  if (!fs::is_other(existing)) {
    const OutputFile trial(path);
  } else if (access(path.c_str(), W_OK) != 0) {
    // A pipe is not opened on trial: its reader would see the end of the file.
    refuse_output(path.string(), errno);
  }
}

bool same_file(const fs::path& first, const fs::path& second) {
  std::error_code absent;
  if (fs::exists(first, absent))
    return fs::is_regular_file(first, absent) && fs::equivalent(first, second, absent);
  const auto folder = [](const fs::path& path) { return path.parent_path() / "."; };
  return first.filename() == second.filename() &&
         fs::equivalent(folder(first), folder(second), absent);
}

void write_text(const fs::path& path, std::string_view text) {
  OutputFile file(path);
  file.write(text);
  file.commit();
}

}  // namespace polychrome::io
