#include <cstdint>
#include <new>

#include <polychrome/backend/call_scope.hpp>
#include <polychrome/backend/gpu_runtime.hpp>
#include <polychrome/backend/scratch.hpp>

namespace polychrome {

#if POLYCHROME_GPU

namespace {

/// The most idle memory in the pool, and in the cache of arrays.
constexpr std::size_t kept_bytes = std::size_t{1} << 30;

void wait_for(ArrayCache::Stream stream) {
  use_library_gpu();
  if (stream == nullptr) {
    return check_gpu_status(POLYCHROME_GPU_API(DeviceSynchronize)(), "DeviceSynchronize");
  }
  POLYCHROME_GPU_CALL(StreamSynchronize, static_cast<POLYCHROME_GPU_API(Stream_t)>(stream));
}

}  // namespace

ArrayCache& device_array_cache() {
  // Never destroyed, since Kokkos may be finalised later than this would be.
  static ArrayCache* const cache = [] {
    Kokkos::push_finalize_hook([] { device_array_cache().clear(); });
    return new ArrayCache(kept_bytes, wait_for);
  }();
  return *cache;
}

#ifdef KOKKOS_ENABLE_HIP

// HIP's stream-ordered pool gives wrong results in some releases, ROCm 7.1 among them, and Kokkos
// has turned it off too. The cache of arrays stands in for it.
std::shared_ptr<void> borrow_bytes(const Execution& exec, std::size_t bytes) {
  if (bytes == 0) return {};
  const CallScope scope(exec);
  const auto make = [&exec](std::size_t size) {
    return Array<char>(
        Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, std::string("polychrome::scratch")),
        size);
  };
  const auto owner = std::make_shared<Array<char>>(
      device_array_cache().get<Array<char>>(bytes, make, ArrayCache::Access::stream_ordered));
  return {owner, owner->data()};
}

#else

namespace {

/// The library's own, which leaves the settings of the application's default pool alone.
cudaMemPool_t make_pool() {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = library_gpu();
  cudaMemPool_t pool{};
  POLYCHROME_GPU_CALL(MemPoolCreate, &pool, &properties);
  // What is free beyond this goes back to the device at the next wait.
  std::uint64_t threshold = kept_bytes;
  POLYCHROME_GPU_CALL(MemPoolSetAttribute, pool, cudaMemPoolAttrReleaseThreshold, &threshold);
  Kokkos::push_finalize_hook([pool] { static_cast<void>(cudaMemPoolDestroy(pool)); });
  return pool;
}

}  // namespace

std::shared_ptr<void> borrow_bytes(const Execution& exec, std::size_t bytes) {
  if (bytes == 0) return {};
  auto* const stream = active_stream(exec);
  static auto* const pool = make_pool();
  void* data = nullptr;
  const cudaError_t status = cudaMallocFromPoolAsync(&data, bytes, pool, stream);
  if (status == cudaErrorMemoryAllocation) {
    static_cast<void>(cudaGetLastError());
    if (device_array_cache().clear()) return borrow_bytes(exec, bytes);
    throw std::bad_alloc();
  }
  check_gpu_status(status, "MallocFromPoolAsync");
  return {data, [stream](void* unused) {
            const GpuScope scope;
            static_cast<void>(cudaFreeAsync(unused, stream));
          }};
}

#endif

void zero_bytes(const Execution& exec, void* data, std::size_t bytes) {
  if (bytes > 0) POLYCHROME_GPU_CALL(MemsetAsync, data, 0, bytes, active_stream(exec));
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
