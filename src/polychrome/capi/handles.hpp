// The table from handles to objects. A handle is a number that is never used again, so one that has
// been destroyed is always told from a live one.
#pragma once

#include <memory>

#include <polychrome/capi/call.hpp>

namespace polychrome::capi {

class Object {
 public:
  virtual ~Object() = default;
  virtual bool needs_kokkos() const { return true; }

  void check_idle() const {
    if (!is_in_use) return;
    throw Refusal(POLYCHROME_BAD_STATE, "A callback cannot use the handle that called it.");
  }

  /// Set during a call that may make callbacks.
  bool is_in_use = false;
};

namespace handles {

void* add(std::shared_ptr<Object> object, const char* kind);
std::shared_ptr<Object> find(const void* handle, const char* kind, const char* name);
/// Returns the object, or null if it had been released.
std::shared_ptr<Object> remove(const void* handle, const char* kind);
/// Frees the objects that need Kokkos. Their handles can then only be destroyed.
void release_all();

}  // namespace handles

/// Each kind of Object has a Handle type, and a `kind` that names it.
template <class Kind>
void hand_out(std::shared_ptr<Kind> object, typename Kind::Handle* handle) {
  *handle = static_cast<typename Kind::Handle>(handles::add(std::move(object), Kind::kind));
}

/// The result keeps the object alive, even if a callback destroys its handle.
template <class Kind>
std::shared_ptr<Kind> look_up(typename Kind::Handle handle, const char* name = Kind::kind) {
  return std::static_pointer_cast<Kind>(handles::find(handle, Kind::kind, name));
}

template <class Kind>
std::shared_ptr<Kind> destroy(typename Kind::Handle handle) {
  if (handle == nullptr) return nullptr;
  return std::static_pointer_cast<Kind>(handles::remove(handle, Kind::kind));
}

}  // namespace polychrome::capi
