// Keeps a GPU's arrays for reuse after their last owner has gone. Getting one from the driver and
// giving it back takes as long as ten small kernels.
#pragma once

#include <any>
#include <cstddef>
#include <exception>
#include <list>
#include <mutex>
#include <typeinfo>

namespace polychrome {

/// Holds one reference to each array, so an array that has no other is idle.
class ArrayCache {
 public:
  /// The arrays that it holds, idle or not, come to at most `capacity` bytes. `settle` waits for
  /// all work that may still use an idle one.
  ArrayCache(std::size_t capacity, void (*settle)()) : capacity_(capacity), settle_(settle) {}

  /// An idle View of at least `count` elements, or else one from make(count or a little more).
  template <class View, class Make>
  View get(std::size_t count, const Make& make) {
    constexpr std::size_t element = sizeof(typename View::value_type);
    if (count > capacity_ / 8 / element) return with_room(make, count);
    const std::size_t bytes = size_class(count * element);
    {
      const std::lock_guard lock(guard_);
      if (const std::any* found = find(typeid(View), bytes)) return std::any_cast<View>(*found);
    }
    View made = with_room(make, bytes / element);
    add({made, &typeid(View), bytes,
         [](const std::any& held) { return std::any_cast<const View&>(held).use_count() == 1; }});
    return made;
  }

  /// Lets go of every array. False if it had none.
  bool clear();

 private:
  struct Entry {
    std::any array;
    const std::type_info* type;
    std::size_t bytes;
    bool (*is_idle)(const std::any&);
    /// Idle, with no work left on it.
    bool is_settled = false;
  };

  /// What the cache holds may be just the memory that is missing.
  template <class Make>
  auto with_room(const Make& make, std::size_t count) {
    try {
      return make(count);
    } catch (const std::exception&) {
      if (!clear()) throw;
    }
    return make(count);
  }

  /// `bytes`, rounded up by about an eighth at most, to one of few sizes.
  static std::size_t size_class(std::size_t bytes);
  const std::any* find(const std::type_info& type, std::size_t bytes);
  void add(Entry entry);

  std::size_t capacity_;
  void (*settle_)();
  std::mutex guard_;
  /// The one that was handed out longest ago comes first.
  std::list<Entry> entries_;
  std::size_t held_ = 0;
};

/// That of allocate(), in a GPU build.
ArrayCache& device_array_cache();

}  // namespace polychrome
