#include <utility>

#include <polychrome/backend/array_cache.hpp>

namespace polychrome {
namespace {

thread_local ArrayCache::Stream scoped_stream = nullptr;

}  // namespace

ArrayCache::StreamScope::StreamScope(Stream stream)
    : outer_(std::exchange(scoped_stream, stream)) {}

ArrayCache::StreamScope::~StreamScope() {
  scoped_stream = outer_;
}

void ArrayCache::share_arrays_of(Stream stream) {
  const std::lock_guard lock(guard_);
  for (Entry& entry : entries_) {
    if (entry.stream == stream && !entry.is_idle(entry.array)) entry.stream = nullptr;
  }
}

void ArrayCache::set_capacity(std::size_t bytes) {
  capacity_ = bytes;
  clear();
}

bool ArrayCache::clear() {
  const std::lock_guard lock(guard_);
  entries_.clear();
  return std::exchange(held_, 0) > 0;
}

std::size_t ArrayCache::size_class(std::size_t bytes) {
  std::size_t step = 1024;
  while (step * 16 < bytes) step *= 2;
  return (bytes / step + 1) * step;
}

const std::any* ArrayCache::find(const std::type_info& type, std::size_t bytes, Access access) {
  auto* const stream = scoped_stream;
  auto found = entries_.end();
  for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
    if (entry->bytes != bytes || entry->stream != stream || *entry->type != type) continue;
    if (!entry->is_idle(entry->array)) continue;
    found = entry;
    if (found->is_settled) break;
  }
  if (found == entries_.end()) return nullptr;
  if (!found->is_settled && (access == Access::any || stream == nullptr)) {
    // Marked first, since another thread's array may fall idle during the wait.
    for (Entry& entry : entries_) {
      if (entry.stream == stream && !entry.is_settled)
        entry.is_settled = entry.is_idle(entry.array);
    }
    settle_(stream);
  }
  found->is_settled = false;
  entries_.splice(entries_.end(), entries_, found);
  return &found->array;
}

void ArrayCache::add(Entry entry) {
  constexpr std::size_t most_entries = 1024;
  const std::lock_guard lock(guard_);
  entry.stream = scoped_stream;
  held_ += entry.bytes;
  entries_.push_back(std::move(entry));
  while (held_ > capacity_ || entries_.size() > most_entries) {
    held_ -= entries_.front().bytes;
    entries_.pop_front();
  }
}

}  // namespace polychrome
