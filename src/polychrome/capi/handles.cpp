#include <cstdint>
#include <map>
#include <mutex>
#include <string_view>
#include <utility>
#include <vector>

#include <polychrome/capi/handles.hpp>

namespace polychrome::capi::handles {
namespace {

struct Entry {
  std::string_view kind;
  /// Null once it has been released.
  std::shared_ptr<Object> object;
};

struct Table {
  std::mutex mutex;
  std::map<const void*, Entry> entries;
  std::uintptr_t last_number = 0x1000;

  Entry& at(const void* handle, const char* kind, const char* name) {
    if (handle == nullptr) throw Refusal(POLYCHROME_NULL_HANDLE, "The ", name, " handle is null.");
    const auto found = entries.find(handle);
    if (found == entries.end()) {
      throw Refusal(POLYCHROME_INVALID_HANDLE, "The ", name,
                    " handle has been destroyed, or was never created.");
    }
    if (found->second.kind != kind) {
      throw Refusal(POLYCHROME_INVALID_HANDLE, "The ", name,
                    " handle is of the wrong kind: ", found->second.kind, ".");
    }
    return found->second;
  }
};

/// Never destroyed, so that handles may be used from the destructors of the caller's statics.
Table& table() {
  static auto* const instance = new Table;
  return *instance;
}

}  // namespace

void* add(std::shared_ptr<Object> object, const char* kind) {
  const std::lock_guard lock(table().mutex);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): nothing is read through a handle
  void* handle = reinterpret_cast<void*>(table().last_number += 0x10);
  if (is_tracing()) trace(message("new ", kind, " ", handle));
  table().entries.emplace(handle, Entry{kind, std::move(object)});
  return handle;
}

std::shared_ptr<Object> find(const void* handle, const char* kind, const char* name) {
  const std::lock_guard lock(table().mutex);
  if (auto object = table().at(handle, kind, name).object) return object;
  throw Refusal(POLYCHROME_BAD_STATE, "The ", name,
                " handle was made before Polychrome or Kokkos was finalised.");
}

std::shared_ptr<Object> remove(const void* handle, const char* kind) {
  const std::lock_guard lock(table().mutex);
  Entry& entry = table().at(handle, kind, kind);
  if (entry.object) entry.object->check_idle();
  // Freed after the lock, since that may wait for the device.
  return std::move(table().entries.extract(handle).mapped().object);
}

void release_all() {
  const std::lock_guard lock(table().mutex);
  for (auto& [handle, entry] : table().entries) {
    if (entry.object && entry.object->needs_kokkos()) entry.object.reset();
  }
}

}  // namespace polychrome::capi::handles
