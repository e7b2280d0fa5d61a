#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <system_error>
#include <utility>

#include <polychrome/core/error.hpp>
#include <polychrome/io/draft.hpp>

namespace polychrome::io {

namespace fs = std::filesystem;

namespace {

/// Whoever takes a name out of this table owns it, so a signal handler never reads freed memory.
std::array<std::atomic<char*>, 64> hidden_names{};

[[noreturn]] void fail() {
  throw std::system_error(errno, std::generic_category());
}

/// linkat() needs a privilege to take a descriptor, but none to take this path.
std::string path_of(int descriptor) {
  return message("/proc/self/fd/", descriptor);
}

constexpr mode_t read_and_write = 0666;

/// Negative if there can be no such file here, or it could not be given a name later.
int open_unnamed(const fs::path& folder) {
  const int descriptor = open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, read_and_write);
  if (descriptor < 0 || access(path_of(descriptor).c_str(), F_OK) == 0) return descriptor;
  close(descriptor);
  return -1;
}

}  // namespace

Draft::HiddenName::HiddenName(const fs::path& folder)
    : path(folder / message(".polychrome-", std::random_device()())), copy_(strdup(path.c_str())) {
  for (auto& slot : hidden_names) {
    if (char* vacant = nullptr; slot.compare_exchange_strong(vacant, copy_)) return;
  }
  std::free(std::exchange(copy_, nullptr));
}

Draft::HiddenName::~HiddenName() {
  for (auto& slot : hidden_names) {
    if (char* own = copy_; !slot.compare_exchange_strong(own, nullptr)) continue;
    std::free(copy_);
    return;
  }
}

Draft::Draft(const fs::path& target, Naming naming)
    : target_(target), hidden_(target.parent_path()) {
  if (naming == Naming::unnamed) descriptor_ = open_unnamed(target.parent_path() / ".");
  if (descriptor_ >= 0) return;
  descriptor_ = open(hidden_.path.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, read_and_write);
  if (descriptor_ < 0) fail();
  is_named_ = true;
}

Draft::~Draft() {
  close(descriptor_);
  if (is_named_) unlink(hidden_.path.c_str());
}

void Draft::commit() {
  // A link cannot replace a file, so an unnamed draft goes by way of the hidden name too.
  if (!is_named_ && linkat(AT_FDCWD, path_of(descriptor_).c_str(), AT_FDCWD, hidden_.path.c_str(),
                           AT_SYMLINK_FOLLOW) != 0) {
    fail();
  }
  is_named_ = true;
  if (std::rename(hidden_.path.c_str(), target_.c_str()) != 0) fail();
  is_named_ = false;
}

void remove_drafts() noexcept {
  for (auto& slot : hidden_names) {
    if (const char* const name = slot.exchange(nullptr)) unlink(name);
  }
}

}  // namespace polychrome::io
