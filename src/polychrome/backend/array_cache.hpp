// Keeps a GPU's arrays for reuse after their last owner has gone. Getting one from the driver and
// giving it back takes as long as ten small kernels.
#pragma once

#include <any>
#include <atomic>
#include <cstddef>
#include <exception>
#include <list>
#include <mutex>
#include <typeinfo>

namespace polychrome {

/// Holds one reference to each array, so an array that has no other is idle.
class ArrayCache {
 public:
  /// The one stream on which an array is used, or null if it may be used on any.
  using Stream = void*;

  /// Whether the new owner of an array touches it only through work on its stream.
  enum class Access { any, stream_ordered };

  /// While this lives, the arrays that its thread gets are for work on `stream` alone. They are
  /// reused only for that stream, so no other is waited for.
  class StreamScope {
   public:
    explicit StreamScope(Stream stream);
    StreamScope(const StreamScope&) = delete;
    StreamScope& operator=(const StreamScope&) = delete;
    ~StreamScope();

   private:
    Stream outer_;
  };

  /// The arrays that it holds, idle or not, come to at most `capacity` bytes. `settle` waits for
  /// the work on a stream, or on all of them.
  ArrayCache(std::size_t capacity, void (*settle)(Stream)) : capacity_(capacity), settle_(settle) {}

  /// An idle View of at least `count` elements, or else one from make(count or a little more).
  template <class View, class Make>
  View get(std::size_t count, const Make& make, Access access = Access::any) {
    constexpr std::size_t element = sizeof(typename View::value_type);
    if (count > capacity_ / 8 / element) return with_room(make, count);
    const std::size_t bytes = size_class(count * element);
    {
      const std::lock_guard lock(guard_);
      const std::any* const found = find(typeid(View), bytes, access);
      if (found != nullptr) return std::any_cast<View>(*found);
    }
    View made = with_room(make, bytes / element);
    add({made, &typeid(View), bytes,
         [](const std::any& held) { return std::any_cast<const View&>(held).use_count() == 1; }});
    return made;
  }

  /// Lets go of every array. False if it had none.
  bool clear();

  /// Notes that the arrays which are now in use on `stream` may be used on others too.
  void share_arrays_of(Stream stream);

  std::size_t capacity() const { return capacity_; }
  /// Lets go of every array. With a capacity of 0, each array is freed with its last owner.
  void set_capacity(std::size_t bytes);

 private:
  struct Entry {
    std::any array;
    const std::type_info* type;
    std::size_t bytes;
    bool (*is_idle)(const std::any&);
    /// Idle, with no work left on it.
    bool is_settled = false;
    Stream stream = nullptr;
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
  const std::any* find(const std::type_info& type, std::size_t bytes, Access access);
  void add(Entry entry);

  std::atomic<std::size_t> capacity_;
  void (*settle_)(Stream);
  std::mutex guard_;
  /// The one that was handed out longest ago comes first.
  std::list<Entry> entries_;
  std::size_t held_ = 0;
};

/// That of allocate(), in a GPU build.
ArrayCache& device_array_cache();

}  // namespace polychrome
