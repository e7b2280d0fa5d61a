#include <cstring>

#include <polychrome/backend/gpu_runtime.hpp>
#include <polychrome/backend/interop.hpp>

namespace polychrome {

#if POLYCHROME_GPU

Execution instance_on(void* stream) {
  // Kokkos finds the GPU of the legacy and per-thread streams through the thread's own context,
  // which a new thread has yet to get.
  POLYCHROME_GPU_CALL(SetDevice, library_gpu());
  return stream == nullptr ? Execution()
                           : Execution(static_cast<POLYCHROME_GPU_API(Stream_t)>(stream));
}

void* native_stream(const Execution& exec) {
  return stream_of(exec);
}

void check_gpu_of(const Execution& exec) {
  active_stream(exec);
}

void queue_copy(const Execution& exec, const void* from, void* to, std::size_t bytes) {
  POLYCHROME_GPU_CALL(MemcpyAsync, to, from, bytes, POLYCHROME_GPU_API(MemcpyDefault),
                      active_stream(exec));
}

void wait_for_stream(const Execution& exec) {
  POLYCHROME_GPU_CALL(StreamSynchronize, stream_of(exec));
}

#else

Execution instance_on(void* /*stream*/) {
  return {};
}

void* native_stream(const Execution& /*exec*/) {
  return nullptr;
}

void check_gpu_of(const Execution& /*exec*/) {}

void queue_copy(const Execution& /*exec*/, const void* from, void* to, std::size_t bytes) {
  std::memcpy(to, from, bytes);
}

void wait_for_stream(const Execution& /*exec*/) {}

#endif

Reach reach_of([[maybe_unused]] const void* data) {
#ifdef KOKKOS_ENABLE_CUDA
  cudaPointerAttributes place{};
  POLYCHROME_GPU_CALL(PointerGetAttributes, &place, data);
  if (place.type == cudaMemoryTypeUnregistered) return {.device = false};
  if (place.type == cudaMemoryTypeDevice) {
    return {.host = false, .device = place.device == library_gpu()};
  }
#endif
  return {};
}

}  // namespace polychrome
