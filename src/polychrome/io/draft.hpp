// A new file that takes its name only when it is whole.
#pragma once

#include <filesystem>

namespace polychrome::io {

/// Failures throw std::system_error.
class Draft {
 public:
  enum class Naming {
    /// The file has no name while it is written, so it vanishes however the process ends. A file
    /// system that has no such files, such as NFS, gets `hidden` instead.
    unnamed,
    /// The file is `.polychrome-NUMBER` from the start.
    hidden
  };

  /// Makes an empty file in the target's folder.
  explicit Draft(const std::filesystem::path& target, Naming naming = Naming::unnamed);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  int descriptor() const { return descriptor_; }
  /// Puts the file in the target's place, in one step.
  void commit();

 private:
  /// A fresh name in a folder, which remove_drafts() knows for as long as this lives.
  class HiddenName {
   public:
    explicit HiddenName(const std::filesystem::path& folder);
    HiddenName(const HiddenName&) = delete;
    HiddenName& operator=(const HiddenName&) = delete;
    ~HiddenName();

    const std::filesystem::path path;

   private:
    char* copy_;
  };

  std::filesystem::path target_;
  HiddenName hidden_;
  bool is_named_ = false;
  int descriptor_ = -1;
};

/// Deletes the drafts that have names, up to 64. It is async-signal-safe, for the handler of a
/// program that is about to die: the library installs none.
void remove_drafts() noexcept;

}  // namespace polychrome::io
