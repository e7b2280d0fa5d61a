#include <cstdint>
#include <map>
#include <mutex>
#include <new>

#include <polychrome/core/gpu_runtime.hpp>
#include <polychrome/core/scratch.hpp>

namespace polychrome {

#if POLYCHROME_GPU

namespace {

using Pool = POLYCHROME_GPU_API(MemPool_t);

/// The most idle memory in the pool, and in the cache of arrays.
constexpr std::size_t kept_bytes = std::size_t{1} << 30;

int device_of(const Execution& exec) {
#ifdef KOKKOS_ENABLE_CUDA
  return exec.cuda_device();
#else
  return exec.hip_device();
#endif
}

Pool make_pool(int device) {
  POLYCHROME_GPU_API(MemPoolProps) properties{};
  properties.allocType = POLYCHROME_GPU_API(MemAllocationTypePinned);
  properties.location.type = POLYCHROME_GPU_API(MemLocationTypeDevice);
  properties.location.id = device;
  Pool pool{};
  POLYCHROME_GPU_CALL(MemPoolCreate, &pool, &properties);
  // What is free beyond this goes back to the device at the next wait.
  std::uint64_t threshold = kept_bytes;
  POLYCHROME_GPU_CALL(MemPoolSetAttribute, pool, POLYCHROME_GPU_API(MemPoolAttrReleaseThreshold),
                      &threshold);
  return pool;
}

/// The library's own, which leaves the settings of the application's default pool alone.
Pool pool_of(int device) {
  static std::mutex guard;
  static std::map<int, Pool> pools;
  const std::lock_guard lock(guard);
  if (pools.count(device) == 0) {
    pools.emplace(device, make_pool(device));
    Kokkos::push_finalize_hook([device] {
      static_cast<void>(POLYCHROME_GPU_API(MemPoolDestroy)(pools.extract(device).mapped()));
    });
  }
  return pools.at(device);
}

}  // namespace

ArrayCache& device_array_cache() {
  // Never destroyed, since Kokkos may be finalised later than this would be.
  static ArrayCache* const cache = [] {
    Kokkos::push_finalize_hook([] { device_array_cache().clear(); });
    return new ArrayCache(kept_bytes, [] {
      check_gpu_status(POLYCHROME_GPU_API(DeviceSynchronize)(), "DeviceSynchronize");
    });
  }();
  return *cache;
}

std::shared_ptr<void> borrow_bytes(const Execution& exec, std::size_t bytes) {
  if (bytes == 0) return {};
  const auto stream = stream_of(exec);
  void* data = nullptr;
  const auto status =
      POLYCHROME_GPU_API(MallocFromPoolAsync)(&data, bytes, pool_of(device_of(exec)), stream);
  if (status == POLYCHROME_GPU_API(ErrorMemoryAllocation)) {
    static_cast<void>(POLYCHROME_GPU_API(GetLastError)());
    if (device_array_cache().clear()) return borrow_bytes(exec, bytes);
    throw std::bad_alloc();
  }
  check_gpu_status(status, "MallocFromPoolAsync");
  return {data, [stream](void* unused) {
            static_cast<void>(POLYCHROME_GPU_API(FreeAsync)(unused, stream));
          }};
}

void zero_bytes(const Execution& exec, void* data, std::size_t bytes) {
  if (bytes > 0) POLYCHROME_GPU_CALL(MemsetAsync, data, 0, bytes, stream_of(exec));
}

#else

void zero_bytes(const Execution& exec, void* data, std::size_t bytes) {
  Kokkos::deep_copy(exec, Array<char>(static_cast<char*>(data), bytes), 0);
}

std::shared_ptr<void> borrow_bytes(const Execution& /*exec*/, std::size_t bytes) {
  constexpr std::align_val_t cache_line{64};
  void* const data = ::operator new(bytes, cache_line);
  prefer_huge_pages(data, bytes);
  return {data, [](void* unused) { ::operator delete(unused, cache_line); }};
}

#endif

}  // namespace polychrome
