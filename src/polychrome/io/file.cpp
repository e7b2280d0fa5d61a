#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <new>

#include <polychrome/core/error.hpp>
#include <polychrome/io/file.hpp>

namespace polychrome::io {

namespace fs = std::filesystem;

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

}  // namespace polychrome::io
